-- The one path from a point's runs to its verdict: timesheet, account, finding.

local account = require "benchlua.diagnose.account"
local controls = require "benchlua.diagnose.controls"
local extra = require "benchlua.diagnose.extra"
local finding = require "benchlua.diagnose.finding"
local objective = require "benchlua.model.objective"
local points = require "benchlua.measure.points"
local scopes = require "benchlua.model.scopes"
local stacks = require "benchlua.diagnose.stacks"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local timed_part = require "benchlua.diagnose.timed_part"
local timesheet = require "benchlua.diagnose.timesheet"

local diagnose = {}

---A run that takes this many times the median was slowed by something else, and is left out.
local SLOW_RUN = 1.1

---A sampled run that used under this share of the timed runs' CPUs was hindered, and is left out.
local ENOUGH_CPUS = 0.8

---A run's start and end keep the mean of its runnable threads up to this far from one.
local NEARLY_ONE = 0.1

---Why a point has no account: too little was sampled, or the objective times only a part of a run.
---@alias benchlua.Obstacle {scope: benchlua.Observed, totals: benchlua.Totals?}|{is_untimed: true}

---The evidence of one point: its sampled runs, and a timesheet for each of its scopes.
---@class benchlua.Sighted
---@field measurement benchlua.Measurement
---@field sampled benchlua.Run[]
---@field scopes benchlua.Observed[]
---@field sheets benchlua.Timesheet[] one for each scope, or none
---@field sheet benchlua.Timesheet? the first
---@field obstacle benchlua.Obstacle? if there are none
---@field problem string? with the stacks

---@class benchlua.Diagnosis : benchlua.Sighted
---@field baseline benchlua.Sighted? the point that it is compared with, if that is another
---@field efficiency number? absent unless the objective is a speed
---@field runs benchlua.ExtraRun[] those that were made for it
---@field finding benchlua.Finding against the smallest count, or if there is none, the ideal
---@field verdict benchlua.Finding that, or where it finds no loss, the one against the ideal
---@field account benchlua.Account the first scope's, against the same reference as `finding`
---@field scales_well boolean? it is a larger count, and loses too little to have a cause
---@field nodes benchlua.NodeFinding[]?
---@field is_partly_timed boolean? the hottest code of a run may lie outside the objective

local function efficiency_of(measurement, curve)
  return objective.is_speed(curve.plan.objective) and measurement.point.efficiency or nil
end

---The point that an account is compared with. An experiment with a server has none, since its count
---may be of connections and not of threads.
---@param measurement benchlua.Measurement
---@param curve benchlua.Curve
---@return benchlua.Measurement? # itself, if it is the smallest count
function diagnose.baseline(measurement, curve)
  local is_alone = not scopes.of(measurement.ok_runs)[1].peer
  return is_alone and efficiency_of(measurement, curve) and curve.measured[1] or nil
end

local function cpus_used(run) return run.user and (run.user + run.sys) / run.wall end

---Stacks divide the timed runs' time, so they must not show waits that those runs did not have.
local function unhindered(sampled, timed)
  local least = sampled[1] and ENOUGH_CPUS * (stats.median(tables.map(timed, cpus_used)) or 0)
  local kept = tables.filter(sampled, function(run) return (cpus_used(run) or least) >= least end)
  return kept[1] and kept or sampled
end

---The account explains the median, so it leaves out the runs that took far longer.
local function typical(runs)
  local longest = SLOW_RUN * math.max(0, stats.median_of(runs, "wall") or 0)
  return tables.filter(runs, function(run) return (run.wall or 0) <= longest end)
end

local function runnable(run)
  return (run.metrics["threads.running"] or 0) + (run.metrics["threads.queued"] or 0)
end

---Other load leaves the stacks of one thread that never waits as they are.
local function is_one_busy_thread(measurement)
  local mean = stats.median(tables.map(measurement.ok_runs, runnable))
  return (measurement.count or 1) == 1 and math.abs(mean - 1) <= NEARLY_ONE
end

---@param measurement benchlua.Measurement with a run that went well
---@param runs benchlua.ExtraRun[]
---@param results benchlua.Results
---@param read benchlua.ReadStacks
---@return benchlua.Sighted # with no timesheets yet
function diagnose.sight(measurement, runs, results, read)
  local sampled = extra.sampled(runs, measurement)
  if sampled[2] and not is_one_busy_thread(measurement) then
    sampled = typical(unhindered(sampled, measurement.ok_runs))
  end
  local seen = { measurement = measurement, sampled = sampled }
  seen.scopes = tables.map(scopes.of(measurement.ok_runs), function(scope)
    local profiles, problem = stacks.of(seen.sampled, scope, results, read)
    seen.problem = seen.problem or problem
    return tables.merge(scope, {
      runs = typical(measurement.ok_runs),
      profiles = profiles,
      asked = points.asked(measurement),
      machine = results.experiment.machine,
    })
  end)
  return seen
end

---Every point of a curve needs the baseline's timesheet, so one that has no stacks is kept.
local unsampled = tables.memo(function(_, scope) return { timesheet.of(scope) } end)

---@return benchlua.Timesheet?
---@return benchlua.Totals?
local function sheet_of(measurement, scope, window)
  if scope.profiles or scope.peer then return timesheet.of(scope, window) end
  local made = unsampled(measurement, scope)
  return made[1], made[2]
end

---The timed runs give the totals, unless they had no collectors or were too short for them.
local function add_sheets(seen, goal, unit)
  seen.sheets = {}
  for index, scope in ipairs(seen.scopes) do
    local window = timed_part.window(scope.profiles, goal, unit and unit * seen.measurement.median)
    local sheet, totals = sheet_of(seen.measurement, scope, window)
    if not sheet and seen.sampled[1] then
      local sampled = tables.merge(scope, scopes.of(seen.sampled)[index], { runs = seen.sampled })
      sheet = timesheet.of(sampled, window)
    end
    seen.sheets[index] = sheet
    seen.obstacle = not sheet and { scope = scope, totals = totals } or seen.obstacle
  end
  seen.sheets = seen.obstacle and {} or seen.sheets
  seen.sheet = seen.sheets[1]
end

---Stacks are used only if all the points have them. Otherwise the two methods would show as a loss.
local function add_sheets_alike(all, goal, unit)
  local lacks_stacks = tables.find(all, function(seen) return not seen.scopes[1].profiles end)
  for _, seen in ipairs(all) do
    seen.scopes[1].profiles = not lacks_stacks and seen.scopes[1].profiles or nil
    add_sheets(seen, goal, unit)
  end
end

local function unexplained(efficiency, obstacle)
  local found = finding.of(account.blank(efficiency))
  found.cause, found.obstacle = efficiency and found.cause or "unknown", obstacle
  return found
end

local function pace_by(goal)
  return tables.memo(function(sheet)
    local values = tables.map(sheet.scope.runs, function(run) return objective.of(goal, run) end)
    local value = stats.median(values)
    return value and value > 0 and (goal.direction == "maximize" and value or 1 / value) or nil
  end)
end

local function against_baseline(found, unit, plan)
  local before, goal = found.baseline or found, plan.objective
  local obstacle = found.obstacle or before.obstacle
  if found.baseline and not found.scales_well then
    obstacle = timed_part.hides_scaling(found, before, unit, plan) and { is_untimed = true }
      or obstacle
  end
  if obstacle then return unexplained(found.baseline and found.efficiency, obstacle) end
  return finding.of(account.of(found.sheet, {
    sheet = before.sheet,
    efficiency = found.efficiency,
    pace = pace_by(goal),
    controls = found.sheet.tally
      and controls.of(found.runs, found.measurement, before.measurement, goal),
  }))
end

---One point of two builds, of which the old one is the reference.
---@param new benchlua.Sighted
---@param old benchlua.Sighted
---@param efficiency number the new one's speed over the old one's
---@param goal benchlua.Objective
---@return benchlua.Account? # nil without a timesheet of each
function diagnose.against_build(new, old, efficiency, goal)
  add_sheets_alike({ new, old }, goal)
  if not (new.sheet and old.sheet) or new.scopes[2] then return nil end
  return account.of(new.sheet, { sheet = old.sheet, efficiency = efficiency, pace = pace_by(goal) })
end

---@return benchlua.Finding
---@return benchlua.Account? # the first scope's, as the finding may be of another
local function against_ideal(found, unit, goal)
  if found.obstacle then return unexplained(nil, found.obstacle) end
  local limits = tables.map(found.sheets, finding.limit)
  if limits[2] then return finding.between(limits[1], limits[2]), limits[1].account end
  -- A node in trouble gives the verdict, since the others' waiting is only its symptom.
  local limit = tables.find(found.nodes or {}, function(node) return node.lags == "trouble" end)
    or limits[1]
  if not limit.loss or not timed_part.hides_limit(found, limit.account.lost, unit, goal) then
    return limit, limits[1].account
  end
  return unexplained(nil, { is_untimed = true })
end

---A point that loses enough beside the smallest count is explained by that comparison. Any other is
---compared with the ideal, so a program that sleeps can scale well and still have `waiting`.
---@param measurement benchlua.Measurement with a run that went well
---@param curve benchlua.Curve
---@param results benchlua.Results
---@param read benchlua.ReadStacks
---@return benchlua.Diagnosis
function diagnose.point(measurement, curve, results, read)
  local runs, goal = extra.runs(results, measurement.params), curve.plan.objective
  local baseline = diagnose.baseline(measurement, curve)
  local found = diagnose.sight(measurement, runs, results, read) --[[@as benchlua.Diagnosis]]
  found.runs, found.efficiency = runs, efficiency_of(measurement, curve)
  found.scales_well = measurement ~= curve.measured[1]
    and 1 - (found.efficiency or 0) < finding.NEGLIGIBLE
  found.baseline = baseline
      and baseline ~= measurement
      and diagnose.sight(baseline, runs, results, read)
    or nil
  local other = found.baseline and baseline or found.efficiency and curve.measured[2] or nil
  local unit = measurement.median and timed_part.unit(measurement, other, goal)
  add_sheets_alike({ found, found.baseline }, goal, unit)
  found.nodes = found.sheet and found.sheet.nodes and finding.by_node(found.sheet.nodes)
  found.is_partly_timed = found.sheet and timed_part.hides_limit(found, 1, unit, goal) or nil
  local scaling = baseline and against_baseline(found, unit, curve.plan)
  local limit, own = scaling, nil
  if not scaling or scaling.cause == "none" then
    limit, own = against_ideal(found, unit, goal)
  end
  found.finding, found.verdict = assert(scaling or limit), assert(limit)
  found.account = not scaling and own or found.finding.account
  return found
end

return diagnose
