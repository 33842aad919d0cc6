-- Why a curve stops scaling: which count falls short, its account, and the code to blame.

local account = require "benchlua.diagnose.why.account"
local blame = require "benchlua.diagnose.why.blame"
local bottleneck = require "benchlua.diagnose.bottleneck"
local causes = require "benchlua.diagnose.causes"
local cpulist = require "benchlua.base.cpulist"
local extra = require "benchlua.diagnose.why.extra"
local grid = require "benchlua.model.grid"
local json = require "benchlua.base.json"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local points = require "benchlua.measure.points"
local ranks = require "benchlua.diagnose.why.ranks"
local sentences = require "benchlua.diagnose.why.sentences"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local timed_part = require "benchlua.diagnose.why.timed_part"

local why = {}

---A smaller loss has no cause.
local NEGLIGIBLE = 0.15

---The controls are worth their runs when slower code is this share of the loss.
local WORTH_CONTROLS = 0.3

---A run that takes this many times the median was disturbed.
local DISTURBED = 1.1

---@class benchlua.Why
---@field count number
---@field params benchlua.Params
---@field cause string the largest loss
---@field share number
---@field text string
---@field side string? with a server, as is `evidence`
---@field evidence string?
---@field advice string
---@field account table<string, number> cause -> share, with `work` and `other`
---@field rows {cause: string, label: string, share: number, detail: string?}[]
---@field where benchlua.Place[]
---@field grown benchlua.Growth[]?
---@field mpi benchlua.RankTimes?
---@field controls {cpu: number, memory: number}?
---@field unsteadiness number? where it kept the controls from telling
---@field missing string?
---@field stacks {count: number, run: integer, params: benchlua.Params}[]?

---All that is known of one point, from which its `why` is told.
---@class benchlua.Finding
---@field measurement benchlua.Measurement
---@field baseline benchlua.Measurement? if that is another
---@field observed benchlua.Observation? absent if its threads were not sampled
---@field smallest benchlua.Observation?
---@field runs benchlua.ExtraRun[]
---@field shares table<string, number>
---@field cause string
---@field efficiency number? absent unless the objective is a speed
---@field unit number? the objective's in seconds, if it is the program's own timer
---@field is_minor boolean much of a run lies outside the objective
---@field is_untimed boolean? so may its loss, so the samples cannot explain it
---@field held_back number? the share of the smallest count's time that others took, if notable
---@field slowdown number?
---@field unsteadiness number? the share by which equal runs differed, if that hid the cause
---@field controls {cpu: number, memory: number}?
---@field mpi benchlua.RankTimes?
---@field problem string? with the stacks

---@class benchlua.Observation
---@field profiles benchlua.Profile[]?
---@field sampled benchlua.ExtraRun[]
---@field cpu_seconds number of one run
---@field parts benchlua.Profile[]? those without MPI's start and end, if these are not timed
---@field kept number? their share of a run

local function allowed_cpus(measurement, machine)
  local run = measurement.ok_runs[1]
  if run.server then return math.huge end -- the count may be of connections
  if not run.remote then return #(run.cpus and cpulist.parse(run.cpus) or machine.cpus) end
  local found = bottleneck.measure(measurement.ok_runs, machine)
  return found and found.allowed or math.huge
end

---The first measured count above the recommended one that fits the CPUs, or else that one.
---@param curve benchlua.Curve
---@param choice benchlua.Choice
---@param machine benchlua.Machine
---@return benchlua.Measurement?
function why.target(curve, choice, machine)
  local chosen = choice.recommended
  if not (chosen and chosen.count) then return chosen end
  return tables.find(
    curve.measured,
    function(measurement)
      return measurement.count > chosen.count
        and chosen.count > 0
        and measurement.count <= allowed_cpus(measurement, machine)
    end
  ) or chosen
end

local function efficiency_of(measurement, curve)
  return objective.is_speed(curve.plan.objective) and measurement.point.efficiency or nil
end

---The point that an account is held against. A kind with its own `why` needs none.
---@param measurement benchlua.Measurement
---@param curve benchlua.Curve
---@return benchlua.Measurement?
function why.baseline(measurement, curve)
  local first = efficiency_of(measurement, curve) and not curve.kind.why and curve.measured[1]
  return first ~= measurement and first or nil
end

---The account is of the median, so runs that something slowed far beyond it are left out.
local function typical(runs)
  local longest = DISTURBED * (stats.median_of(runs, "wall") or 0)
  return tables.filter(runs, function(run) return run.wall and run.wall <= longest end)
end

---The timed runs give the totals, unless they had no collectors or were too short for them.
local function observe(measurement, runs, results, unit)
  local machine, goal = results.experiment.machine, results.experiment.plan.objective
  local sampled = typical(extra.select(runs, "stacks", measurement.point.params))
  local found = bottleneck.measure(typical(measurement.ok_runs), machine)
    or bottleneck.measure(sampled, machine)
  local profiles, problem = extra.profiles(results, sampled)
  if not found then return nil, problem end
  local count = points.asked(measurement) or math.min(found.team, found.allowed)
  local observed = {
    count = count,
    evidence = found,
    cpu_seconds = found.used * stats.median_of(measurement.ok_runs, "wall"),
    confined = account.confinement(measurement.ok_runs) or account.confinement(sampled),
    profiles = profiles,
    sampled = sampled,
  }
  if profiles and not objective.FIELDS[goal.name] then
    local parts, kept = timed_part.without_startup(profiles, unit and unit * measurement.median)
    observed.parts, observed.kept = parts, parts and kept
  end
  return observed, problem
end

local is_too_brief = timed_part.is_too_brief

local function add_tally(observed)
  observed.tally = blame.tally(observed.parts or observed.profiles, observed.count)
  if not observed.parts then return end
  local seconds = observed.kept * observed.cpu_seconds / observed.evidence.used
  observed.evidence = timed_part.evidence(observed.evidence, observed.tally)
  observed.cpu_seconds = observed.evidence.used * seconds
end

local function largest_loss(shares)
  if 1 - shares.work < NEGLIGIBLE then return "none" end
  local cause = "other"
  for _, name in ipairs(tables.keys(shares)) do
    if name ~= "work" and shares[name] > shares[cause] then cause = name end
  end
  return (cause == "other" or shares[cause] < NEGLIGIBLE / 2) and "unknown" or cause
end

---The samples cover more than the objective may. They cannot explain it if they scale otherwise,
---or lose much of their time outside it.
---@return any # whether that is so
local function scales_otherwise(found, plan)
  local measurement, baseline, goal = found.measurement, found.baseline, plan.objective
  if not baseline or goal.name == "wall" or plan.weak and goal.direction == "maximize" then
    return false
  end
  local span = timed_part.span(measurement, found.observed)
  local first = timed_part.span(baseline, found.smallest)
  local function per_work(of) return of.seconds / grid.work(plan, of.measurement.params) end
  local speedup = per_work(first) / per_work(span)
  local has_set_duration = goal.direction == "maximize" and math.abs(speedup - 1) < NEGLIGIBLE
  local whole = speedup * baseline.count / measurement.count
  local is_apart = math.abs(whole - found.efficiency) > (1 - math.min(whole, found.efficiency)) / 2
  is_apart = is_apart
    or found.unit and timed_part.misleads(span, first, found.unit, plan)
    or not found.unit and timed_part.may_hide_startup(measurement, found.observed)
    or is_too_brief(found.observed)
    or is_too_brief(found.smallest)
  return not has_set_duration and 1 - found.efficiency >= NEGLIGIBLE and is_apart
end

local function weigh(found, goal)
  local observed, smallest, efficiency = found.observed, found.smallest, found.efficiency
  local is_blind = found.is_untimed or is_too_brief(observed) or is_too_brief(smallest)
  if not observed or found.baseline and not smallest or is_blind then
    local work = math.min(1, efficiency or 1)
    return { work = work, other = 1 - work }
  end
  -- The two counts must be read alike, or the difference would be that of the methods.
  for _, each in
    ipairs(observed.profiles and (smallest or observed).profiles and { observed, smallest } or {})
  do
    add_tally(each)
  end
  found.mpi = observed.tally and ranks.of(observed.profiles)
  if not smallest then return efficiency and { work = 1, other = 0 } or account.alone(observed) end
  local shares, slowdown = account.against(observed, smallest, efficiency)
  found.slowdown, found.controls = slowdown, observed.tally and extra.controls(found.runs, goal)
  if found.controls and slowdown then
    local low, high = extra.spread(found.runs, assert(found.baseline), goal)
    local quickest, slowest = extra.spread(found.runs, found.measurement, goal)
    local noise = { share = high / low - 1, least_slowdown = slowdown * quickest / high }
    local is_clear = account.apply_controls(shares, slowdown, found.controls, noise)
    found.unsteadiness = not is_clear and math.max(high / low, slowest / quickest) - 1 or nil
  end
  if found.mpi and observed.profiles[1].folded[2] then account.apply_ranks(shares, found.mpi) end
  return shares
end

---Whether the loss of a point that has no other to compare with may lie outside the objective.
local function is_mostly_untimed(found)
  if is_too_brief(found.observed) then return true end
  if not (found.unit and found.observed) or found.cause == "none" then return false end
  local span = timed_part.span(found.measurement, found.observed)
  return timed_part.misleads_alone(span, found.unit, 1 - found.shares.work)
end

---A count whose stacks will not be used is known only by its whole runs.
local function keep_alike(observed, smallest)
  if not (observed and smallest) or observed.profiles and smallest.profiles then return end
  for _, each in ipairs { observed, smallest } do
    each.parts, each.kept = nil, nil
  end
end

---@param measurement benchlua.Measurement
---@param curve benchlua.Curve
---@param results benchlua.Results
---@return benchlua.Finding
function why.examine(measurement, curve, results)
  local baseline = why.baseline(measurement, curve)
  local found = {
    measurement = measurement,
    baseline = baseline,
    runs = extra.runs(results, measurement.point.params),
  }
  found.efficiency = efficiency_of(measurement, curve)
  local other = baseline or found.efficiency and curve.measured[2] or nil
  found.unit = timed_part.unit(measurement, other, curve.plan.objective)
  local problem
  found.observed, found.problem = observe(measurement, found.runs, results, found.unit)
  if baseline then
    found.smallest, problem = observe(baseline, found.runs, results, found.unit)
  end
  found.problem = found.problem or problem
  keep_alike(found.observed, found.smallest)
  found.is_untimed = scales_otherwise(found, curve.plan)
  found.is_minor = timed_part.is_minor(measurement, found.unit, found.observed)
  found.shares = weigh(found, results.experiment.plan.objective)
  found.cause = (found.observed or baseline) and largest_loss(found.shares) or "unknown"
  if not found.efficiency and is_mostly_untimed(found) then
    found.shares, found.cause, found.is_untimed = { work = 1, other = 0 }, "unknown", true
  end
  local reference = found.smallest or not baseline and found.efficiency and found.observed
  if reference then
    found.held_back = account.discount(found.shares, reference, found.observed, found.efficiency)
  end
  return found
end

---@param found benchlua.Finding
---@return boolean # whether the same code got so much slower that controls should tell why
function why.needs_controls(found)
  local lost = 1 - found.shares.work
  local is_sampled = found.observed ~= nil and found.observed.tally ~= nil
  return is_sampled
    and lost >= NEGLIGIBLE
    and (found.shares.inflation or 0) >= WORTH_CONTROLS * lost
end

---The point that was last explained on this curve, which the user may have chosen. Runs that were
---added since may have changed the question.
local function last_explained(curve, results)
  local by_key, latest, extensions = {}, nil, results.experiment.extensions or {}
  local since = extensions[1] and extensions[#extensions].after_extra or 0
  for _, measurement in ipairs(curve.measured) do
    by_key[point.key(measurement.point.params)] = measurement
  end
  for _, run in ipairs(results.extra or {}) do
    latest = run.run > since and run.status ~= "interrupted" and by_key[point.key(run.explains)]
      or latest
  end
  return latest
end

---Spinning threads keep their CPUs busy too.
local function is_guess(kind) return kind == "cpu" or causes[kind] and causes[kind].is_guess end

---A word for the point that agrees with its account.
local function label(found, explained)
  local kind = found.measurement.point.bottleneck and found.measurement.point.bottleneck.kind
  if not found.observed then return kind end
  if found.cause == "none" then return found.baseline and is_guess(kind) and "cpu" or kind end
  if found ~= explained and found.cause == "unknown" and not is_guess(kind) then return kind end
  return found.cause
end

---Where one count's stacks show that the collectors misread it, they misread the others too.
local function withdraw_guesses(found, explained)
  if
    found.observed and found.observed.tally or not (explained.observed and explained.observed.tally)
  then
    return
  end
  for _, cause in ipairs(tables.keys(found.shares)) do
    if
      is_guess(cause)
      and (explained.shares[cause] or 0) < (explained.shares[explained.cause] or 0)
    then
      found.shares.other, found.shares[cause] = found.shares.other + found.shares[cause], nil
    end
  end
  found.cause = largest_loss(found.shares)
end

---The first sampled run of each count, the smallest first.
local function sampled_runs(found)
  if not (found.observed and found.observed.tally) then return nil end
  local counts = found.smallest and { found.smallest, found.observed } or { found.observed }
  return json.list(tables.map(counts, function(observed)
    local run = observed.sampled[1]
    return { count = observed.count, run = run.run, params = run.params }
  end))
end

---Explains a curve, and gives each of its points an `account` and a `cause`.
---@param curve benchlua.Curve
---@param choice benchlua.Choice
---@param results benchlua.Results
---@return benchlua.Why? # with no scale axis, only after extra runs
function why.of(curve, choice, results)
  local experiment, target = results.experiment, last_explained(curve, results)
  local has_curve = choice.recommended and choice.recommended.point.efficiency and curve.measured[2]
  local scales = has_curve and objective.is_speed(experiment.plan.objective)
  target = target
    or (scales or curve.kind.needs_no_curve) and why.target(curve, choice, experiment.machine)
  if not target then return nil end
  if curve.kind.why then return curve.kind.why(target, curve, results) end
  local explained = why.examine(target, curve, results)
  for _, measurement in ipairs(scales and curve.measured or { target }) do
    local found = measurement == target and explained or why.examine(measurement, curve, results)
    if found ~= explained and found.baseline then withdraw_guesses(found, explained) end
    if found.is_minor or found.is_untimed and curve.plan.objective.direction == "maximize" then
      measurement.point.bottleneck = timed_part.limit(measurement.point.bottleneck)
    end
    measurement.point.account, measurement.point.cause = found.shares, label(found, explained)
  end
  return tables.merge(sentences.of(explained, curve), { stacks = sampled_runs(explained) })
end

return why
