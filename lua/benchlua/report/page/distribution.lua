-- The points' distributions, one above the other on a common axis.

local chart = require "benchlua.report.page.charts.chart"
local html = require "benchlua.report.page.html"
local scale = require "benchlua.report.page.charts.scale"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local distribution = {}

local MOST_POINTS = 40

---With more runs than this, a point gets a histogram in place of a dot for each.
local MOST_DOTS = 50

local BINS, TALLEST = 60, 70

---Values that span more than this factor get a logarithmic axis.
local WIDE = 25

local function dots(view, result, place)
  return tables.map(
    result.values,
    function(value, index)
      return html.fill(
        '<circle class="single" cx="$" cy="$%" r="4"><title>one run: $</title></circle>',
        chart.percent(place(value)),
        25 + index * 17 % 40,
        view.objective.show(value)
      )
    end
  )
end

local function histogram(view, result, place)
  local bins, fullest = {}, 0
  for _, value in ipairs(result.values) do
    local index = (place(value) * (BINS - 1e-3) + 5e-4) // 1 -- both ends of the axis fall inside
    local bin = bins[index] or { value, value, count = 0 }
    if value < bin[1] then bin[1] = value end
    if value > bin[2] then bin[2] = value end
    bins[index], bin.count = bin, bin.count + 1
    if bin.count > fullest then fullest = bin.count end
  end
  local bars = {}
  for index = 0, BINS - 1 do
    local bin = bins[index]
    if bin then
      local height = math.max(3, TALLEST * bin.count // fullest) -- a lone outlier stays visible
      bars[#bars + 1] = html.fill(
        '<rect x="$%" y="$%" width="1.5%" height="$%"><title>$: $</title></rect>',
        100 * index / BINS,
        TALLEST + 2 - height,
        height,
        text.count(bin.count, "run"),
        bin[1] == bin[2] and view.objective.show(bin[1]) or view:interval(bin)
      )
    end
  end
  return bars
end

local function row(view, result, place)
  local trouble = view:trouble(result)
  local name =
    { view:name(result.params), trouble and html.fill(' <small class="bad">$</small>', trouble) }
  if not result.median then
    return html.fill('<div class="row spread"><b>$</b><svg></svg></div>\n', name)
  end
  return html.fill(
    '<div class="row spread c1"><b>$</b><svg role="img" aria-label="$">$$'
      .. '<circle cx="$" cy="86%" r="4"><title>$</title></circle></svg></div>\n',
    name,
    view:tip(result),
    (#result.values > MOST_DOTS and histogram or dots)(view, result, place),
    chart.interval(result.ci, place, "86%"),
    chart.percent(place(result.median)),
    view:tip(result)
  )
end

---@param view benchlua.View
---@return benchlua.Content
function distribution.render(view)
  local ran = tables.filter(
    view.summary.points,
    function(result) return result.median or result.failed > 0 end
  )
  local shown, note = view:some(ran, MOST_POINTS)
  local span = view:span(shown)
  if not span then return false end
  local axis, kind = scale.fitting(span.low, span.high, WIDE)
  axis = kind == "" and scale.linear(span.low, span.high, 6) or axis -- zero would hide the spread
  local function place(value) return axis.at(value * span.factor) end
  local legend = {
    chart.key(true, "single c1", "runs"),
    chart.key(true, "dot c1", "median"),
    chart.key(tables.find(shown, function(it) return it.ci end), "range c1", "its 95% interval"),
  }
  return html.fill(
    '<figure class="marks$">$$$$$</figure>',
    #view.summary.points == 1 and " alone",
    chart.caption(view.objective.title, span.unit, view.better .. kind),
    chart.legend(legend),
    tables.map(shown, function(result) return row(view, result, place) end),
    chart.axis(axis, span.unit),
    note
  )
end

return distribution
