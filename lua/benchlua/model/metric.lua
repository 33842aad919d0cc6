-- What an experiment says of a metric that a pattern reads: which match counts, and in what unit.

local constraints = require "benchlua.model.constraints"
local fault = require "benchlua.base.fault"
local printed_units = require "benchlua.base.printed_units"
local tables = require "benchlua.base.tables"
local values = require "benchlua.base.values"

local metric = {}

---@class benchlua.StoredPattern
---@field pattern string
---@field pick string? without one, all matches must agree
---@field limit_unit string? that of its limits, and so of its values; "" if they have none

---@class benchlua.PatternMetric : benchlua.StoredPattern
---@field unit string? that of the values so far; "" if they have none
---@field agree (fun(unit: string): string)? settles the unit with parallel jobs: the first wins

---@alias benchlua.Metrics table<string, benchlua.PatternMetric|function>

metric.PICKS = { "first", "last", "mean", "median", "sum", "min", "max" }

local FIELDS = { pattern = values.pattern, pick = values.one_of(table.unpack(metric.PICKS)) }

---Checks one entry of `metrics`.
---@param given any
---@return benchlua.PatternMetric|function
function metric.field(given)
  if type(given) == "function" then return given end
  local checked = values.fields(type(given) == "table" and given or { pattern = given }, FIELDS)
  if not checked.pattern then fault.raise "it needs a `pattern`" end
  return checked
end

---@param all benchlua.Metrics
---@return table<string, benchlua.PatternMetric> # those that are no functions
function metric.patterns(all)
  local patterns = {}
  for name, each in pairs(all) do
    patterns[name] = type(each) == "table" and each or nil
  end
  return patterns
end

---@param all benchlua.Metrics
---@return table<string, benchlua.StoredPattern>
function metric.stored(all)
  local stored = {}
  for name, each in pairs(metric.patterns(all)) do
    stored[name] = { pattern = each.pattern, pick = each.pick, limit_unit = each.limit_unit }
  end
  return stored
end

---The unit that the end of a metric's name states, as in p99_ms.
---@param name string
---@return string?
function metric.named_unit(name)
  local ending = constraints.unit(name) and name:lower():match "_(%a+)$"
  return ending == "rss" and "bytes" or ending
end

---A `--pick` with no name is for the patterns that have none, or for all if each has one.
---@param patterns table<string, benchlua.StoredPattern>
---@param words string[] each PICK or NAME=PICK
---@return table<string, string> # the picks by metric
function metric.picks(patterns, words)
  local picks, names, for_all = {}, tables.keys(patterns), nil
  for _, word in ipairs(words) do
    local name, pick = word:match "^(.*)=(.*)$"
    if not names[1] then fault.about("--pick", "there is no pattern: give one with --metric") end
    if name and not patterns[name] then
      fault.about("--pick", "no pattern reads a metric '%s'%s", name, fault.suggest(name, names))
    end
    if name and picks[name] or not name and for_all then
      fault.about("--pick", "it is given twice%s", name and (" for '%s'"):format(name) or "")
    end
    pick = fault.within("--pick", FIELDS.pick, pick or word)
    if name then picks[name] = pick end
    for_all = not name and pick or for_all
  end
  local open = tables.filter(names, function(name) return not patterns[name].pick end)
  for _, name in ipairs(open[1] and open or names) do
    picks[name] = picks[name] or for_all
  end
  return picks
end

local function number_and_unit(limit)
  local digits, unit = tostring(limit):match "^%s*(%-?[%d.]+)%s*(%S+)%s*$"
  local is_unit = unit
    and unit:find "^[%a\128-\255][%a/\128-\255]*$"
    and not printed_units.power(unit)
  if is_unit then return tonumber(digits), unit end
end

---Checks an experiment's fields as `values.fields` does. A limit such as "5ms" on a pattern's
---metric becomes a number, and the metric is read in that unit.
---@param given any
---@param known table<string, benchlua.Checker>
---@param measured table<string, string>? the units of values that are already there
---@return table
function metric.checked_fields(given, known, measured)
  local patterns = type(given) == "table" and type(given.metrics) == "table" and given.metrics or {}
  local limit_units, checkers = tables.merge(measured or {}), tables.merge(known)
  local function plain(name, limit)
    local number, unit = number_and_unit(limit)
    local is_read = limit_units[name] or patterns[name] and type(patterns[name]) ~= "function"
    if not (number and is_read) or constraints.unit(name) then return limit end
    limit_units[name] = limit_units[name] or unit
    return printed_units.convert(number, unit, limit_units[name], true) or limit
  end
  for _, direction in ipairs(constraints.DIRECTIONS) do
    checkers[direction] = known[direction]
      and function(limits)
        limits = values.map_of(values.anything)(limits)
        for name, limit in pairs(limits) do
          limits[name] = plain(name, limit)
        end
        return known[direction](limits)
      end
  end
  local checked = values.fields(given, checkers)
  for _, limit in ipairs(constraints.of(checked)) do
    local each = metric.patterns(checked.metrics or {})[limit.name]
    if each then each.limit_unit = limit_units[limit.name] or "" end
  end
  return checked
end

return metric
