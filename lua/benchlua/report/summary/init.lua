-- From a results folder to its summary: a pure function, so any machine gives the same answer.

local answers = require "benchlua.report.summary.answers"
local choices = require "benchlua.report.summary.choice"
local curves = require "benchlua.measure.curves"
local doubts = require "benchlua.measure.doubts"
local grid = require "benchlua.model.grid"
local json = require "benchlua.base.json"
local long_job = require "benchlua.report.summary.long_job"
local overall = require "benchlua.report.summary.overall"
local point = require "benchlua.model.point"
local prediction = require "benchlua.report.prediction"
local scaling = require "benchlua.measure.scaling"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local tuning = require "benchlua.report.summary.tuning"
local versus = require "benchlua.report.summary.versus"
local warnings = require "benchlua.report.summary.warnings"
local watch = require "benchlua.report.why.watch"
local why = require "benchlua.report.why"
local words = require "benchlua.report.words"

local analysis = {}

---What follows "10 rounds", by what ended them.
local ENDINGS = {
  runs = function() return "" end,
  max_runs = function() return ", the most allowed" end,
  precision = function(plan, state)
    local whose = state.adaptive and grid.choice_axes(plan)[1] and "the winner's" or "every"
    return (", until %s interval was within ±%g%%"):format(whose, 100 * plan.precision)
  end,
  budget = function(plan, state)
    if state.capped then return ", until the allocation had no time for more" end
    return (", until the budget of %g s had no room for more"):format(plan.budget)
  end,
}

local function count_rounds(runs)
  local seen, rounds = {}, 0
  for _, run in ipairs(runs) do
    if status.is_done(run) and not seen[run.round] then
      seen[run.round], rounds = true, rounds + 1
    end
  end
  return rounds
end

local function ending(results, rounds)
  local reason, search = ENDINGS[results.state.ended], results.state.search
  local cut_short = search and tables.find(search, function(record) return not record.finalists end)
  return ("%s%s%s."):format(
    text.count(rounds, "round"),
    reason and reason(results.experiment.plan, results.state)
      or " so far: the experiment is unfinished",
    reason and cut_short and ", which cut the search short" or ""
  )
end

local REASONS =
  { followed = "as the number of working threads follows it", named = "by those names" }

local function counts_note(plan)
  local sentences = "The count is taken to be %s, %s. To change that, set `scale` (--scale)."
  return plan.note and sentences:format(table.concat(plan.counts, " × "), REASONS[plan.note])
end

---An explanation also stands in the entry of the line that it is about.
local function add_scaling(summary, lines, results)
  local by_line = {}
  for _, entry in ipairs(lines[1] and summary.choice or {}) do
    if entry.why then by_line[point.key(entry.why.params, summary.scale)] = entry.why end
  end
  local predictions = lines[1] and prediction.usual(summary, results)
  for index, line in ipairs(lines) do
    local entry, cpus = scaling.of(scaling.choose(line, results)), #results.experiment.machine.cpus
    if entry.usl then entry.usl.words = words.law(entry.usl, summary.scale, cpus) end
    entry.predictions = predictions[point.key(line.params)]
    summary.scaling[index], entry.why = entry, by_line[point.key(line.params)]
  end
end

---Only runs that were sampled for it are worth an explanation here.
local function add_tuning(summary, all, results)
  local plan = results.experiment.plan
  local is_sampled = (results.extra or {})[1] or plan.samples_windows
  for index, curve in ipairs(all) do
    local explained = why.of(curve, scaling.choose(curve, results), results)
    summary.answers[index], summary.choice[index] = tuning.of(curve, results)
    summary.answers[index].why = is_sampled and explained or nil
    summary.choice[index].why = summary.answers[index].why
  end
  summary.tune, summary.combinations = plan.tune, grid.combinations(plan)
  summary.ending, summary.provisional = tuning.ending(summary.choice, results), not summary.ended
  return summary
end

---@param results benchlua.Results
---@return benchlua.Summary
function analysis.summarize(results)
  local experiment, rounds = results.experiment, count_rounds(results.runs)
  local all, measurements, lines = curves.of(results)
  local plan, diagnosis = all[1].plan, nil
  ---@type benchlua.Summary
  local summary = {
    name = experiment.name,
    objective = experiment.plan.objective,
    scale = plan.scale,
    counts = plan.scale and grid.count_axes(plan),
    choose = plan.choose,
    notes = json.list(
      tables.chain({ long_job.note(results) }, { counts_note(plan) }, { results.judged })
    ),
    rounds = rounds,
    ended = results.state.ended,
    ending = ending(results, rounds),
    provisional = not tables.find(
      measurements,
      function(measurement) return measurement.median end
    ),
    points = json.list(
      tables.map(measurements, function(measurement) return measurement.point end)
    ),
    scaling = json.list {},
    choice = json.list {},
    answers = json.list {},
    warnings = warnings.of(results, measurements),
  }
  summary.overall = not plan.revisions and overall.of(all, results) or nil
  if plan.tune then return add_tuning(summary, all, results) end
  for index, curve in ipairs(all) do
    local choice = scaling.choose(curve, results)
    local explained
    explained, diagnosis = why.of(curve, choice, results)
    summary.answers[index] = answers.of(choice, results, explained)
    summary.choice[index] = tables.merge(choices.of(choice, results), { why = explained })
    summary.answers[index].why = not plan.scale and explained or nil
    summary.choice[index].undecided = summary.answers[index].undecided
    summary.provisional = summary.provisional or doubts.unsure(choice) ~= nil
  end
  add_scaling(summary, lines, results)
  summary.versus = not plan.revisions and versus.of(measurements, plan) or nil
  if experiment.watched then watch.retell(summary, results, diagnosis) end
  return summary
end

return analysis
