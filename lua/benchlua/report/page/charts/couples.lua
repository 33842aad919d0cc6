-- Pairs of runs in their order, each as two dots that a line joins.

local chart = require "benchlua.report.page.charts.chart"
local html = require "benchlua.report.page.html"
local plots = require "benchlua.report.page.charts.plots"
local scale = require "benchlua.report.page.charts.scale"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.charts.thin"

local couples = {}

local MOST_PAIRS = 60

---@param view benchlua.View
---@param all number[][] two values each, in the order of `names`
---@param labels {title: string, names: string[], axis: string}
---@return benchlua.Content
function couples.figure(view, all, labels)
  if not all[1] then return nil end
  local numbers = tables.map(all, function(_, number) return number end)
  local x = scale.linear(0.5, #all + 0.5, math.min(#all, 8), true)
  -- The axis leaves out zero, or the two dots of a pair would lie on each other.
  local span = assert(view:span(tables.map(all, function(pair) return { values = pair } end)))
  local plot = plots.new(x, scale.linear(span.low, span.high, 5))
  local detail =
    { view.objective.title, span.unit and " in " .. span.unit or "", "; ", view.better }
  local function dot(class, number, name, value)
    local tip = ("pair %d, %s: %s"):format(number, name, view.objective.show(value))
    plot:dot(class, number, value * span.factor, tip)
  end
  for _, number in ipairs(thin.evenly(numbers, MOST_PAIRS)) do
    local first, second = table.unpack(all[number])
    plot:range("link", number, first * span.factor, second * span.factor)
    dot("c2", number, labels.names[2], second)
    dot("c1", number, labels.names[1], first)
  end
  return html.fill(
    "<div>$$</div>",
    plot:figure(labels.title, nil, detail, labels.axis),
    chart.legend {
      chart.key(true, "dot c1", labels.names[1]),
      chart.key(true, "dot c2", labels.names[2]),
    }
  )
end

return couples
