-- The verdict on one curve, in sentences: what to use, what limits it, and how sure that is.

local caveats = require "benchlua.report.summary.caveats"
local choices = require "benchlua.report.summary.choice"
local doubts = require "benchlua.measure.doubts"
local forgone = require "benchlua.measure.forgone"
local format = require "benchlua.base.format"
local grid = require "benchlua.model.grid"
local json = require "benchlua.base.json"
local limited = require "benchlua.report.summary.limited"
local long_job = require "benchlua.report.summary.long_job"
local margins = require "benchlua.measure.margins"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local points = require "benchlua.measure.points"
local problems = require "benchlua.report.summary.problems"
local scaling = require "benchlua.measure.scaling"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local why = require "benchlua.report.why"
local words = require "benchlua.report.words"

local answers = {}

local loss, runner_up = margins.loss, margins.runner_up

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

local MORE =
  { fail = "more fail", unclear = "more showed no clear gain", nothing = "more gain nothing" }

local function what_more_gain(case)
  local plan, chosen = case.plan, case.recommended
  local found, next_up = forgone.by_more(case)
  if found == "outrun" then return plan.weak and "more get less done" or "more are slower" end
  if next_up then
    local is_single = math.min(next_up.point.n, chosen.point.n) == 1
    local worse = plan.weak and (is_single and "got" or "get") .. " less done"
      or (is_single and "were " or "are ") .. words.change(case.goal, true)
    return ("%s %s"):format(grid.is_joint(plan) and "more" or point.text(next_up.count), worse)
  end
  if found == "wasteful" and chosen == case.curve.measured[1] then -- else its efficiency is told
    return ("the faster ones are under %g%% efficient"):format(100 * plan.min_efficiency)
  end
  return found == "little" and "more gain only " .. format.percent(loss(case, chosen, case.best))
    or MORE[found]
end

local function cost(case)
  if scaling.is_weighed(case.plan) then
    local efficiency = objective.is_speed(case.goal) and case.recommended.point.efficiency
    return efficiency and (", at %s efficiency"):format(words.share(efficiency)) or ""
  end
  local ratio = forgone.cpu_time(case)
  return ratio and (", for %.2f× the CPU time"):format(ratio) or ""
end

---Where the winner has the smallest count, what it beat is another way to use that count.
local function lead_among_equals(case)
  local chosen = case.recommended
  local equals = tables.filter(case.contenders, function(it) return it.count == chosen.count end)
  local second = runner_up(case, equals)
  return second and advantage(case.goal, chosen, second, "the next best, " .. second.name)
end

---Whether nothing tells how much runs differ, or the winner has only one.
local function rests_on_one_run(case) return not case.curve.noise or case.recommended.point.n == 1 end

---"Use 4 threads", or less if that is more than the runs show.
local function pick(case)
  local chosen = case.recommended
  if case.rival then
    local has_intervals = chosen.point.ci and case.rival.point.ci
    return ("%s to tell %s from %s. For now the first is preferred"):format(
      has_intervals and "It is too close" or "There are too few runs",
      chosen.name,
      case.rival.name
    )
  end
  local words_before = chosen.count and "Use " or "The best is "
  return words_before
    .. chosen.name
    .. (rests_on_one_run(case) and ", if a single run can be trusted" or "")
end

---Both medians, and only a ratio that noise cannot have made.
local function undecided_headline(case)
  local function result(of)
    return ("%s over %s"):format(words.value(case.goal, of.median), text.count(of.point.n, "run"))
  end
  local chosen, baseline = case.recommended, case.curve.measured[1]
  local gains = chosen.count and margins.is_clearly_worse(case.curve, baseline, chosen)
  local gain = gains and advantage(case.goal, chosen, baseline, words.again(baseline, case.plan))
  return ("%s, with %s against %s%s."):format(
    pick(case),
    result(case.recommended),
    result(case.rival),
    gain and ": " .. gain or ""
  )
end

local function count_headline(case)
  local chosen, baseline, clauses = case.recommended, case.curve.measured[1], {}
  if chosen == baseline then
    clauses[1] = lead_among_equals(case)
  elseif loss(case, chosen, baseline) >= 0 then -- the baseline has been ruled out
    clauses[1] = "it is the best whose runs went well"
  else
    clauses[1] = advantage(case.goal, chosen, baseline, words.again(baseline, case.plan))
      .. cost(case)
  end
  clauses[#clauses + 1] = what_more_gain(case)
  return ("%s: %s."):format(pick(case), table.concat(clauses, ", and "))
end

local function best_headline(case)
  local second = runner_up(case)
  return ("%s: %s."):format(pick(case), advantage(case.goal, case.best, second, second.name))
end

local function lone_headline(case)
  local result = case.best.point
  local median = ("he median %s is %s, over %s."):format(
    words.objective(case.goal),
    words.value(case.goal, result.median),
    text.count(result.n, "run")
  )
  if #case.curve.measurements == 1 then return "T" .. median end
  local function has_lost(it) return it ~= case.best and it.median and not it.conduct:is_sound() end
  local how = tables.find(case.curve.measurements, has_lost)
      and (case.best.conduct:is_sound() and "went well in every run" or "succeeded in most of its runs")
    or case.curve.beside[1] and "is on the curve"
    or "gave a result"
  return ("Only %s %s: t%s"):format(case.best.name, how, median)
end

local function empty_headline(case)
  local measurements = case.curve.measurements
  if
    not tables.find(measurements, function(it) return not it.point.ruled_out end)
    and measurements[1]
  then
    return "No answer."
  end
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
  if #case.contenders == 1 and not forgone.outrun(case) then return lone_headline(case) end
  if case.rival then return undecided_headline(case) end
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

local function whole_verdict(case)
  local ruled_out = limited.verdict(case, case.recommended and pick(case))
  local sentences = ruled_out and { ruled_out } or { verdict(case), limited.all_keep(case) }
  sentences[#sentences + 1] = case.recommended
    and long_job.projection(case.recommended.point, case.plan)
  for _, measurement in ipairs(case.curve.beside) do
    sentences[#sentences + 1] = beside_the_curve(case, measurement)
  end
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

local function aside(case, explained)
  local found = case.recommended and case.recommended.point.bottleneck
  if found and found.kind == "unknown" and case.curve.measurements[2] then return nil end
  if not (explained and found) then return limit(case) end
  if not why.leaves_out(found, explained) then return nil end
  if found.because then return limit(case) end
  local where = case.best.count and ("At %s it"):format(case.recommended.name) or "It"
  local also = explained.cause == "none" and "" or " also"
  return ("%s is%s held back by %s: %s."):format(where, also, found.limit, found.evidence)
end

---@param choice benchlua.Choice
---@param results benchlua.Results
---@param explained benchlua.Why?
---@return benchlua.Answer
function answers.of(choice, results, explained)
  local case = tables.merge(choice, { rival = doubts.rival(choice) })
  local second = choice.recommended and not choice.plan.scale and runner_up(choice)
  local lead, lead_ci
  if second then
    lead, lead_ci = points.speedup(choice.goal, choice.recommended.point, second.point)
  end
  local told, troubles = whole_verdict(case), problems.of(case, results)
  return {
    params = choice.curve.params,
    next_best = second and second.index or nil,
    lead = lead,
    lead_ci = lead_ci,
    undecided = case.rival and true or nil,
    point = choice.recommended and choice.recommended.index,
    gaining = doubts.is_gaining(choice) or nil,
    headline = table.concat(tables.chain({ told }, troubles), " "),
    verdict = told,
    problems = json.list(troubles),
    cost = choices.cost(choice),
    limit = limit(case),
    aside = aside(case, explained),
    caveats = json.list(caveats.of(choice, results.experiment.machine)),
  }
end

return answers
