-- What changed between two results folders, and whether a regression gate lets it pass.

local choice = require "benchlua.report.summary.choice"
local curves = require "benchlua.measure.curves"
local disturbance = require "benchlua.diagnose.disturbance"
local fault = require "benchlua.base.fault"
local grid = require "benchlua.model.grid"
local machine = require "benchlua.model.machine"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local problems = require "benchlua.report.summary.problems"
local rivals = require "benchlua.model.rivals"
local scaling = require "benchlua.measure.scaling"
local shift = require "benchlua.measure.shift"
local suspicion = require "benchlua.model.suspicion"
local tables = require "benchlua.base.tables"
local why = require "benchlua.diagnose.why"
local words = require "benchlua.report.words"

local compare = {}

---The chance of calling any point worse when none is. It is divided among the points, and no
---interval is narrower than a 95% one.
local FALSE_ALARM, WIDEST_TAIL = 0.05, 0.025

---@alias benchlua.Verdict "worse"|"better"|"same"|"few"|"broken"|"mended"|"missing"|"dead"|"cut"
---|"flawed"|"suspect"

---@class benchlua.Change
---@field params benchlua.Params
---@field old benchlua.Point
---@field new benchlua.Point
---@field verdict benchlua.Verdict
---@field loss number? the share by which the new median is worse
---@field ratio number? new ÷ old, where all values are positive
---@field difference number? new - old, where they are not
---@field interval benchlua.Interval? of the ratio or the difference
---@field flaw string? what went wrong in the new runs, to follow the point's name
---@field suspicion string? why the new runs are too good to be true
---@field bottleneck {from: string, to: string}? if it has changed
---@field disturbance benchlua.Disturbance?

---@class benchlua.Comparison
---@field objective benchlua.Objective
---@field axes benchlua.Axis[]
---@field confidence number of each interval, as a share
---@field fewest integer runs that each side needs for one
---@field raced boolean points that were beaten got few runs on purpose
---@field changes benchlua.Change[]
---@field only_old string[] the points' labels
---@field only_new string[]
---@field choices string[] the recommended configurations that differ, in words
---@field machine string[] what differs
---@field is_other_machine boolean in a way that changes a program's speed
---@field other_flaws string[] of the new warm-up, and of points that only the new results have
---@field unfinished ("old"|"new")[]

local function logarithms(values)
  return tables.map(values, function(value) return math.log(value) end)
end

local function measure(change, old, new, goal, tail)
  change.loss = objective.loss(goal, new.median, old.median)
  local interval, unchanged
  if old.sorted[1] > 0 and new.sorted[1] > 0 then
    interval = shift.interval(logarithms(old.sorted), logarithms(new.sorted), tail)
    interval = interval and { math.exp(interval[1]), math.exp(interval[2]) }
    change.ratio, unchanged = new.median / old.median, 1
  else
    interval = shift.interval(old.sorted, new.sorted, tail)
    change.difference, unchanged = new.median - old.median, 0
  end
  if not interval then return "few" end
  -- The test looks at all the values, so its interval can just miss what the medians say.
  local estimate = change.ratio or change.difference
  change.interval = { math.min(interval[1], estimate), math.max(interval[2], estimate) }
  if change.interval[1] <= unchanged and unchanged <= change.interval[2] then return "same" end
  return change.loss > 0 and "worse" or "better"
end

local function without_results(old, new)
  if new.point.bound or old.point.bound and new.median then return "cut" end
  if new.median then return old.point.failed > 0 and "mended" or "missing" end
  if new.point.failed == 0 then return "missing" end
  return old.median and "broken" or old.point.failed > 0 and "dead" or "missing"
end

---The collectors tell whether it changed, as both sides have them. Stacks name it better.
local function changed_bottleneck(old, new)
  local was, is = old.bottleneck and old.bottleneck.kind, new.bottleneck and new.bottleneck.kind
  if not (was and is) or was == is then return nil end
  local from, to = old.cause or was, new.cause or is
  if was == "neighbor" or is == "neighbor" then
    from, to = was, is
  end
  return from ~= to and from ~= "unknown" and to ~= "unknown" and { from = from, to = to } or nil
end

local function is_ignored_failure(run) return (run.exit_code or 0) ~= 0 end

---An exit status that was accepted, or a limit that was broken, counts only where it is new.
local function flaw_of(new, old, goal)
  local broken = problems.broken_runs(new, goal)
  if broken or not old then return broken end
  local ignored = tables.find(new.ok_runs, is_ignored_failure)
  if ignored and old.ok_runs[1] and not tables.find(old.ok_runs, is_ignored_failure) then
    return "now ends with " .. problems.cause(ignored)
  end
  local breach = tables.find(new.point.limits or {}, function(it) return it.breaches > 0 end)
  return breach and old.point.within_limits and "now breaks its limit on " .. breach.name or nil
end

local function suspicion_of(new, old, plan)
  local found = suspicion.of_build(plan, new.conduct, old.conduct)
  if found then return problems.suspicion(found, plan.objective, "an old run") end
  found = new.conduct.suspicion
  if not found or old.conduct.suspicion then return nil end
  return problems.suspicion(found, plan.objective, "run " .. found.witness.run)
end

---@return benchlua.Change
local function change_of(match, old_results, new_results, tail)
  local old, new, plan = match.old, match.new, new_results.experiment.plan
  local change = { params = new.point.params, old = old.point, new = new.point }
  change.bottleneck = changed_bottleneck(old.point, new.point)
  change.verdict = match.measured and measure(change, old, new, plan.objective, tail)
    or without_results(old, new)
  if not new.median then return change end
  change.flaw, change.suspicion = flaw_of(new, old, plan.objective), suspicion_of(new, old, plan)
  change.verdict = change.flaw and "flawed"
    or change.suspicion and "suspect"
    or old.point.void and not new.point.void and "mended"
    or change.verdict
  change.disturbance = match.measured
    and disturbance.between(
      { measurement = old, machine = old_results.experiment.machine },
      { measurement = new, machine = new_results.experiment.machine },
      change.bottleneck
    )
  return change
end

local function other_flaws(results, measurements, old_by_key)
  local plan = results.experiment.plan
  local found = tables.map(measurements, function(new)
    local flaw = not old_by_key[point.key(new.params)] and flaw_of(new, nil, plan.objective)
    return flaw and ("%s %s"):format(words.point(new.params, plan.axes), flaw) or nil
  end)
  -- A point that always fails does so in the warm-up too, and is judged by its timed runs.
  local function never_works(it) return it.whole_runs[1] and not it.ok_runs[1] end
  local function is_warmup(failure) return failure:find "^a warm%-up" end
  local untimed = not tables.find(measurements, never_works) and results.state.untimed_failures
  return tables.append(found, tables.filter(untimed or {}, is_warmup))
end

local function unmatched(measurements, others, axes)
  return tables.map(measurements, function(measurement)
    if others[point.key(measurement.point.params)] then return nil end
    return axes[1] and point.label(measurement.point.params, axes) or "the point with no parameters"
  end)
end

local function is_raced(results)
  local state, plan = results.state, results.experiment.plan
  return (state.search or state.adaptive and grid.choice_axes(plan)[1]) ~= nil
end

local function measurements_of(results)
  local all, measurements = curves.of(results)
  for _, curve in ipairs(results.extra and results.extra[1] and all or {}) do
    why.of(curve, scaling.choose(curve, results), results) -- for each point's `cause`
  end
  local by_key = {}
  for _, measurement in ipairs(measurements) do
    by_key[point.key(measurement.point.params)] = measurement
  end
  return measurements, by_key, all
end

---The winner's name, by the label of its conditions. A plain curve's table tells its own story.
local function winners(all, results)
  local names = {}
  for _, curve in ipairs(choice.is_weighed(all[1].plan) and all or {}) do
    local winner = scaling.choose(curve, results).recommended
    names[point.label(curve.params, curve.plan.axes)] = winner and winner.name
  end
  return names
end

local function changed_choices(old, new)
  return tables.map(tables.keys(new), function(label)
    if not old[label] or old[label] == new[label] then return nil end
    return ("%sfrom %s to %s"):format(label ~= "" and label .. ", " or "", old[label], new[label])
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
  local old_measurements, old_by_key, old_curves = measurements_of(old)
  local new_measurements, new_by_key, new_curves = measurements_of(new)
  local matches = tables.map(new_measurements, function(measurement)
    local before = old_by_key[point.key(measurement.point.params)]
    return before
      and { old = before, new = measurement, measured = before.median and measurement.median }
  end)
  local tests = #tables.filter(matches, function(match) return match.measured end)
  local tail = math.min(WIDEST_TAIL, FALSE_ALARM / tests)
  local function is_unfinished(side) return not (side == "old" and old or new).state.ended end
  return {
    objective = goal,
    axes = plan.axes,
    confidence = 1 - 2 * tail,
    fewest = shift.fewest(tail),
    raced = is_raced(old) or is_raced(new),
    changes = tables.map(matches, function(match) return change_of(match, old, new, tail) end),
    other_flaws = other_flaws(new, new_measurements, old_by_key),
    is_other_machine = machine.differs_in_speed(old.experiment.machine, new.experiment.machine),
    only_old = unmatched(old_measurements, new_by_key, old_plan.axes),
    only_new = unmatched(new_measurements, old_by_key, plan.axes),
    choices = changed_choices(winners(old_curves, old), winners(new_curves, new)),
    machine = machine.differences(old.experiment.machine, new.experiment.machine),
    unfinished = tables.filter({ "old", "new" }, is_unfinished),
  }
end

---@class benchlua.Gate
---@field outcome "passed"|"failed"|"undecided"
---@field limit number the share by which a point may be worse
---@field judged integer points that had enough runs
---@field culprits benchlua.Change[] those that failed it, or kept it from deciding

---Whether a point with few runs shows no sign of being worse. One that had an interval, and has
---none now, has lost its place among the leaders, so it gets no benefit of the doubt.
local function looks_harmless(change, goal, limit)
  local old, new = change.old, change.new
  if new.failed > 0 or new.bound and not objective.is_wall_time(goal) then return false end
  local loss = old.median and objective.loss(goal, new.median or new.bound, old.median) or 0
  return loss <= limit + (old.ci and not new.ci and 0 or rivals.ONE_RUN_DOUBT)
end

---Whether the machine may have put a point on its side of the limit, or made its loss unclear.
local function is_disturbed(change, limit)
  if not change.disturbance then return false end
  local is_blurred = change.verdict == "same" and change.loss > limit
  return is_blurred or math.abs(change.loss - limit) <= change.disturbance.reach
end

---A gate that cannot see must not pass: it is then undecided. A broken run fails it on any machine.
---@param comparison benchlua.Comparison
---@param limit number
---@return benchlua.Gate
function compare.gate(comparison, limit)
  local judged = #tables.filter(comparison.changes, function(change) return change.interval end)
  local failed = tables.filter(comparison.changes, function(change)
    local is_fair = not (comparison.is_other_machine or is_disturbed(change, limit))
    local too_slow = change.verdict == "worse" and change.loss > limit and is_fair
    return too_slow or change.verdict == "broken" or change.verdict == "flawed"
  end)
  local blind = tables.filter(comparison.changes, function(change)
    if change.verdict == "suspect" then return true end
    if change.interval and is_disturbed(change, limit) then return true end
    if change.verdict ~= "few" and change.verdict ~= "cut" then
      return change.verdict == "missing"
    end
    return not (
      comparison.raced
      and judged > 0
      and looks_harmless(change, comparison.objective, limit)
    )
  end)
  local has_failed = failed[1] or comparison.other_flaws[1]
  local is_blind = blind[1] or judged == 0 or comparison.is_other_machine
  return {
    outcome = has_failed and "failed" or is_blind and "undecided" or "passed",
    limit = limit,
    judged = judged,
    culprits = has_failed and failed or blind,
  }
end

return compare
