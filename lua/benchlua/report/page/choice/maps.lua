-- Heat maps of one condition: the first count axis down, the next choice across, and a map for each
-- combination of the other choices. All share one scale of colours.

local chart = require "benchlua.report.page.charts.chart"
local heat = require "benchlua.report.page.charts.heat"
local html = require "benchlua.report.page.html"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.charts.thin"

local maps = {}

local MOST_ROWS, MOST_COLUMNS, LONGEST_NAME = 24, 12, 24

---The rows or the columns along an axis: an even spread, and those of the marked points.
local function lines_along(view, case, axis, limit)
  local name, values = axis.name, view:values(case.points, axis.name)
  local function is_marked(value)
    return value == case.winner.params[name] or value == case.fastest.params[name]
  end
  local lines = tables.map(
    thin.keeping(values, limit, is_marked),
    function(value) return { label = view:value(value, axis), params = { [name] = value } } end
  )
  return lines, #lines < #values
end

local function is_past_limit(result) return result.within_limits == false end

local function paint(view, case, result)
  local mark = result == case.winner and "chosen" or result == case.fastest and "fastest" or ""
  return mark .. ((case.is_wasteful(result) or is_past_limit(result)) and " hatched" or ""),
    result.speedup and math.min(1, result.speedup / (case.fastest.speedup or 1)) or 0,
    html.fill(
      "$$<small>$</small>",
      result == case.winner and "★ ",
      result.speedup and view.ratio(result.speedup) .. "×",
      view.objective.show(result.median)
    )
end

local function map(view, case, group, rows, columns)
  local function within_group(row)
    return { label = row.label, params = tables.merge(group.points[1].params, row.params) }
  end
  return html.fill(
    '<div>$<p class="across">$ →</p>$</div>',
    group.label ~= "" and html.fill("<h3>$</h3>", group.label),
    html.shorten(case.axes[2].name, LONGEST_NAME),
    heat.table(view, {
      corner = html.shorten(case.axes[1].name, LONGEST_NAME) .. " ↓",
      rows = tables.map(rows, within_group),
      columns = columns,
      points = group.points,
      paint = function(result) return paint(view, case, result) end,
    })
  )
end

---@param view benchlua.View
---@param case benchlua.Contest with two axes or more
---@return benchlua.Content
function maps.render(view, case)
  local rows, lacks_rows = lines_along(view, case, case.axes[1], MOST_ROWS)
  local columns, lacks_columns = lines_along(view, case, case.axes[2], MOST_COLUMNS)
  local groups = case.groups(3)
  local function has_trouble(result) return result.median and view:trouble(result) end
  local marks = {
    chart.key(true, "winner", "recommended"),
    chart.key(case.fastest ~= case.winner, "winner fastest", "fastest"),
    chart.key(tables.find(case.points, case.is_wasteful), "hatched", "not efficient enough"),
    chart.key(tables.find(case.points, is_past_limit), "hatched", "beyond a limit"),
    chart.key(tables.find(case.points, has_trouble), "cross", "runs failed"),
  }
  return html.fill('<figure class="maps">$</figure>', {
    chart.caption(
      "Speedup at each point",
      nil,
      ("against %s; a stronger colour is better"):format(case.against)
    ),
    chart.legend(marks),
    html.fill(
      '<div class="pair" style="--columns:$">$</div>',
      #columns,
      tables.map(groups, function(group) return map(view, case, group, rows, columns) end)
    ),
    (lacks_rows or lacks_columns or groups.left_out)
      and html.note "Not all points fit here; summary.csv has them all.",
  })
end

return maps
