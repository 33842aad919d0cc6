-- The objective at each point, as one heat map: with a row for each condition and a column for each
-- choice, or else with the first axis across and the others down.

local chart = require "benchlua.report.page.charts.chart"
local grid = require "benchlua.model.grid"
local heat = require "benchlua.report.page.charts.heat"
local html = require "benchlua.report.page.html"
local point = require "benchlua.model.point"
local precedence = require "benchlua.report.precedence"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.charts.thin"
local words = require "benchlua.report.words"

local overview = {}

local MOST_COLUMNS, MOST_ROWS = 32, 40

local function has_median(result) return result.median end

local function axes_across(view)
  local names, all = grid.choice_axes(view.plan), view.summary.points
  if view.summary.overall and names[1] then
    return tables.filter(view.axes, function(axis) return tables.has(names, axis.name) end)
  end
  return { (tables.find(view.axes, function(axis) return #view:values(all, axis.name) > 1 end)) }
end

---A column goes by its values alone. That of the best choice under all conditions gets a star.
local function columns_of(view, across)
  local overall = view.summary.points[((view.summary.overall or {}).points or {})[1]]
  local all = view:groups_by(view.summary.points, across)
  for _, column in ipairs(all) do
    local function value(axis) return view:value(column.params[axis.name], axis) end
    column.is_best = tables.has(column.points, overall)
    column.label = (column.is_best and "★ " or "")
      .. table.concat(tables.map(across, value), ", ")
  end
  return thin.keeping(all, MOST_COLUMNS, function(column) return column.is_best end), #all
end

local function add_bottlenecks(summary, rows)
  local kinds = {}
  for _, winner in ipairs(summary.choice) do
    kinds[point.key(winner.conditions)] = words.bottleneck(winner, summary)
  end
  for _, row in ipairs(rows) do
    row.label = html.fill("$<small>bottleneck $</small>", row.label, kinds[row.key] or "unknown")
  end
end

---@param view benchlua.View
---@return benchlua.Content
function overview.render(view)
  local across, measured = axes_across(view), view:measured()
  local down = tables.filter(view.axes, function(axis) return not tables.has(across, axis) end)
  local all_rows = view:groups_by(view.summary.points, down)
  if not (across[1] and measured[1] and all_rows[2]) then return false end
  local rows, columns, count = thin.evenly(all_rows, MOST_ROWS), columns_of(view, across)
  -- Conditions may differ by any factor, which would hide what the choice does under each.
  local is_by_row = view.summary.overall ~= nil
  local merit_among = tables.memo(
    function(points) return heat.merit(view, tables.filter(points, has_median)) end
  )
  if is_by_row and precedence.bottlenecks_differ(view.summary) then
    add_bottlenecks(view.summary, rows)
  end
  local function paint(result, row)
    local merit = merit_among(is_by_row and row.points or measured)
    return view.chosen[result] and "chosen",
      merit(result.median),
      view.objective.show(result.median)
  end
  local names = tables.map(across, function(axis) return view.title(axis.name) end)
  local function has_trouble(result) return view:trouble(result) end
  return html.fill("<figure>$</figure>", {
    chart.caption(
      view.objective.title .. " at each point",
      nil,
      { "a stronger colour is better", is_by_row and " within a row" }
    ),
    chart.legend {
      chart.key(
        next(view.chosen),
        "winner",
        is_by_row and "recommended for its row" or "recommended"
      ),
      chart.key(
        tables.find(columns, function(it) return it.is_best end),
        "star",
        "the best for all rows"
      ),
      chart.key(tables.find(measured, has_trouble), "cross", "runs failed"),
    },
    heat.table(view, {
      corner = table.concat(names, ", ") .. " →",
      rows = rows,
      columns = columns,
      points = view.summary.points,
      paint = paint,
    }),
    html.thinned(#columns, count, "columns"),
    html.thinned(#rows, #all_rows, "rows"),
  })
end

return overview
