-- Results in the shapes of hyperfine's exports, so that what was written for those works.

local csv = require "benchlua.base.csv"
local json = require "benchlua.base.json"
local markdown = require "benchlua.report.markdown"
local point = require "benchlua.model.point"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local units = require "benchlua.base.units"

local exports = {}

local mean = stats.mean

local function column(runs, key)
  return tables.map(runs, function(run) return run[key] end)
end

local function statistics(runs)
  local times = column(runs, "wall")
  local sorted, centre = stats.sorted(times), mean(times)
  local squares = mean(tables.map(times, function(time) return (time - centre) ^ 2 end))
  return {
    mean = centre,
    stddev = #times > 1 and math.sqrt(squares * #times / (#times - 1)) or nil,
    median = stats.quantile(sorted, 0.5),
    user = mean(column(runs, "user")),
    system = mean(column(runs, "sys")),
    min = sorted[1],
    max = sorted[#sorted],
    times = times,
    memory_usage_byte = column(runs, "max_rss"),
    exit_codes = column(runs, "exit_code"),
  }
end

---One entry for each point with a run that is ok. As in hyperfine, the command varies fastest.
---@param results benchlua.Results
---@param identify fun(params: benchlua.Params): string, benchlua.Params its name and its parameters
---@param fill fun(name: string, params: benchlua.Params): string
---@return table[]
function exports.entries(results, identify, fill)
  local runs_of = {}
  for _, run in ipairs(results.runs) do
    local key = point.key(run.params)
    runs_of[key] = runs_of[key] or {}
    if run.status == "ok" then table.insert(runs_of[key], run) end
  end
  local groups, order = {}, {}
  for _, params in ipairs(point.combinations(results.experiment.plan.axes)) do
    local name, others = identify(params)
    local group, runs = point.key(others), runs_of[point.key(params)] or {}
    order[#order + 1] = not groups[group] and group or nil
    groups[group] = groups[group] or {}
    if runs[1] then
      local entry, unused = statistics(runs), {}
      for _, axis in ipairs(tables.keys(others)) do
        entry.parameters =
          tables.merge(entry.parameters or {}, { [axis] = point.text(others[axis]) })
        local is_used = fill(name, { [axis] = "" }) ~= name
        unused[#unused + 1] = not is_used and axis .. " = " .. point.text(others[axis]) or nil
      end
      entry.command = fill(name, others)
      local label = unused[1] and ("%s (%s)"):format(entry.command, table.concat(unused, ", "))
      table.insert(groups[group], { fields = entry, label = label or entry.command })
    end
  end
  local entries = {}
  for _, group in ipairs(order) do
    tables.append(entries, groups[group])
  end
  return entries
end

local function as_json(entries)
  local function result(entry) return tables.merge({ stddev = json.null }, entry.fields) end
  return json.encode({ results = json.list(tables.map(entries, result)) }, true) .. "\n"
end

local CSV_COLUMNS = { "command", "mean", "stddev", "median", "user", "system", "min", "max" }

local function as_csv(entries)
  local names = tables.keys(entries[1] and entries[1].fields.parameters or {})
  local header = tables.map(names, function(name) return "parameter_" .. name end)
  local rows = { csv.row(tables.append(tables.merge(CSV_COLUMNS), header)) }
  for _, entry in ipairs(entries) do
    local cells = tables.map(CSV_COLUMNS, function(key) return entry.fields[key] or "" end)
    ---@cast cells any[]
    for _, name in ipairs(names) do
      local value = entry.fields.parameters[name]
      cells[#cells + 1] = value:find "^%-[%d.]+$" and tonumber(value) or value
    end
    rows[#rows + 1] = csv.row(cells)
  end
  return table.concat(rows)
end

local function relative(fields, fastest)
  local ratio = fields.mean / fastest.mean
  if fields == fastest or not fields.stddev or not fastest.stddev then
    return ("%.2f"):format(ratio)
  end
  local spread = math.sqrt((fields.stddev / fields.mean) ^ 2 + (fastest.stddev / fastest.mean) ^ 2)
  return ("%.2f ± %.2f"):format(ratio, ratio * spread)
end

local function as_markdown(entries, wanted)
  local fastest
  for _, entry in ipairs(entries) do
    if not fastest or entry.fields.mean < fastest.mean then fastest = entry.fields end
  end
  local unit, factor = units.suiting("seconds", entries[1] and entries[1].fields.mean or 1, wanted)
  local function time(seconds) return (unit == "s" and "%.3f" or "%.1f"):format(seconds * factor) end
  local rows = tables.map(entries, function(entry)
    local fields = entry.fields
    local average = time(fields.mean) .. (fields.stddev and " ± " .. time(fields.stddev) or "")
    return { entry.label, average, time(fields.min), time(fields.max), relative(fields, fastest) }
  end)
  local in_unit = " [" .. unit .. "]"
  local header = { "Command", "Mean" .. in_unit, "Min" .. in_unit, "Max" .. in_unit, "Relative" }
  -- The header is ours, and its brackets stay as hyperfine writes them.
  local body = markdown.table(header, rows, { false, true, true, true, true }):match "\n.*"
  return "| " .. table.concat(header, " | ") .. " |" .. body
end

---@type table<string, fun(entries: table[], time_unit: string?): string>
exports.FORMATS = { json = as_json, csv = as_csv, markdown = as_markdown }

return exports
