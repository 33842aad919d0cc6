-- Why a curve stops scaling: which count falls short, its account, and the code to blame.

local account = require "benchlua.analysis.why.account"
local blame = require "benchlua.analysis.why.blame"
local bottleneck = require "benchlua.analysis.bottleneck"
local causes = require "benchlua.analysis.causes"
local cpulist = require "benchlua.base.cpulist"
local extra = require "benchlua.analysis.why.extra"
local grid = require "benchlua.model.grid"
local json = require "benchlua.base.json"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local points = require "benchlua.analysis.points"
local ranks = require "benchlua.analysis.why.ranks"
local sentences = require "benchlua.analysis.why.sentences"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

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
---@field whole_efficiency number? of the whole runs, if the objective times only a part of them
---@field slowdown number?
---@field unsteadiness number? the share by which equal runs differed, if that hid the cause
---@field controls {cpu: number, memory: number}?
---@field mpi benchlua.RankTimes?
---@field problem string? with the stacks

---@class benchlua.Observation
---@field profiles benchlua.Profile[]?
---@field sampled benchlua.ExtraRun[]
---@field cpu_seconds number of one run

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
local function observe(measurement, runs, results)
  local machine = results.experiment.machine
  local sampled = typical(extra.select(runs, "stacks", measurement.point.params))
  local found = bottleneck.measure(typical(measurement.ok_runs), machine)
    or bottleneck.measure(sampled, machine)
  local profiles, problem = extra.profiles(results, sampled)
  if not found then return nil, problem end
  local count = points.asked(measurement) or math.min(found.team, found.allowed)
  return {
    count = count,
    evidence = found,
    cpu_seconds = found.used * stats.median_of(measurement.ok_runs, "wall"),
    confined = account.confinement(measurement.ok_runs) or account.confinement(sampled),
    profiles = profiles,
    sampled = sampled,
  },
    problem
end

local function largest_loss(shares)
  if 1 - shares.work < NEGLIGIBLE then return "none" end
  local cause = "other"
  for _, name in ipairs(tables.keys(shares)) do
    if name ~= "work" and shares[name] > shares[cause] then cause = name end
  end
  return (cause == "other" or shares[cause] < NEGLIGIBLE / 2) and "unknown" or cause
end

---The collectors see whole runs. If those scale otherwise than the objective, it times only a part.
---@return number? # the efficiency of the whole runs, where that is so
local function other_efficiency(found, plan)
  local measurement, baseline, goal = found.measurement, found.baseline, plan.objective
  if not baseline or goal.name == "wall" or plan.weak and goal.direction == "maximize" then
    return nil
  end
  local function wall(each)
    return stats.median_of(each.ok_runs, "wall") / grid.work(plan, each.params)
  end
  local speedup = wall(baseline) / wall(measurement)
  local has_set_duration = goal.direction == "maximize" and math.abs(speedup - 1) < NEGLIGIBLE
  local whole = speedup * baseline.count / measurement.count
  local is_apart = math.abs(whole - found.efficiency) > (1 - math.min(whole, found.efficiency)) / 2
  return not has_set_duration and 1 - found.efficiency >= NEGLIGIBLE and is_apart and whole or nil
end

local function weigh(found, goal)
  local observed, smallest, efficiency = found.observed, found.smallest, found.efficiency
  if not observed or found.baseline and not smallest or found.whole_efficiency then
    local work = math.min(1, efficiency or 1)
    return { work = work, other = 1 - work }
  end
  -- The two counts must be read alike, or the difference would be that of the methods.
  for _, each in
    ipairs(observed.profiles and (smallest or observed).profiles and { observed, smallest } or {})
  do
    each.tally = blame.tally(each.profiles, each.count)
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
  found.whole_efficiency = other_efficiency(found, curve.plan)
  local problem
  found.observed, found.problem = observe(measurement, found.runs, results)
  if baseline then
    found.smallest, problem = observe(baseline, found.runs, results)
  end
  found.problem = found.problem or problem
  found.shares = weigh(found, results.experiment.plan.objective)
  found.cause = (found.observed or baseline) and largest_loss(found.shares) or "unknown"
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
    measurement.point.account, measurement.point.cause = found.shares, label(found, explained)
  end
  return tables.merge(sentences.of(explained, curve), { stacks = sampled_runs(explained) })
end

return why
