-- Numbers as people read them.

local units = require "benchlua.base.units"

local format = {}

---Three significant digits, or all those before the point.
---@param value number
---@return string
function format.number(value)
  local size = math.abs(value)
  if size == 0 then return "0" end
  if size >= 1e9 or size < 1e-4 then return ("%.3g"):format(value) end
  local rounded = tonumber(("%.3g"):format(size)) --[[@as number]]
  local decimals = math.max(0, 2 - math.floor(math.log(rounded, 10)))
  return ("%." .. decimals .. "f"):format(value)
end

---"4.02 s", "351 ms".
---@param seconds number
---@param wanted string? the unit
---@return string
function format.time(seconds, wanted)
  local unit, per_second = units.suiting("seconds", seconds, wanted)
  return format.number(seconds * per_second) .. " " .. unit
end

---A rough span: "40 s", "3 min 20 s", "2 h 5 min".
---@param seconds number
---@return string
function format.span(seconds)
  local whole = math.ceil(math.min(seconds, 1e12))
  if whole < 60 then return whole .. " s" end
  if whole < 3600 then return ("%d min %d s"):format(whole // 60, whole % 60) end
  return ("%d h %d min"):format(whole // 3600, whole // 60 % 60)
end

---"1.50 MiB".
---@param bytes number
---@return string
function format.bytes(bytes)
  local unit, factor = units.suiting("bytes", bytes)
  return (factor == 1 and ("%.0f"):format(bytes) or format.number(bytes * factor)) .. " " .. unit
end

---0.42 is "42%", and 0.015 is "1.5%".
---@param share number
---@return string
function format.percent(share)
  local small = share ~= 0 and math.abs(share) < 0.0995
  return (small and "%.1f%%" or "%.0f%%"):format(100 * share)
end

return format
