-- The units of time and of size, for reading and for showing values.

local tables = require "benchlua.base.tables"

local units = {}

---Each unit has its spellings, of which the first is shown. A `typed_only` one is shown on request.
local UNITS = {
  seconds = {
    { "µs", "us", "microsecond", size = 1e-6 },
    { "ms", "millisecond", size = 1e-3 },
    { "s", "second", size = 1 },
    { "min", "m", size = 60, typed_only = true },
    { "h", size = 3600, typed_only = true },
  },
  bytes = {
    { "B", size = 1 },
    { "KiB", size = 2 ^ 10 },
    { "MiB", size = 2 ^ 20 },
    { "GiB", size = 2 ^ 30 },
    { "TiB", size = 2 ^ 40 },
  },
}

---@param kind "seconds"|"bytes"
---@param spelling string?
---@return {[1]: string, size: number}?
function units.find(kind, spelling)
  return tables.find(UNITS[kind], function(unit) return tables.has(unit, spelling) end)
end

---The unit in which to show a value.
---@param kind "seconds"|"bytes"
---@param value number
---@param wanted string? the spelling of a unit to use, whatever the value
---@return string name
---@return number factor to multiply values by
function units.suiting(kind, value, wanted)
  local size, suited = value == 0 and 1 or math.abs(value), UNITS[kind][1]
  for _, unit in ipairs(UNITS[kind]) do
    if size >= 0.9995 * unit.size and not unit.typed_only then suited = unit end
  end
  suited = wanted and units.find(kind, wanted) or suited
  return suited[1], 1 / suited.size
end

---The same for the seconds of a whole job: in hours or minutes, from two of them upwards.
---@param seconds number
---@param wanted string?
---@return string name
---@return number factor
function units.of_job(seconds, wanted)
  local function suits(name) return seconds >= 2 * units.find("seconds", name).size end
  return units.suiting("seconds", seconds, wanted or tables.find({ "h", "min" }, suits))
end

return units
