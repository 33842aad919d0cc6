-- Medians and their intervals, which assume nothing about the shape of the noise.

local tables = require "benchlua.base.tables"

local stats = {}

---With fewer values, even their whole range is no 95% interval of the median.
stats.FEWEST = 6

local TAIL = 0.025

---Beyond this, 2^-n nears the smallest float, and the normal approximation is as good.
local EXACT_UP_TO = 1000

---@param values number[]
---@return number[] # a copy
function stats.sorted(values)
  local sorted = table.move(values, 1, #values, 1, {})
  table.sort(sorted)
  return sorted
end

---@param sorted number[] not empty
---@param share number from 0 to 1
---@return number
function stats.quantile(sorted, share)
  local position = 1 + (#sorted - 1) * share
  local below = math.floor(position)
  local low, high, weight = sorted[below], sorted[math.ceil(position)], position - below
  return low == high and low or low * (1 - weight) + high * weight
end

---The mean of the items, or of what `value_of` gives for them; those with no value are left out.
---@param items any[]
---@param value_of (fun(item: any): any)?
---@return number? # nil if none has a value
function stats.mean(items, value_of)
  local sum, count = 0, 0
  for _, item in ipairs(items) do
    local value = not value_of and item or value_of and value_of(item)
    if value then
      sum, count = sum + value, count + 1
    end
  end
  return count > 0 and sum / count or nil
end

---@param values number[] in any order
---@return number? # nil if there are none
function stats.median(values) return values[1] and stats.quantile(stats.sorted(values), 0.5) end

---@param records table[]
---@param field string
---@return number? # the median over the records that have the field
function stats.median_of(records, field)
  return stats.median(tables.map(records, function(record) return record[field] or nil end))
end

---How far out a normal distribution leaves `tail`, to 0.0005: Abramowitz and Stegun, 26.2.23.
---@param tail number
---@return number
function stats.deviations(tail)
  local t = math.sqrt(-2 * math.log(tail))
  local above = 2.515517 + t * (0.802853 + t * 0.010328)
  return t - above / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)))
end

---The highest rank that lies above the median with a chance of `tail` at most; 0 if none does.
local function lower_rank(n, tail)
  if n > EXACT_UP_TO then return math.floor((n + 1 - stats.deviations(tail) * math.sqrt(n)) / 2) end
  local rank, term = 0, 0.5 ^ n
  local chance = term
  while chance <= tail do
    rank = rank + 1
    term = term * (n - rank + 1) / rank
    chance = chance + term
  end
  return rank
end

---Two of the values, between which the true median lies at least 95 times in 100.
---@param sorted number[]
---@param comparisons integer? if it is picked from so many intervals, it has to be wider
---@return benchlua.Interval? # nil with fewer than FEWEST values
function stats.interval(sorted, comparisons)
  if #sorted < stats.FEWEST then return nil end
  local rank = math.max(1, lower_rank(#sorted, TAIL / (comparisons or 1)))
  return { sorted[rank], sorted[#sorted + 1 - rank] }
end

---@alias benchlua.Estimate {median: number?, ci: benchlua.Interval?}

---The ratio of two positive medians. Its interval combines theirs as independent errors: on a log
---scale, the two distances on each side add in quadrature.
---@param top benchlua.Estimate
---@param bottom benchlua.Estimate
---@return number? ratio
---@return benchlua.Interval?
function stats.ratio(top, bottom)
  if not (top.median and bottom.median and top.median > 0 and bottom.median > 0) then return nil end
  local ratio = top.median / bottom.median
  if not (top.ci and bottom.ci and top.ci[1] > 0 and bottom.ci[1] > 0) then return ratio end
  local function reach(top_end, bottom_end)
    local a, b = math.log(top_end / top.median), math.log(bottom_end / bottom.median)
    return math.exp(math.sqrt(a * a + b * b))
  end
  return ratio, { ratio / reach(top.ci[1], bottom.ci[2]), ratio * reach(top.ci[2], bottom.ci[1]) }
end

return stats
