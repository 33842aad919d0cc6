-- Axes: where a value lies, and round ticks in a unit that suits them.

local units = require "benchlua.base.units"

local scale = {}

---@class benchlua.Scale
---@field low number
---@field high number
---@field ticks number[]
---@field at fun(value: number): number 0 at `low`, 1 at `high`

local LARGEST, SMALLEST = 1e300, 1e-300

---@param value number
---@param low number
---@param high number
---@return number
function scale.clamp(value, low, high) return math.max(low, math.min(high, value)) end

---1, 2 or 5 times a power of ten, that cuts `span` into at most `count` parts.
local function round_step(span, count)
  local power = 10 ^ math.floor(math.log(span / count, 10))
  for _, factor in ipairs { 1, 2, 5 } do
    if span / (factor * power) <= count + 1e-9 then return factor * power end
  end
  return 10 * power
end

---@param low number
---@param high number
---@param count integer about how many steps
---@param tight boolean? end at `low` and `high`, not at the ticks beyond them
---@return benchlua.Scale
function scale.linear(low, high, count, tight)
  low, high = scale.clamp(low + 0.0, -LARGEST, LARGEST), scale.clamp(high + 0.0, -LARGEST, LARGEST)
  local size = math.max(math.abs(low), math.abs(high))
  if size < SMALLEST then
    low, high = 0, 1
  elseif high - low < size * 1e-9 then
    low, high = low - size / 10, high + size / 10
  end
  local step = round_step(high - low, count)
  if not tight then
    low, high = math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step
  end
  local ticks = {}
  for index = math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) do
    ticks[#ticks + 1] = index * step
  end
  local function at(value) return (value - low) / (high - low) end
  return { low = low, high = high, ticks = ticks, at = at }
end

local function logarithmic(low, high, ticks)
  local from, span = math.log(low), math.log(high) - math.log(low)
  local function at(value)
    local positive = scale.clamp(value, SMALLEST, LARGEST)
    return (math.log(positive) - from) / span
  end
  return { low = low, high = high, ticks = ticks, at = at }
end

---For positive values that span more than a factor of ten.
---@param low number
---@param high number
---@return benchlua.Scale
function scale.log(low, high)
  low, high = math.max(low, SMALLEST), math.min(high, LARGEST)
  local first, last = math.floor(math.log(low, 10)), math.ceil(math.log(high, 10))
  local stride = (last - first) // 7 + 1
  local ticks = {}
  for exponent = first, last + stride - 1, stride do
    for _, factor in ipairs(last - first <= 3 and { 1, 2, 5 } or { 1 }) do
      local tick = math.min(factor * 10.0 ^ exponent, LARGEST)
      if tick <= low then ticks = {} end
      if #ticks == 0 or ticks[#ticks] < high then ticks[#ticks + 1] = tick end
    end
  end
  return logarithmic(ticks[1], ticks[#ticks], ticks)
end

---The least and the greatest of the numbers in some lists; nothing if they have none.
---@param lists (number|false)[][]
---@return number?
---@return number?
function scale.extent(lists)
  local low, high
  for _, list in ipairs(lists) do
    for _, value in ipairs(list) do
      if value then
        low, high = math.min(low or value, value), math.max(high or value, value)
      end
    end
  end
  return low, high
end

---An axis from zero, or a logarithmic one for positive values that span over `wide` times.
---@param low number
---@param high number
---@param wide number
---@param is_roomy boolean? for dots alone, which should not touch its end
---@return benchlua.Scale
---@return string remark to follow a chart's detail
function scale.fitting(low, high, wide, is_roomy)
  if low > 0 and high > wide * low then return scale.log(low, high), ", log scale" end
  local top = math.max(0, is_roomy and 1.05 * high or high)
  return scale.linear(math.min(0, low), top, is_roomy and 5 or 6), ""
end

---An axis of a sweep, with ticks at the values tried where there is room for them all.
---It is logarithmic if most of them would otherwise crowd at its start.
---@param values number[] ascending, at least two
---@return benchlua.Scale
function scale.swept(values)
  local low, high = values[1] + 0.0, values[#values] + 0.0
  local crowded = low > 0 and high >= 16 * low and values[(#values + 1) // 2] <= high / 4
  local axis = crowded and logarithmic(low, high, {}) or scale.linear(low, high, 8, true)
  local roomy = {}
  for _, value in ipairs(values) do
    local gap = 0.04 + 0.015 * #scale.tick(value)
    if #roomy == 0 or axis.at(value) - axis.at(roomy[#roomy]) >= gap then
      roomy[#roomy + 1] = value
    end
  end
  if crowded or #roomy == #values then axis.ticks = roomy end
  return axis
end

---"1,234,568.25": with up to so many decimals, for values that differ only in their last digits.
---@param value number
---@param decimals integer
---@return string
function scale.exact(value, decimals)
  if decimals > 20 or math.abs(value) >= 1e20 then return ("%.15g"):format(value) end
  local sign, whole, fraction = ("%." .. decimals .. "f"):format(value):match "^(-?)(%d+)(.-)0*$"
  local grouped = whole:reverse():gsub("%d%d%d", "%0,"):gsub(",$", ""):reverse()
  return sign .. grouped .. (fraction == "." and "" or fraction)
end

local SUFFIXES = { { 1e12, "T" }, { 1e9, "G" }, { 1e6, "M" }, { 1e3, "k" } }

---"0.25", "1500", "20k".
---@param value number
---@return string
function scale.tick(value)
  local size = math.abs(value)
  for _, suffix in ipairs(size >= 1e4 and size < 1e15 and SUFFIXES or {}) do
    if size >= suffix[1] then return ("%.10g%s"):format(value / suffix[1], suffix[2]) end
  end
  return ("%.10g"):format(value + 0.0 == 0 and 0 or value)
end

---The multiple of a unit in which to show values up to `size`.
---@param unit string?
---@param size number
---@param time_unit string? the one that was asked for
---@return string? name
---@return number factor to multiply values by
function scale.unit(unit, size, time_unit)
  if unit == "s" then return units.suiting("seconds", size, time_unit) end
  local rate = unit and (unit:match "^B(/?s?)$" or unit:match "^bytes(/?s?)$")
  if rate ~= "" and rate ~= "/s" then return unit, 1 end
  local name, factor = units.suiting("bytes", size)
  return name .. rate, factor
end

return scale
