-- The verdict on one curve, in sentences: what to use, what limits it, and how sure that is.

local causes = require "benchlua.analysis.causes"
local caveats = require "benchlua.analysis.caveats"
local choices = require "benchlua.analysis.choice"
local format = require "benchlua.base.format"
local grid = require "benchlua.model.grid"
local json = require "benchlua.base.json"
local limited = require "benchlua.analysis.limited"
local margins = require "benchlua.analysis.margins"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local points = require "benchlua.analysis.points"
local problems = require "benchlua.analysis.problems"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local words = require "benchlua.analysis.words"

local answers = {}

local is_efficient, runner_up = margins.is_efficient, margins.runner_up
local loss, loss_range = margins.loss, margins.loss_range

---A smaller gain is called nothing.
local NOTHING = 0.005

---The headline mentions CPU time from this many times that of the smallest count.
local COSTLY = 1.15

---What the sentences are made from: a benchlua.Choice, with `curve`, `results`, `plan`, `goal`
---and `machine`.
---@alias benchlua.Case table

---"1.95× faster than NAME", or the two values where they have no ratio.
local function advantage(goal, measurement, reference, name)
  local ratio = points.speedup(goal, measurement.per_work, reference.per_work)
  if not ratio then
    local own, other = words.value(goal, measurement.median), words.value(goal, reference.median)
    return ("%s is %s, against %s with %s"):format(goal.name, own, other, name)
  end
  if measurement.per_work ~= measurement.point or reference.per_work ~= reference.point then
    return ("%.2f× the work of %s in the same time"):format(ratio, name)
  end
  if words.change(goal, false) == "faster" then
    return ("%.2f× faster than %s"):format(ratio, name)
  end
  local way = goal.direction == "maximize" and "higher" or "lower"
  return ("%.2f× %s %s than with %s"):format(ratio, way, goal.name, name)
end

---The first count above the recommended one that was cut off when it had lost to that one.
local function outrun(case)
  local chosen, is_time = case.recommended, objective.is_wall_time(case.goal)
  return tables.find(is_time and chosen.count and case.curve.measurements or {}, function(other)
    local bound = other.point.bound and other.point.bound / grid.work(case.plan, other.params)
    return bound
      and other.count > chosen.count
      and objective.loss(case.goal, bound, chosen.per_work.median) > 0
  end)
end

local function what_more_gain(case)
  local curve, chosen = case.curve, case.recommended
  local more = tables.filter(
    curve.measurements,
    function(other) return other.count > chosen.count end
  )
  local function works(other)
    return other.median and objective.is_dependable(#other.whole_runs, other.point.failed)
  end
  if not tables.find(more, works) then
    if outrun(case) then return case.plan.weak and "more get less done" or "more are slower" end
    return more[1] and more[1].point.failed > 0 and "more fail" or nil
  end
  local next_up = tables.find(curve.measured, function(other) return other.count > chosen.count end)
  ---@cast next_up -nil
  local is_worse = not objective.as_good(case.goal, next_up.per_work.median, chosen.per_work.median)
  if case.best == chosen and is_worse then
    local worse = case.plan.weak and "get less done" or "are " .. words.change(case.goal, true)
    return ("%s %s"):format(grid.is_joint(case.plan) and "more" or point.text(next_up.count), worse)
  end
  local gain = loss(case, chosen, case.best)
  if gain > objective.TOLERANCE and not is_efficient(case, case.best) then
    local clause = ("the faster ones are under %g%% efficient"):format(
      100 * case.plan.min_efficiency
    )
    return chosen == curve.measured[1] and clause or nil -- else its own efficiency has been told
  end
  local noise = chosen.point.ci
    and case.best.point.ci
    and loss_range(case.goal, chosen, case.best) <= 0
  return (gain < NOTHING or noise) and "more gain nothing"
    or "more gain only " .. format.percent(gain)
end

local function cost(case, chosen, baseline)
  if choices.is_weighed(case.plan) then
    local efficiency = objective.is_speed(case.goal) and chosen.point.efficiency
    return efficiency and (", at %.0f%% efficiency"):format(100 * efficiency) or ""
  end
  local used, least, speedup =
    chosen.point.cpus_used, baseline.point.cpus_used, chosen.point.speedup
  local ratio = used and least and speedup and least > 0 and used / least / speedup or 0
  local matters = ratio >= COSTLY and objective.is_speed(case.goal)
  return matters and (", for %.2f× the CPU time"):format(ratio) or ""
end

---Where the winner has the smallest count, what it beat is another way to use that count.
local function lead_among_equals(case)
  local chosen = case.recommended
  local equals = tables.filter(case.contenders, function(it) return it.count == chosen.count end)
  local second = runner_up(case, equals)
  return second and advantage(case.goal, chosen, second, "the next best, " .. second.name)
end

local function count_headline(case)
  local chosen, baseline, clauses = case.recommended, case.curve.measured[1], {}
  if chosen ~= baseline then
    clauses[1] = advantage(case.goal, chosen, baseline, words.again(baseline, case.plan))
      .. cost(case, chosen, baseline)
  else
    clauses[1] = lead_among_equals(case)
  end
  clauses[#clauses + 1] = what_more_gain(case)
  return ("Use %s: %s."):format(chosen.name, table.concat(clauses, ", and "))
end

local function best_headline(case)
  local second = runner_up(case)
  local lead = advantage(case.goal, case.best, second, second.name)
  return ("The best is %s: %s."):format(case.best.name, lead)
end

local function lone_headline(case)
  local result = case.best.point
  local median = ("he median %s is %s, over %s."):format(
    case.goal.name == "wall" and "wall time" or case.goal.name,
    words.value(case.goal, result.median),
    text.count(result.n, "run")
  )
  if #case.curve.measurements == 1 then return "T" .. median end
  local how = case.curve.measured[2] and "succeeded in most of its runs"
    or case.curve.beside[1] and "is on the curve"
    or "gave a result"
  return ("Only %s %s: t%s"):format(case.best.name, how, median)
end

local function empty_headline(case)
  local measurements = case.curve.measurements
  if case.curve.measured[1] then return "No answer: no point succeeded in most of its runs." end
  if tables.find(measurements, function(measurement) return measurement.ok_runs[1] end) then
    return ("No answer: no run gave a value for %s."):format(case.goal.name)
  end
  local failed = tables.find(
    measurements,
    function(measurement) return measurement.point.failed > 0 end
  )
  if not failed then return "No answer: no run has finished." end
  local untried = tables.find(
    measurements,
    function(measurement) return not measurement.whole_runs[1] end
  )
  return untried and "No answer yet." or "No answer: every run failed."
end

local function verdict(case)
  if not case.best then return empty_headline(case) end
  if #case.contenders == 1 and not outrun(case) then return lone_headline(case) end
  return case.best.count and count_headline(case) or best_headline(case)
end

local function beside_the_curve(case, measurement)
  local speedup = measurement.point.speedup
  return ('A count of %s often means "all", so %s stands beside the curve: %s%s.'):format(
    point.text(measurement.count),
    grid.is_joint(case.plan) and measurement.name or "it",
    words.value(case.goal, measurement.median),
    speedup and (", a speedup of %.2f×"):format(speedup) or ""
  )
end

local function headline(case)
  local sentences = { limited.verdict(case) or verdict(case), limited.all_keep(case) }
  for _, measurement in ipairs(case.curve.beside) do
    sentences[#sentences + 1] = beside_the_curve(case, measurement)
  end
  tables.append(sentences, problems.of(case.curve, case.results, case.recommended))
  return table.concat(sentences, " ")
end

local function limit(case)
  local found = case.recommended and case.recommended.point.bottleneck
  if not found then return nil end
  local opening = case.best.count and ("At %s the"):format(case.recommended.name)
    or #case.curve.measurements > 1 and "Its"
    or "The"
  return ("%s limit is %s: %s."):format(opening, found.limit, found.evidence)
end

local function aside(case, why)
  if not (why and case.recommended) then return limit(case) end
  local found = case.recommended.point.bottleneck
  if found and found.because then -- with a server, where the count to use may have another limit
    return (found.side ~= why.side or why.cause ~= "none" and found.kind ~= why.cause)
        and limit(case)
      or nil
  end
  local is_common = found and causes[found.kind] and causes[found.kind].is_common
  if not (found and is_common) or (why.account[found.kind] or 0) >= 0.05 then return nil end
  local where = case.best.count and ("At %s it"):format(case.recommended.name) or "It"
  local also = why.cause == "none" and "" or " also"
  return ("%s is%s held back by %s: %s."):format(where, also, found.limit, found.evidence)
end

---@param curve benchlua.Curve
---@param choice benchlua.Choice
---@param results benchlua.Results
---@param why benchlua.Why?
---@return benchlua.Answer
function answers.of(curve, choice, results, why)
  local plan, machine = curve.plan, results.experiment.machine
  local case = tables.merge(
    choice,
    { curve = curve, results = results, plan = plan, goal = plan.objective, machine = machine }
  )
  return {
    params = curve.params,
    point = choice.recommended and choice.recommended.index,
    headline = headline(case),
    cost = choices.cost(curve, choice),
    limit = limit(case),
    aside = aside(case, why),
    caveats = json.list(caveats.of(case)),
  }
end

return answers
