-- The counts beyond those that were measured: the prediction, and its band.

local chart = require "benchlua.report.page.charts.chart"
local format = require "benchlua.base.format"
local html = require "benchlua.report.page.html"
local lines = require "benchlua.measure.predict.lines"
local naming = require "benchlua.model.naming"
local plots = require "benchlua.report.page.charts.plots"
local point = require "benchlua.model.point"
local predictions = require "benchlua.report.prediction"
local scale = require "benchlua.report.page.charts.scale"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.charts.thin"

local prediction = {}

local MOST_POINTS = 32

---Values that span more than this factor get a logarithmic axis, or the band would be a sliver.
local WIDE = 10

local TITLES = { wall = "Wall time", projected = "Time of the whole job" }

---The lines that have a prediction and a recommended point.
local function curves_of(view)
  local summary, by_line = view.summary, {}
  for _, entry in ipairs(summary.scaling) do
    by_line[point.key(entry.params)] = entry.predictions
  end
  if not next(by_line) then return {} end
  return tables.map(lines.of_summary(summary, view.plan, summary.scale), function(line)
    local ahead = by_line[point.key(line.params)]
    local chosen = tables.find(line.timings, function(timing) return view.chosen[timing.point] end)
    local measured = thin.evenly(line.timings, MOST_POINTS)
    local label = view:label(line.params)
    return ahead and chosen and { measured = measured, ahead = ahead, label = label } or nil
  end)
end

local function draw(plot, curve, class, unit, factor, axis)
  local function place(at) return { at.count, at.value * factor } end
  local start = place(curve.measured[#curve.measured])
  local outline = { start }
  for _, found in ipairs(curve.ahead) do
    table.insert(outline, 1, { found.count, found.band[1] * factor })
    table.insert(outline, { found.count, found.band[2] * factor })
  end
  plot:line("band " .. class, outline)
  plot:line(class, tables.map(curve.measured, place))
  plot:line("ahead " .. class, tables.append({ start }, tables.map(curve.ahead, place)))
  for _, timing in ipairs(curve.measured) do
    local value = timing.value * factor
    local tip = ("%s: %s %s"):format(
      naming.count(axis, timing.count),
      format.number(value),
      unit or ""
    )
    plot:dot(class, timing.count, value, tip)
  end
  for _, found in ipairs(curve.ahead) do
    plot:dot("predicted " .. class, found.count, found.value * factor, found.text)
  end
end

local function figure(view, curves)
  local counts, spans, goal = {}, {}, assert(lines.goal(view.summary))
  for _, curve in ipairs(curves) do
    for _, at in ipairs(tables.chain(curve.measured, curve.ahead)) do
      counts[at.count], spans[#spans + 1] = true, at.band or { at.value }
    end
  end
  counts = tables.keys(counts)
  table.sort(counts)
  local low, high = scale.extent(spans)
  local unit, factor = predictions.unit(goal, curves[1].ahead[1].value)
  local y, kind = scale.fitting(low * factor, high * factor, WIDE)
  local plot, axis = plots.new(scale.swept(counts), y), view.summary.scale
  for colour, curve in ipairs(curves) do
    draw(plot, curve, "c" .. colour, unit, factor, axis)
  end
  local better = goal.direction == "maximize" and "higher is better" or "lower is better"
  return plot:figure(TITLES[goal.name] or goal.name, unit, better .. kind, view.title(axis))
end

local function paragraphs(curve) return predictions.paragraphs(curve.ahead) end

---@param view benchlua.View
---@return benchlua.Content
function prediction.render(view)
  local all = curves_of(view)
  if not all[1] then return false end
  local curves = thin.evenly(all, chart.COLOURS)
  local colour = curves[2] and "" or " c1"
  return {
    html.note "The larger counts were not run. They are estimated from those that were.",
    chart.legend(chart.keys(curves, "measured"), {
      chart.key(true, "predicted" .. colour, "predicted"),
      chart.key(true, "band" .. colour, "holds the true value four times in five"),
    }),
    figure(view, curves),
    chart.remarks(curves, "The predictions in words", paragraphs),
    html.thinned(#curves, #all, "curves"),
    html.fill('<p class="note">$</p>', html.prose "`benchlua predict` estimates other counts."),
  }
end

return prediction
