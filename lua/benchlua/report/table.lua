-- summary.csv: a row for each point.

local csv = require "benchlua.base.csv"
local tables = require "benchlua.base.tables"

local summary_table = {}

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

---The axes, COLUMNS, and the metrics. An axis or a metric whose name is taken gets a prefix.
local function columns_of(summary, axes)
  local taken = tables.set(tables.map(COLUMNS, function(column) return column[1] end))
  local function column(name, field)
    local title = name
    while taken[title] do
      title = field .. "." .. title
    end
    taken[title] = true
    return { title, field, name }
  end
  local metrics = {}
  for _, result in ipairs(summary.points) do
    for name in pairs(result.metrics) do
      metrics[name] = true
    end
  end
  local columns = tables.map(axes, function(axis) return column(axis.name, "params") end)
  tables.append(columns, COLUMNS)
  for _, name in ipairs(tables.keys(metrics)) do
    columns[#columns + 1] = column(name, "metrics")
  end
  return columns
end

---@param summary benchlua.Summary
---@param results benchlua.Results
---@return string
function summary_table.csv(summary, results)
  local columns = columns_of(summary, results.experiment.plan.axes)
  local lines = { csv.row(tables.map(columns, function(column) return column[1] end)) }
  for _, result in ipairs(summary.points) do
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

return summary_table
