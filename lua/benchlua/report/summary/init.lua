-- From a results folder to its summary: a pure function, so any machine gives the same answer.

local answers = require "benchlua.report.summary.answers"
local caveats = require "benchlua.report.summary.caveats"
local choices = require "benchlua.report.summary.choice"
local curves = require "benchlua.measure.curves"
local grid = require "benchlua.model.grid"
local json = require "benchlua.base.json"
local point = require "benchlua.model.point"
local scaling = require "benchlua.measure.scaling"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local warnings = require "benchlua.report.summary.warnings"
local why = require "benchlua.diagnose.why"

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

---An explanation also stands in the entry of the line that it is about.
local function add_scaling(summary, lines, results)
  local by_line = {}
  for _, entry in ipairs(lines[1] and summary.choice or {}) do
    if entry.why then by_line[point.key(entry.why.params, summary.scale)] = entry.why end
  end
  for index, line in ipairs(lines) do
    summary.scaling[index] = scaling.of(line, scaling.choose(line, results), results.experiment)
    summary.scaling[index].why = by_line[point.key(line.params)]
  end
end

---A script that names no count axes reads each point's speedup along its own line. What the
---answer goes by moves to `overall`.
local function keep_own_speedups(summary, lines)
  for _, line in ipairs(lines) do
    for _, measurement in ipairs(line.measurements) do
      local result, overall = summary.points[measurement.index], {}
      for _, field in ipairs { "speedup", "speedup_ci", "efficiency" } do
        overall[field], result[field] = result[field], measurement.point[field]
      end
      result.overall = overall
    end
  end
end

---The summary as the screen and the page show it, where every speedup has the answer's baseline.
---@param summary benchlua.Summary
---@return benchlua.Summary
function analysis.as_shown(summary)
  local shown = tables.map(summary.points, function(result)
    local copy, overall = tables.merge(result), result.overall
    if not overall then return result end
    copy.speedup, copy.speedup_ci, copy.efficiency =
      overall.speedup, overall.speedup_ci, overall.efficiency
    return copy
  end)
  return tables.merge(summary, { points = shown })
end

---@param results benchlua.Results
---@return benchlua.Summary
function analysis.summarize(results)
  local experiment, rounds = results.experiment, count_rounds(results.runs)
  local all, measurements, lines = curves.of(results)
  local plan, kind = all[1].plan, all[1].kind
  ---@type benchlua.Summary
  local summary = {
    name = experiment.name,
    objective = experiment.plan.objective,
    scale = plan.scale,
    counts = plan.scale and grid.count_axes(plan),
    choose = plan.choose,
    notes = json.list(tables.append({ plan.note }, { results.judged })),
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
  for index, curve in ipairs(all) do
    local choice = scaling.choose(curve, results)
    local explained = why.of(curve, choice, results)
    summary.answers[index] = answers.of(curve, choice, results, explained)
    summary.choice[index] = tables.merge(choices.of(curve, choice), { why = explained })
    summary.answers[index].why = not plan.scale and explained or nil
    summary.choice[index].undecided = summary.answers[index].undecided
    summary.provisional = summary.provisional or caveats.unsure(choice, plan, results.state) ~= nil
  end
  add_scaling(summary, lines, results)
  if experiment.plan.scale and not experiment.plan.choose and plan.note then
    keep_own_speedups(summary, lines)
  end
  if kind.retell then kind.retell(summary, results) end
  return summary
end

return analysis
