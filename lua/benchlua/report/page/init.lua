-- report.html: everything about an experiment, as one page that needs no other file.

local html = require "benchlua.report.page.html"
local tables = require "benchlua.base.tables"

local page = {}

---@param summary benchlua.Summary
---@param _ benchlua.Results
---@return string
function page.render(summary, _)
  local answers = tables.map(
    summary.answers,
    function(answer) return html.fill("<h2>$</h2><p>$</p>", answer.headline, answer.limit) end
  )
  return html.fill(
    '<!doctype html><meta charset="utf-8"><title>$</title><h1>$</h1>$\n',
    summary.name,
    summary.name,
    answers
  ).source
end

return page
