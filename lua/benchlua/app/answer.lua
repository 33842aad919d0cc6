-- A folder's summary, and what the screen shows of it. That of two revisions is a comparison.

local analysis = require "benchlua.report.summary"
local change = require "benchlua.report.summary.change"
local compare = require "benchlua.app.compare"
local comparison = require "benchlua.report.comparison"
local on_screen = require "benchlua.report.terminal.comparison"
local revisions = require "benchlua.measure.revisions"
local sequential = require "benchlua.measure.sequential"
local tables = require "benchlua.base.tables"
local terminal = require "benchlua.report.terminal"

---@param results benchlua.Results
---@return benchlua.Summary
---@return fun(style: benchlua.Style): string, string[] # and the warnings
return function(results)
  local summary = analysis.summarize(results)
  if not results.experiment.plan.revisions then
    return summary, function(style) return terminal.render(summary, results, style) end
  end
  local old, new, standing, matches = revisions.sides(results)
  local found = compare.results(old, new)
  found.fewest = sequential.fewest((1 - found.confidence) / 2)
  for _, each in ipairs(found.changes) do
    each.disturbance = nil -- both runs of a pair meet the same load
  end
  local case = { found = found, standing = standing, matches = matches }
  change.add(summary, tables.merge(case, { old = old.revision, new = new.revision }))
  local function render(style)
    local names = { old = old.revision.name, new = new.revision.name, answer = summary.change }
    local options = tables.merge(style, names)
    if not style.is_markdown then
      return on_screen.render(found, options, terminal.sheet(summary, results, style))
    end
    return comparison.markdown(found, options), terminal.warnings(summary, style)
  end
  return summary, render
end
