-- The limits that `at_most` and `at_least` put on metrics, and whether a point's runs keep them.

local fault = require "benchlua.base.fault"
local format = require "benchlua.base.format"
local objective = require "benchlua.model.objective"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local units = require "benchlua.base.units"
local values = require "benchlua.base.values"

local constraints = {}

constraints.DIRECTIONS = { "at_most", "at_least" }

---@class benchlua.Constraint
---@field name string of a metric, or of a run's field
---@field direction "at_most"|"at_least"
---@field limit number in the metric's own unit

---A metric is a bare number, so only the end of its name can tell its unit.
local SUFFIXES = {
  us = { "seconds", "us" },
  ms = { "seconds", "ms" },
  s = { "seconds", "s" },
  rss = { "bytes", "B" },
  bytes = { "bytes", "B" },
  kib = { "bytes", "KiB" },
  mib = { "bytes", "MiB" },
  gib = { "bytes", "GiB" },
}

---Before "_s", these make a rate and not a time.
local COUNTED = tables.set_of "op ops req reqs requests items rows tx bytes kb mb gb kib mib gib"

---One run shows no noise, so it is in doubt if it is within this share of the limit.
local ONE_RUN_DOUBT = 0.1

local EXAMPLES = { seconds = '"5ms"', bytes = '"2GiB"' }
local SHOW = { seconds = format.time, bytes = format.bytes }

---@param name string
---@return ("seconds"|"bytes")? kind
---@return number size of one of its values, in seconds or bytes
function constraints.unit(name)
  if objective.FIELDS[name] then return objective.FIELDS[name], 1 end
  local is_rate = name:find "per_%a+$" or COUNTED[name:lower():match "(%a+)_s$"]
  local suffix = not is_rate and SUFFIXES[name:lower():match "_(%a+)$"]
  if not suffix then return nil, 1 end
  return suffix[1], assert(units.find(suffix[1], suffix[2])).size
end

local function in_own_unit(name, given)
  local kind, size = constraints.unit(name)
  local digits, spelling = tostring(given):match "^%s*([%d.]+)%s*(%S-)%s*$"
  local unit = kind and units.find(kind, spelling)
  -- It is rounded, so that "0.3s" is exactly 300 ms.
  if unit and tonumber(digits) then return tonumber(("%.12g"):format(digits * unit.size / size)) end
  if not kind and (units.find("seconds", spelling) or units.find("bytes", spelling)) then
    local problem = "its unit is not known. Give a plain number, as the program prints it; "
      .. "or end the metric's name in its unit, such as %s_%s"
    fault.raise(problem, name, units.find("seconds", spelling) and "ms" or "mib")
  end
  local wanted = kind and "a number, or one with a unit such as " .. EXAMPLES[kind] or "a number"
  values.refuse(wanted, given)
end

---Checks the field `at_most` or `at_least`.
---@param given any
---@return table<string, number> # each in its metric's own unit
function constraints.field(given)
  local limits = values.map_of(values.anything)(given)
  for name, value in pairs(limits) do
    local number = tonumber(value)
    limits[name] = number and number - number == 0 and number
      or fault.within(name, in_own_unit, name, value)
  end
  return limits
end

---@param plan benchlua.AnyPlan
---@return benchlua.Constraint[]
function constraints.of(plan)
  local all = {}
  for _, direction in ipairs(constraints.DIRECTIONS) do
    for _, name in ipairs(tables.keys(plan[direction] or {})) do
      all[#all + 1] = { name = name, direction = direction, limit = plan[direction][name] }
    end
  end
  return all
end

---@param plan benchlua.AnyPlan
---@param check_metric fun(field: string, name: string) raises if there is no such metric
function constraints.check(plan, check_metric)
  for _, each in ipairs(constraints.of(plan)) do
    check_metric(each.direction, each.name)
    local most = (plan.at_most or {})[each.name] or math.huge
    if each.direction == "at_least" and each.limit > most then
      fault.about("at_least", "for %s it is above at_most, so nothing could keep both", each.name)
    end
  end
end

---@param constraint benchlua.Constraint
---@param value number?
---@return boolean
function constraints.holds(constraint, value)
  if not value then return false end
  if constraint.direction == "at_most" then return value <= constraint.limit end
  return value >= constraint.limit
end

---@param name string
---@param value number
---@return string # "5.00 ms"
function constraints.show(name, value)
  local kind, size = constraints.unit(name)
  return (SHOW[kind] or format.number)(value * size)
end

---@param all benchlua.Constraint[]
---@return string # "p99_ms at most 5.00 ms and errors at most 0"
function constraints.text(all)
  local function clause(each)
    local direction = each.direction:gsub("_", " ")
    return ("%s %s %s"):format(each.name, direction, constraints.show(each.name, each.limit))
  end
  return table.concat(tables.map(all, clause), " and ")
end

---@class benchlua.LimitReading : benchlua.Constraint one limit at one point
---@field median number? absent if no run gave the metric
---@field ci benchlua.Interval?
---@field worst number? of the runs' values
---@field breaches integer runs that broke it, or lack the metric
---@field kept boolean by every run, and by few runs only with room to spare
---@field in_doubt boolean? more runs may change `kept`

---A few runs keep a limit clearly if the worst is at least their whole spread away from it.
local function is_clear(constraint, sorted, worst)
  local room = math.abs(constraint.limit - worst)
  if not sorted[2] then return room >= ONE_RUN_DOUBT * math.abs(constraint.limit) end
  return #sorted >= stats.FEWEST or room >= sorted[#sorted] - sorted[1]
end

---@param constraint benchlua.Constraint
---@param sorted number[] the metric's values at a point
---@param runs integer that should have given one
---@return benchlua.LimitReading
function constraints.read(constraint, sorted, runs)
  local reading = tables.merge(constraint, { ci = stats.interval(sorted), kept = false })
  local place, step = 1, 1
  if constraint.direction == "at_most" then
    place, step = #sorted, -1
  end
  reading.worst, reading.breaches = sorted[place], runs - #sorted
  while sorted[place] and not constraints.holds(constraint, sorted[place]) do
    place, reading.breaches = place + step, reading.breaches + 1
  end
  reading.median = sorted[1] and stats.quantile(sorted, 0.5)
  if not reading.median or reading.breaches > 0 then return reading end
  reading.in_doubt = not is_clear(constraint, sorted, reading.worst) or nil
  reading.kept = not (reading.in_doubt and sorted[2])
  return reading
end

---@param all benchlua.Constraint[]
---@param runs benchlua.Run[] of one point, all ok
---@return benchlua.LimitReading[]
---@return boolean within whether it keeps all of them
function constraints.judge(all, runs)
  local readings = tables.map(all, function(each)
    local found = tables.map(runs, function(run) return objective.of(each, run) end)
    return constraints.read(each, stats.sorted(found), #runs)
  end)
  return readings, not tables.find(readings, function(reading) return not reading.kept end)
end

return constraints
