-- Numbers as people read them.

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

---The unit that suits a time.
---@param seconds number
---@return string unit
---@return number per_second
function format.time_unit(seconds)
  local size = math.abs(seconds)
  if size >= 0.9995 or size == 0 then return "s", 1 end
  if size >= 0.9995e-3 then return "ms", 1e3 end
  return "µs", 1e6
end

---"4.02 s", "351 ms".
---@param seconds number
---@return string
function format.time(seconds)
  local unit, per_second = format.time_unit(seconds)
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
  if math.abs(bytes) < 1024 then return ("%.0f B"):format(bytes) end
  for _, unit in ipairs { "KiB", "MiB", "GiB" } do
    bytes = bytes / 1024
    if math.abs(bytes) < 1024 then return format.number(bytes) .. " " .. unit end
  end
  return format.number(bytes / 1024) .. " TiB"
end

---0.42 is "42%", and 0.015 is "1.5%".
---@param share number
---@return string
function format.percent(share)
  local small = share ~= 0 and math.abs(share) < 0.0995
  return (small and "%.1f%%" or "%.0f%%"):format(100 * share)
end

return format
