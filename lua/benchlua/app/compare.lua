-- What changed between two results folders.

local change = require "benchlua.measure.change"
local curves = require "benchlua.measure.curves"
local disturbance = require "benchlua.diagnose.disturbance"
local fault = require "benchlua.base.fault"
local grid = require "benchlua.model.grid"
local growth = require "benchlua.report.growth"
local machine = require "benchlua.model.machine"
local point = require "benchlua.model.point"
local scaling = require "benchlua.measure.scaling"
local shift = require "benchlua.measure.shift"
local tables = require "benchlua.base.tables"
local tuning = require "benchlua.measure.tuning"
local why = require "benchlua.report.why"

local compare = {}

---@class benchlua.Comparison
---@field objective benchlua.Objective
---@field axes benchlua.Axis[]
---@field old_axes benchlua.Axis[]
---@field confidence number of each interval, as a share
---@field fewest integer runs that each side needs for one
---@field raced boolean points that were beaten got few runs on purpose
---@field changes benchlua.Change[]
---@field regression benchlua.Regression? where the time went, if a point got slower
---@field only_old benchlua.Measurement[]
---@field only_new benchlua.Measurement[]
---@field flawed_new benchlua.Measurement[] those of them that have broken runs
---@field choices {label: string, from: string, to: string}[] the winners that differ, by name
---@field unchanged string[]? the programs, if both sides ran the very same
---@field machine string[] what differs
---@field is_other_machine boolean in a way that changes a program's speed
---@field failed_warmups string[] of the new results
---@field unfinished ("old"|"new")[]

local function changed_bottleneck(old, new)
  local from, to = old.cause or "unknown", new.cause or "unknown"
  return from ~= to and from ~= "unknown" and to ~= "unknown" and { from = from, to = to } or nil
end

local function change_of(old, new, old_results, new_results, tail)
  local found = change.of(old, new, new_results.experiment.plan, tail)
  found.bottleneck = changed_bottleneck(old.point, new.point)
  found.disturbance = found.loss
    and disturbance.between(
      { measurement = old, machine = old_results.experiment.machine },
      { measurement = new, machine = new_results.experiment.machine }
    )
  return found
end

---A point that always fails does so in the warm-up too. Its timed runs already report that.
local function failed_warmups(results, measurements)
  local function never_works(it) return it.whole_runs[1] and not it.ok_runs[1] end
  local untimed = not tables.find(measurements, never_works) and results.state.untimed_failures
  return tables.filter(untimed or {}, function(failure) return failure:find "^a warm%-up" end)
end

local function is_raced(results)
  local state, plan = results.state, results.experiment.plan
  return (state.search or state.adaptive and grid.choice_axes(plan)[1]) ~= nil
end

---Of a tuning, only the baselines and the winners have enough runs to be compared.
local function confirmed(all, results)
  local kept = {}
  for _, curve in ipairs(all) do
    local verdict = tuning.verdict(curve, results)
    kept[#kept + 1] = verdict.baseline
    kept[#kept + 1] = verdict.recommended ~= verdict.baseline and verdict.recommended or nil
  end
  return kept
end

---A point's extra runs count only if the other folder has some too. Otherwise its cause would seem
---to change, merely because stacks name it more exactly.
local function measurements_of(results, other)
  local function explained(run) return point.key(run.explains) end
  local in_other = tables.set(tables.map(other.extra or {}, explained))
  local function is_in_both(run) return in_other[explained(run)] end
  local extra = tables.filter(results.extra or {}, is_in_both)
  local all, measurements = curves.of(results)
  for _, curve in ipairs(all) do
    why.judge(curve, tables.merge(results, { extra = extra }))
  end
  if results.experiment.plan.tune then measurements = confirmed(all, results) end
  local by_key = {}
  for _, measurement in ipairs(measurements) do
    by_key[point.key(measurement.point.params)] = measurement
  end
  return measurements, by_key, all
end

---The winner's name for each condition. A simple sweep has none here, as its table shows the
---change.
local function winners(all, results)
  local names = {}
  for _, curve in ipairs(scaling.is_weighed(all[1].plan) and all or {}) do
    local winner = scaling.choose(curve, results).recommended
    names[point.label(curve.params, curve.plan.axes)] = winner and winner.name
  end
  return names
end

local function changed_choices(old, new)
  return tables.map(tables.keys(new), function(label)
    local differs = old[label] and old[label] ~= new[label]
    return differs and { label = label, from = old[label], to = new[label] } or nil
  end)
end

---@param old benchlua.Results
---@param new benchlua.Results
---@return benchlua.Comparison
function compare.results(old, new)
  local old_plan, plan = old.experiment.plan, new.experiment.plan
  local old_goal, goal = old_plan.objective, plan.objective
  if old_goal.name ~= goal.name or old_goal.direction ~= goal.direction then
    local message = "the objectives differ: the old results %s %s, and the new ones %s %s"
    fault.raise(message, old_goal.direction, old_goal.name, goal.direction, goal.name)
  end
  local old_measurements, old_by_key, old_curves = measurements_of(old, new)
  local new_measurements, new_by_key, new_curves = measurements_of(new, old)
  local function before(it) return old_by_key[point.key(it.params)] end
  local function after(it) return new_by_key[point.key(it.params)] end
  local matched = tables.filter(new_measurements, before)
  local only_new = tables.filter(new_measurements, function(it) return not before(it) end)
  local comparable = tables.filter(matched, function(it) return it.median and before(it).median end)
  local tail = change.tail(#comparable)
  local function change_at(it) return change_of(before(it), it, old, new, tail) end
  local changes = tables.map(matched, change_at)
  change.relate(changes, new_curves[1].plan)
  local function is_unfinished(side) return not (side == "old" and old or new).state.ended end
  return {
    objective = goal,
    axes = plan.axes,
    old_axes = old_plan.axes,
    confidence = 1 - 2 * tail,
    fewest = shift.fewest(tail),
    raced = is_raced(old) or is_raced(new),
    changes = changes,
    regression = growth.of(changes, old, new),
    flawed_new = tables.filter(only_new, function(it) return it.conduct.broken > 0 end),
    failed_warmups = failed_warmups(new, new_measurements),
    is_other_machine = machine.differs_in_speed(old.experiment.machine, new.experiment.machine),
    only_old = tables.filter(old_measurements, function(it) return not after(it) end),
    only_new = only_new,
    choices = changed_choices(winners(old_curves, old), winners(new_curves, new)),
    machine = machine.differences(old.experiment.machine, new.experiment.machine),
    unfinished = tables.filter({ "old", "new" }, is_unfinished),
  }
end

return compare
