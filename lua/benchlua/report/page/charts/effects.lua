-- Ratios or differences with their intervals, one above the other, beside a rule for no change.

local chart = require "benchlua.report.page.charts.chart"
local html = require "benchlua.report.page.html"
local scale = require "benchlua.report.page.charts.scale"
local tables = require "benchlua.base.tables"

local effects = {}

---@class benchlua.EffectRow
---@field name benchlua.Content
---@field value number?
---@field ci benchlua.Interval?
---@field words string? in place of a value

---@class benchlua.EffectStyle
---@field origin number 1 for ratios, and 0 for differences
---@field show fun(value: number): string
---@field caption benchlua.Markup
---@field keys string[] for the dots and for their intervals

local function row_of(view, row, axis, style)
  if not row.value then
    return html.fill(
      '<div class="row effect"><b>$</b><small>$</small></div>\n',
      row.name,
      row.words
    )
  end
  local function left(value) return chart.percent(axis.at(value)) end
  local shown = style.show(row.value) .. (style.origin == 1 and "×" or "")
  local told = row.ci and ("%s (%s)"):format(shown, view:interval(row.ci, style.show)) or shown
  return html.fill(
    '<div class="row effect c1"><b>$</b><svg role="img" aria-label="$">'
      .. '<line class="rule" x1="$" x2="$" y1="50%" y2="100%"/>$<circle cx="$" cy="75%" r="4"/>'
      .. '<text class="$" x="$" y="12">$</text></svg></div>\n',
    row.name,
    told,
    left(style.origin),
    left(style.origin),
    chart.interval(row.ci, axis.at, "75%"),
    left(row.value),
    axis.at(row.value) > 0.5 and "end" or "start",
    left(row.value),
    told
  )
end

---@param view benchlua.View
---@param rows benchlua.EffectRow[]
---@param style benchlua.EffectStyle
---@return benchlua.Content
function effects.figure(view, rows, style)
  if not rows[1] then return false end
  local ends = tables.map(rows, function(row) return row.ci or { row.value } end)
  local low, high = scale.extent(tables.append(ends, { { style.origin } }))
  local axis = scale.linear(low or style.origin, high or style.origin, 5)
  return html.fill('<figure class="effects">$</figure>', {
    style.caption,
    chart.legend {
      chart.key(true, "dot c1", style.keys[1]),
      chart.key(style.keys[2], "range c1", style.keys[2]),
      chart.key(true, "rule", "no change"),
    },
    tables.map(rows, function(row) return row_of(view, row, axis, style) end),
    chart.axis(axis, style.origin == 1 and "×" or nil),
  })
end

return effects
