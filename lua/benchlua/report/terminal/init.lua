-- A summary on one screen: the table, what to use, why, the line to change, and the next command.

local Sheet = require "benchlua.report.terminal.sheet"
local conditions = require "benchlua.report.terminal.conditions"
local explanation = require "benchlua.report.why.terminal"
local format = require "benchlua.base.format"
local modules = require "benchlua.base.modules"
local point = require "benchlua.model.point"
local points_table = require "benchlua.report.terminal.points"
local precedence = require "benchlua.report.precedence"
local prediction = require "benchlua.report.prediction"
local steps = require "benchlua.report.terminal.steps"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local tuning = require "benchlua.report.terminal.tuning"
local versus = require "benchlua.report.terminal.versus"
local words = require "benchlua.report.words"

local terminal = {}

---@class benchlua.Style
---@field seen_live boolean? the runs' own warnings were shown as they came

---This is true of every run on most machines, and `benchlua doctor` tells it.
local IS_CLUTTER = tables.set { "governor" }

local MOST_METRICS = 4

---These come last: the answer tells of failures itself, and the others hardly move a median.
local IS_MINOR = tables.set { "failed", "first-run", "outliers" }

---@param summary benchlua.Summary
---@param style benchlua.Style
---@return string[] # the gravest first
function terminal.warnings(summary, style)
  local grave, minor = {}, {}
  for _, warning in ipairs(summary.warnings) do
    local is_known = warning.kind == "run" and style.seen_live
    if not is_known and (style.verbose or not IS_CLUTTER[warning.kind]) then
      table.insert(IS_MINOR[warning.kind] and minor or grave, warning.text)
    end
  end
  return tables.append(grave, minor)
end

---A sheet with a summary's warnings, and its next command.
---@param summary benchlua.Summary
---@param results benchlua.Results
---@param style benchlua.Style
---@return benchlua.Sheet
function terminal.sheet(summary, results, style)
  local sheet = Sheet.new(style, steps.next(summary, results, style, precedence.telling(summary)))
  sheet:warn(terminal.warnings(summary, style))
  return sheet
end

---Twice the largest count is worth a sentence only while the largest is the best, and has CPUs.
local function outlook(summary, index)
  local line = not summary.choose and not (summary.counts or {})[2] and summary.scaling[index] or {}
  local doubled = line.predictions and line.predictions[1]
  local limit = (summary.points[summary.choice[index].point] or {}).bottleneck or {}
  local is_due = doubled
    and doubled.count == 2 * (line.best or 0)
    and limit.kind ~= "oversubscribed"
  return is_due and "Predicted for " .. prediction.paragraphs({ doubled })[1]
end

---So that the author of a collector sees it work.
local function own_metrics(result, plan)
  local metrics = result and result.metrics or {}
  local shown = tables.map(tables.keys(metrics), function(name)
    local collector = name:match "^[^.]*"
    local is_own = tables.has(plan.collectors, collector) and not modules.collector(collector)
    return is_own and ("%s is %s"):format(name, format.number(metrics[name])) or nil
  end)
  if not shown[1] then return nil end
  local label = point.label(result.params, plan.axes)
  local listed = words.series(shown, MOST_METRICS)
  return ("By your collectors, %s%s."):format(listed, label and " with " .. label or "")
end

local function add_command(sheet, winner)
  local lines = table.concat(steps.command_lines(winner), "\n  ")
  sheet:add("", { "  " .. text.block(lines) .. "\n", sheet.ANSWER })
end

local function add_choice(sheet, summary, index, plan)
  local answer, winner = summary.answers[index], summary.choice[index]
  points_table.add(sheet, summary, index, plan)
  sheet:gap(sheet.ANSWER)
  sheet:state(answer.verdict or answer.headline, 3, "bold")
  sheet:list(answer.problems or {}, "problem", sheet.SAFETY)
  sheet:say(answer.cost, sheet.ANSWER)
  if (answer.cost or summary.choose) and winner.command then add_command(sheet, winner) end
end

local function add_answer(sheet, summary, index, experiment)
  local answer, winner, plan = summary.answers[index], summary.choice[index], experiment.plan
  sheet:gap()
  sheet:state(point.label(answer.params, plan.axes), 1, "bold")
  if summary.tune then
    tuning.add(sheet, answer, winner, plan)
    if summary.overall and winner.knobs[1] and winner.command then add_command(sheet, winner) end
  else
    add_choice(sheet, summary, index, plan)
  end
  local has_command = summary.tune and winner.knobs[1]
    or not summary.tune and (answer.cost or summary.choose)
  local needs = has_command and winner.needs_env and table.concat(winner.needs_env, ", ")
  sheet:say(
    needs and ("The command also needs the script's values of %s."):format(needs),
    sheet.ANSWER
  )
  sheet:list(answer.caveats, "caveat", sheet.ANSWER, "yellow")
  sheet:say(own_metrics(summary.points[winner.point], plan), sheet.CONTEXT)
  sheet:say(outlook(summary, index), sheet.EXTRA)
  if winner.why then
    sheet:gap(sheet.ANSWER)
    explanation.add(sheet, winner.why, experiment.script.cwd)
  end
  local aside = answer.aside or not winner.why and sheet.style.verbose and answer.limit
  sheet:say(aside, winner.why and sheet.CONTEXT or sheet.ANSWER)
end

---@param summary benchlua.Summary
---@param results benchlua.Results
---@param style benchlua.Style?
---@return string # for standard output
---@return string[] warnings
function terminal.render(summary, results, style)
  style = style or {}
  local sheet, experiment = terminal.sheet(summary, results, style), results.experiment
  local caption = summary.overall and conditions.caption(summary)
  sheet:state(
    ("%s: %s%s"):format(summary.name, summary.ending, caption and " " .. caption or ""),
    2
  )
  if summary.overall then conditions.add(sheet, summary, experiment) end
  for _, note in ipairs(summary.notes) do
    sheet:say(note, note == results.judged and sheet.SAFETY or sheet.CONTEXT)
  end
  local is_abridged = summary.overall and not style.verbose
  for index = 1, is_abridged and 0 or #summary.answers do
    add_answer(sheet, summary, index, experiment)
  end
  versus.add(sheet, summary.versus or {}, experiment.plan)
  if is_abridged then conditions.explain(sheet, summary, experiment) end
  return sheet:render()
end

return terminal
