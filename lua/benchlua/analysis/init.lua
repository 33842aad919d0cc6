-- From a results folder to its summary: a pure function, so any machine gives the same answer.

local answers = require "benchlua.analysis.answers"
local json = require "benchlua.base.json"
local points = require "benchlua.analysis.points"
local scaling = require "benchlua.analysis.scaling"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local warnings = require "benchlua.analysis.warnings"
local why = require "benchlua.analysis.why"

local analysis = {}

---What follows "10 rounds", by what ended them.
local ENDINGS = {
  runs = function() return "" end,
  max_runs = function() return ", the most allowed" end,
  precision = function(plan)
    return (", until every interval was within ±%g%%"):format(100 * plan.precision)
  end,
  budget = function(plan) return (", until the budget of %g s was spent"):format(plan.budget) end,
}

local function count_rounds(runs)
  local seen, rounds = {}, 0
  for _, run in ipairs(runs) do
    if run.status ~= "interrupted" and not seen[run.round] then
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
    reason and reason(results.experiment.plan) or " so far: the experiment is unfinished",
    reason and cut_short and ", which cut the search short" or ""
  )
end

---@param results benchlua.Results
---@return benchlua.Summary
function analysis.summarize(results)
  local experiment, rounds = results.experiment, count_rounds(results.runs)
  local curves, samples, scale = points.curves(results)
  ---@type benchlua.Summary
  local summary = {
    name = experiment.name,
    objective = experiment.plan.objective,
    scale = scale,
    rounds = rounds,
    ended = results.state.ended,
    ending = ending(results, rounds),
    provisional = not tables.find(samples, function(sample) return sample.median end),
    points = json.list(tables.map(samples, function(sample) return sample.point end)),
    scaling = json.list {},
    answers = json.list {},
    warnings = warnings.of(results, samples),
  }
  for index, curve in ipairs(curves) do
    local choice = scaling.choose(curve, results)
    summary.scaling[index] = scale and scaling.of(curve, choice, experiment)
    local explained = why.of(curve, choice, results)
    summary.answers[index] = answers.of(curve, choice, results, explained)
    local holder = summary.scaling[index] or summary.answers[index]
    holder.why = explained
    summary.provisional = summary.provisional or answers.unsure(choice) ~= nil
  end
  return summary
end

return analysis
