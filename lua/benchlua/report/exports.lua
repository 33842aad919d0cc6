-- Results in the shapes of hyperfine's exports, so that what was written for those works.

local csv = require "benchlua.base.csv"
local grid = require "benchlua.model.grid"
local json = require "benchlua.base.json"
local markup = require "benchlua.report.markup"
local point_problems = require "benchlua.report.point_problems"
local secret_names = require "benchlua.base.secrets.names"
local secrets = require "benchlua.base.secrets"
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

---@class benchlua.Entry : benchlua.Benchmark
---@field statistics table? absent when no run is ok
---@field problems benchlua.Problems?

local function masked(entry, known)
  local function mask(value) return known:mask(value) end
  local parameters, problems = {}, entry.problems
  for name, value in pairs(entry.parameters) do
    parameters[name] = secret_names.is_secret(name, value) and secrets.MASK or mask(value)
  end
  if problems then problems.text = mask(problems.text) end
  return tables.merge(
    entry,
    { name = mask(entry.name), label = mask(entry.label), parameters = parameters }
  )
end

---@param results {runs: benchlua.Run[], state: benchlua.State, experiment: benchlua.Experiment?}
---@param benchmarks benchlua.Benchmark[]
---@param known benchlua.Secrets to mask
---@return benchlua.Entry[] # those with no statistics come last
function exports.entries(results, benchmarks, known)
  local problems_at, measured, others = point_problems.by_point(results), {}, {}
  local plan = results.experiment and results.experiment.plan or {}
  for _, benchmark in
    ipairs(tables.filter(benchmarks, function(it) return grid.keeps(plan, it.params) end))
  do
    local found, runs = problems_at(benchmark.params)
    runs = tables.filter(runs, function(run) return run.status == "ok" end)
    local entry =
      tables.merge(benchmark, { problems = found, statistics = runs[1] and statistics(runs) })
    table.insert(runs[1] and measured or others, masked(entry, known))
  end
  return tables.append(measured, others)
end

local function has_problems(entry) return entry.problems end

---`results` has only entries with numbers, as its readers expect. `problems` stands beside it.
local function as_json(entries)
  local function named(entry, fields)
    local parameters = next(entry.parameters) and entry.parameters
    return fields and tables.merge(fields, { command = entry.name, parameters = parameters })
  end
  local results = tables.map(
    entries,
    function(entry)
      return named(
        entry,
        entry.statistics and tables.merge({ stddev = json.null }, entry.statistics)
      )
    end
  )
  local found = tables.map(entries, function(entry) return named(entry, entry.problems) end)
  return json.encode({ results = json.list(results), problems = found[1] and found }, true) .. "\n"
end

local CSV_COLUMNS = { "mean", "stddev", "median", "user", "system", "min", "max" }

---A program that parses every cell as a number fails on an empty one, or takes it for 0.
local NOT_MEASURED = "NaN"

local function as_csv(entries)
  local names, troubled = tables.keys(entries[1].parameters), tables.find(entries, has_problems)
  local header = tables.append({ "command" }, CSV_COLUMNS)
  tables.append(header, tables.map(names, function(name) return "parameter_" .. name end))
  local rows = { csv.row(tables.append(header, { troubled and "problems" })) }
  for _, entry in ipairs(entries) do
    local cells = { entry.name }
    for _, key in ipairs(CSV_COLUMNS) do
      cells[#cells + 1] = not entry.statistics and NOT_MEASURED or entry.statistics[key] or ""
    end
    tables.append(cells, tables.map(names, function(name) return entry.parameters[name] end))
    cells[#cells + 1] = entry.problems and entry.problems.text
    rows[#rows + 1] = csv.row(cells, #header)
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

local function table_of(entries, options)
  local measured = tables.filter(entries, function(entry) return entry.statistics end)
  local by_time = tables.merge(measured)
  table.sort(by_time, function(a, b) return a.statistics.mean < b.statistics.mean end)
  if options.sort == "mean-time" then entries = tables.merge(entries, by_time) end
  local first = measured[1] and measured[1].statistics.mean or 1
  local unit, factor = units.suiting("seconds", first, options.time_unit)
  local function time(seconds) return (unit == "s" and "%.3f" or "%.1f"):format(seconds * factor) end
  local function numbers(fields)
    if not fields then return { "–", "–", "–", "–" } end
    local average = time(fields.mean) .. (fields.stddev and " ± " .. time(fields.stddev) or "")
    return { average, time(fields.min), time(fields.max), relative(fields, by_time[1].statistics) }
  end
  local troubled, in_unit = tables.find(entries, has_problems), " [" .. unit .. "]"
  local header = { "Command", "Mean" .. in_unit, "Min" .. in_unit, "Max" .. in_unit, "Relative" }
  header[#header + 1] = troubled and "Problems"
  return header,
    tables.map(entries, function(entry)
      local row = tables.append({ entry.label }, numbers(entry.statistics))
      row[#row + 1] = troubled and (entry.problems and entry.problems.text or "")
      return row
    end)
end

---The options are `time_unit` and `sort`.
---@type table<string, fun(entries: benchlua.Entry[], options: table): string>
exports.FORMATS = { json = as_json, csv = as_csv }
for language, render in pairs(markup) do
  exports.FORMATS[language] = function(entries, options) return render(table_of(entries, options)) end
end

return exports
