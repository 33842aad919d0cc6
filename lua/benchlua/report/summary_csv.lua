-- summary.csv: a row for each point.

local csv = require "benchlua.base.csv"
local point = require "benchlua.model.point"
local point_problems = require "benchlua.report.point_problems"
local tables = require "benchlua.base.tables"

local summary_csv = {}

---Each column as { name, the point's field, the key inside that field }.
local COLUMNS = {
  { "n", "n" },
  { "failed", "failed" },
  { "median", "median" },
  { "ci_low", "ci", 1 },
  { "ci_high", "ci", 2 },
  { "speedup", "speedup" },
  { "speedup_low", "speedup_ci", 1 },
  { "speedup_high", "speedup_ci", 2 },
  { "efficiency", "efficiency" },
  { "cpus_used", "cpus_used" },
  { "max_rss", "max_rss" },
  { "load_achieved", "load" },
  { "bottleneck", "bottleneck", "kind" },
}

---The axes, COLUMNS, the metrics, and what only some points have. A taken title gets a prefix.
local function columns_of(rows, axes)
  local taken = tables.set(tables.map(COLUMNS, function(column) return column[1] end))
  local function column(name, field)
    local title = name
    while taken[title] do
      title = field .. "." .. title
    end
    taken[title] = true
    return { title, field, name }
  end
  local columns = tables.map(axes, function(axis) return column(axis.name, "params") end)
  tables.append(columns, COLUMNS)
  for _, field in ipairs { "metrics", "point" } do
    local names = {}
    for _, result in ipairs(rows) do
      for name in pairs(result[field]) do
        names[name] = true
      end
    end
    for _, name in ipairs(tables.keys(names)) do
      columns[#columns + 1] = column(name, field)
    end
  end
  return columns
end

---@param summary benchlua.Summary
---@param results benchlua.Results
---@return string
function summary_csv.render(summary, results)
  local axes, problems_at = results.experiment.plan.axes, point_problems.by_point(results)
  local is_weighed = tables.find(summary.answers, function(answer) return answer.cost end)
  local rows = tables.map(summary.points, function(result)
    local found = problems_at(result.params)
    local notes = { name = point.name(result.params, axes), problems = found and found.text }
    notes.within_limits = result.limits and tostring(result.within_limits)
    notes.suspect = result.suspect and "true"
    notes.bound, notes.cause = result.bound, results.extra and results.extra[1] and result.cause
    notes.core_hours = (is_weighed or result.projected) and result.core_hours or nil
    notes.projected, notes.unsteady = result.projected, result.unsteady and "true"
    notes.projected_low, notes.projected_high = table.unpack(result.projected_ci or {})
    return tables.merge(result, { params = point.spelled(result.params, axes), point = notes })
  end)
  local columns = columns_of(rows, axes)
  local lines = { csv.row(tables.map(columns, function(column) return column[1] end)) }
  for _, result in ipairs(rows) do
    local cells = {}
    for index, column in ipairs(columns) do
      local value = result[column[2]]
      if value and column[3] then value = value[column[3]] end
      cells[index] = value
    end
    lines[#lines + 1] = csv.row(cells, #columns)
  end
  return table.concat(lines)
end

return summary_csv
