-- Each limited metric against the objective, as latency against throughput, with its limit marked.

local chart = require "benchlua.report.page.charts.chart"
local constraints = require "benchlua.model.constraints"
local html = require "benchlua.report.page.html"
local plots = require "benchlua.report.page.charts.plots"
local scale = require "benchlua.report.page.charts.scale"
local tables = require "benchlua.base.tables"
local units = require "benchlua.base.units"

local limits = {}

local MOST_CHARTS, MOST_DOTS, LONGEST_NAME = 4, 240, 60

---Values that span more than these factors get a logarithmic axis. Latency under overload would
---otherwise press all that is near the limit into a line.
local WIDE_OBJECTIVE, WIDE_METRIC = 1000, 10

---The scale for some values of a metric, its unit, and what to multiply the values by.
local function axis_for(name, values, wide)
  local low, high = math.min(table.unpack(values)), math.max(table.unpack(values))
  local kind, size = constraints.unit(name)
  local unit, factor = nil, 1
  if kind then
    unit, factor = units.suiting(kind, math.sqrt(math.abs(low * high)) * size)
  end
  factor = factor * size
  return scale.fitting(low * factor, high * factor, wide, true), unit, factor
end

---Lines follow the axis of numbers that has the most values, which is usually the offered load.
local function series_of(view, points)
  local along, most = nil, 1
  for _, axis in ipairs(view.summary.tune and {} or view.axes) do
    local values, numeric = view:values(points, axis.name)
    if numeric and #values > most then
      along, most = axis.name, #values
    end
  end
  local groups = along and view:groups(points, along)
  if not groups or #groups > chart.COLOURS then return { { label = "", points = points } } end
  for _, group in ipairs(groups) do
    table.sort(group.points, function(a, b) return a.params[along] < b.params[along] end)
  end
  return groups, along
end

local function tip(view, result, reading)
  return ("%s: %s %s, %s %s%s"):format(
    view:name(result.params),
    html.shorten(view.objective.title, LONGEST_NAME),
    view.objective.show(result.median),
    html.shorten(reading.name, LONGEST_NAME),
    constraints.show(reading.name, reading.median),
    result.within_limits and "" or "; it breaks a limit"
  )
end

local function figure(view, index, constraint, groups, along)
  local function has_value(result) return result.limits[index].median end
  local xs, ys = {}, { constraint.limit }
  for _, group in ipairs(groups) do
    for _, result in ipairs(tables.filter(group.points, has_value)) do
      xs[#xs + 1] = result.median
      tables.append(ys, result.limits[index].ci or { result.limits[index].median })
    end
  end
  local name = html.shorten(constraint.name, LONGEST_NAME)
  if not xs[1] then return html.note("No run gave a value for %s.", name) end
  local x, x_unit, x_factor = axis_for(view.summary.objective.name, xs, WIDE_OBJECTIVE)
  local y, y_unit, y_factor = axis_for(constraint.name, ys, WIDE_METRIC)
  local plot = plots.new(x, y)
  local label = "limit: " .. constraints.show(constraint.name, constraint.limit)
  plot:limit(constraint.limit * y_factor, constraint.direction == "at_most", label)
  for colour, group in ipairs(groups) do
    local shown, class = tables.filter(group.points, has_value), "c" .. colour
    local places = tables.map(
      shown,
      function(result) return { result.median * x_factor, result.limits[index].median * y_factor } end
    )
    plot:line(class, along and places or {})
    for place, result in ipairs(shown) do
      local reading, left = result.limits[index], places[place][1]
      if reading.ci then
        plot:range(class, left, reading.ci[1] * y_factor, reading.ci[2] * y_factor)
      end
      local mark = view.chosen[result] and " chosen" or result.within_limits and "" or " outside"
      plot:dot(class .. mark, left, places[place][2], tip(view, result, reading))
    end
  end
  local title = html.shorten(view.objective.title, LONGEST_NAME)
  local detail = along and "lines follow " .. view.title(html.shorten(along, LONGEST_NAME))
    or "medians"
  return plot:figure(
    name,
    y_unit,
    detail,
    ("%s%s; %s"):format(title, x_unit and " (" .. x_unit .. ")" or "", view.better)
  )
end

---@param view benchlua.View
---@return benchlua.Content
function limits.render(view)
  local all = constraints.of(view.results.experiment.plan)
  local points, note = view:some(all[1] and view:measured() or {}, MOST_DOTS)
  if not points[1] then return false end
  local groups, along = series_of(view, points)
  local legend = chart.legend(chart.keys(groups, "a point"), {
    chart.key(next(view.chosen), "ring", "recommended"),
    chart.key(true, "beyond", "beyond the limit"),
  })
  local figures = tables.map(tables.first(all, MOST_CHARTS), function(constraint, index)
    local is_objective = constraint.name == view.summary.objective.name
    return not is_objective and figure(view, index, constraint, groups, along) or nil
  end)
  return figures[1] ~= nil
    and {
      legend,
      html.fill('<div class="limits $">$</div>', figures[2] and "pair", figures),
      note,
    }
end

return limits
