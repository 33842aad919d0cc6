-- The scales on which the Gaussian processes see costs, excesses and failures.

local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local scale = {}

---@class benchlua.ReadingScale
---@field to fun(reading: number): number it keeps the order of the readings
---@field noise number the variance that a reading is expected to have on it

---The first trials are spread out, so they tell what is usual. Later ones crowd around the best.
scale.SPREAD_TRIALS = 8

---Two runs of a program commonly differ by this share. Beside that, readings of any kind are
---expected to owe this part of their variance to noise.
local USUAL_NOISE, NOISY_PART = 0.03, 0.003

local function same(value) return value end

---Knobs multiply a time or a rate, and so does noise. On a logarithmic scale they add up.
local function logarithm(reading) return reading > 0 and math.log(reading) or -math.log(-reading) end

---Converts the readings, and then gives them a mean of 0 and a variance of 1.
local function standard(convert, readings, noise)
  local values = tables.map(readings, convert)
  local mean = stats.mean(values) or 0
  local variance = stats.mean(values, function(value) return (value - mean) ^ 2 end) or 0
  local deviation = variance > 0 and math.sqrt(variance) or 1
  return {
    to = function(reading) return (convert(reading) - mean) / deviation end,
    noise = math.min(1, NOISY_PART + ((noise or 0) / deviation) ^ 2),
  }
end

---Costs that are worse than usual are pressed together, so that they do not drown the small
---differences among the good ones.
---@param costs number[] in the order of trying; not empty
---@return benchlua.ReadingScale
function scale.of_costs(costs)
  local sorted = stats.sorted(costs)
  local has_one_sign = sorted[1] > 0 or sorted[#sorted] < 0
  local convert = has_one_sign and logarithm or same
  local usual = convert(stats.median(tables.first(costs, scale.SPREAD_TRIALS)))
  local reach = usual - convert(sorted[1])
  local function pressed(cost)
    local value = convert(cost)
    if value <= usual or reach <= 0 then return value end
    return usual + reach * math.log(1 + (value - usual) / reach)
  end
  return standard(pressed, costs, has_one_sign and USUAL_NOISE)
end

---Excesses far from the limit are pressed together on both sides, since it matters little how far.
---@param excesses number[] in the order of trying; not empty
---@return benchlua.ReadingScale
function scale.of_excesses(excesses)
  local usual = stats.median(tables.map(tables.first(excesses, scale.SPREAD_TRIALS), math.abs))
  local function pressed(x) return (x < 0 and -1 or 1) * math.log(1 + math.abs(x) / usual) end
  return standard(usual == 0 and same or pressed, excesses)
end

---@param readings number[] not empty
---@return benchlua.ReadingScale
function scale.plain(readings) return standard(same, readings) end

return scale
