-- The objective and the speedup along a numeric axis, with a curve for each value of the others.

local chart = require "benchlua.report.page.charts.chart"
local html = require "benchlua.report.page.html"
local new_notes = require("benchlua.report.page.charts.notes").new
local plots = require "benchlua.report.page.charts.plots"
local point = require "benchlua.model.point"
local scale = require "benchlua.report.page.charts.scale"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local thin = require "benchlua.report.page.charts.thin"

local scaling = {}

local MOST_POINTS, MOST_DOTS, MOST_DOTS_A_POINT = 64, 1200, 30

---Values that span more than this factor get a logarithmic axis.
local WIDE = 25

---With more points than this, the marks are smaller.
local DENSE = 32

---The axis to draw along: the scale axis, or else the first with several numbers.
---@param view benchlua.View
---@return string?
function scaling.axis(view)
  local measured = view:measured()
  local axis = tables.find(view.axes, function(candidate)
    local values, numeric = view:values(measured, candidate.name)
    return numeric and #values > 1
  end)
  return axis and axis.name
end

---The points with a place on the axis, and a value or a failure to show there.
local function drawable(view, axis)
  return tables.filter(
    view.summary.points,
    function(result)
      return type(result.params[axis]) == "number" and (result.median or result.failed > 0)
    end
  )
end

local function curves_along(view, axis, notes)
  local groups, laws = view:groups(drawable(view, axis), axis), {}
  for _, law in ipairs(axis == view.summary.scale and view.summary.scaling or {}) do
    laws[point.key(law.params)] = law
  end
  local curves = thin.evenly(groups, chart.COLOURS)
  if #curves < #groups then notes:add("%d of %d curves are drawn", #curves, #groups) end
  local thinned = false
  for index, curve in ipairs(curves) do
    table.sort(curve.points, function(a, b) return a.params[axis] < b.params[axis] end)
    thinned = thinned or #curve.points > MOST_POINTS
    local law = laws[curve.key] or {}
    curve.baseline = tables.find(
      curve.points,
      function(result) return result.params[axis] == law.baseline end
    )
    curve.beside, curve.explained = tables.set(law.beside or {}), law.why
    curve.class, curve.usl, curve.points =
      "c" .. index, law.usl, view:some(curve.points, MOST_POINTS)
  end
  if thinned then notes:add("A curve shows up to %d of its points", MOST_POINTS) end
  return curves
end

local function fitted(view, usl, count)
  local throughput = usl.lambda
    * count
    / (1 + usl.sigma * (count - 1) + usl.kappa * count * (count - 1))
  return view.summary.objective.direction == "maximize" and throughput or 1 / throughput
end

local function mark_machine(plot, machine)
  local cpus = #machine.cpus
  plot:cores(machine)
  if cpus > (machine.cores or cpus) then plot:rule(cpus, text.count(cpus, "CPU"), true) end
end

---`read` gives a point's value, its interval, and its tooltip. The line breaks where there is none.
local function draw_curve(plot, sweep, curve, read)
  local view, piece = sweep.view, {}
  for _, result in ipairs(curve.points) do
    local x = result.params[sweep.axis]
    local value = not curve.beside[x] and read(result)
    if value then
      piece[#piece + 1] = { x, value }
    else
      plot:line(curve.class, piece)
      piece = {}
    end
  end
  plot:line(curve.class, piece)
  for _, result in ipairs(curve.points) do
    local x, value, interval, tip = result.params[sweep.axis], read(result)
    if interval then plot:range(curve.class, x, interval[1], interval[2]) end
    if value then
      plot:dot(curve.class .. (view.chosen[result] and " chosen" or ""), x, value, tip)
    end
    if view:trouble(result) then plot:cross(x, value, view:tip(result)) end
  end
end

local function objective_figure(sweep)
  local view, span = sweep.view, sweep.view:span(sweep.points)
  if not span then return false end
  local factor, y, kind = span.factor, scale.fitting(span.low, span.high, WIDE)
  local plot = plots.new(sweep.x, y)
  if sweep.counts then mark_machine(plot, view.results.experiment.machine) end
  for _, curve in ipairs(sweep.curves) do
    if curve.usl then
      local function law(count) return factor * fitted(view, curve.usl, count) end
      plot:trace("fit " .. curve.class, law, table.unpack(curve.usl.counts))
    end
    for _, result in ipairs(curve.points) do
      for _, value in ipairs(thin.evenly(stats.sorted(result.values), sweep.dots)) do
        local tip = "one run: " .. view.objective.show(value)
        plot:dot("single " .. curve.class, result.params[sweep.axis], value * factor, tip)
      end
    end
    draw_curve(plot, sweep, curve, function(result)
      if not result.median then return nil end
      local interval = result.ci and { result.ci[1] * factor, result.ci[2] * factor }
      return result.median * factor, interval, view:tip(result)
    end)
  end
  return plot:figure(view.objective.title, span.unit, view.better .. kind, view.title(sweep.axis))
end

local function speedup_figure(sweep)
  local view = sweep.view
  local low, high =
    scale.extent(tables.map(sweep.points, function(it) return it.speedup_ci or { it.speedup } end))
  -- Speedups compare counts. Along another axis they would only say 1.
  if not low or view.summary.scale and not sweep.counts then return false end
  local top = math.max(high * 1.1, sweep.counts and 2 or 0) -- with room for the ideal
  local y, kind = scale.fitting(low, top, WIDE)
  local plot = plots.new(sweep.x, y)
  if sweep.counts then
    mark_machine(plot, view.results.experiment.machine)
    local function ideal(count) return count / sweep.smallest end
    plot:trace("ideal", ideal, sweep.smallest, sweep.x.high)
  end
  local power = view.summary.objective.direction == "maximize" and 1 or -1
  for _, curve in ipairs(sweep.curves) do
    if curve.usl and curve.baseline then
      local function law(count)
        return (fitted(view, curve.usl, count) / curve.baseline.median) ^ power
      end
      plot:trace("fit " .. curve.class, law, table.unpack(curve.usl.counts))
    end
    draw_curve(plot, sweep, curve, function(result)
      local speedup, interval = result.speedup, view.speedup_ci(result)
      if not speedup then return nil end
      local tip = ("%s: %s×"):format(view:name(result.params), view.ratio(speedup))
      local range = view:interval(interval, view.ratio)
      return speedup, interval, range and ("%s (95%% interval %s)"):format(tip, range) or tip
    end)
  end
  return plot:figure("Speedup", "×", "against " .. view:against() .. kind, view.title(sweep.axis))
end

local function legend(sweep)
  local function any(list, field)
    return tables.find(list, function(item) return item[field] end)
  end
  local function has_trouble(result) return sweep.view:trouble(result) end
  return chart.legend(chart.keys(sweep.curves), {
    chart.key(true, "single", "one run"),
    chart.key(any(sweep.points, "ci"), "range", "95% interval"),
    chart.key(next(sweep.view.chosen), "ring", "recommended"),
    chart.key(tables.find(sweep.points, has_trouble), "cross", "runs failed"),
    chart.key(any(sweep.curves, "usl"), "fit", "fitted law"),
    chart.key(sweep.counts and sweep.smallest, "ideal", "ideal"),
  })
end

---@param view benchlua.View
---@param axis string
---@return benchlua.Content
function scaling.render(view, axis)
  local notes, points = new_notes(), {}
  local curves = curves_along(view, axis, notes)
  for _, curve in ipairs(curves) do
    tables.append(points, curve.points)
  end
  local sweep = {
    view = view,
    axis = axis,
    curves = curves,
    points = points,
    counts = axis == view.summary.scale,
    x = scale.swept((view:values(drawable(view, axis), axis))),
    smallest = tables.find(
      (view:values(view:measured(), axis)),
      function(count) return count > 0 end
    ),
    dots = math.min(MOST_DOTS_A_POINT, MOST_DOTS // #points),
  }
  if tables.find(points, function(result) return #result.values > sweep.dots end) then
    notes:add("Up to %d runs of a point are drawn, its extremes among them", sweep.dots)
  end
  local lawful = tables.filter(curves, function(curve) return curve.usl end)
  if tables.find(lawful, function(curve) return curve.explained end) then
    notes:add "The law describes only the curve’s shape. The causes are at the top of the page"
  end
  local figures = { objective_figure(sweep), speedup_figure(sweep) }
  return {
    legend(sweep),
    html.fill('<div class="pair$">$</div>', #points > DENSE and " dense", figures),
    chart.remarks(lawful, "The fitted laws", function(curve) return { curve.usl.words } end),
    notes:markup(),
  }
end

return scaling
