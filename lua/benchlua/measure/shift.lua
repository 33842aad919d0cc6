-- How far one set of values lies above another, as the interval of Mann and Whitney's rank test. It
-- assumes no distribution of the noise, and can be computed at any confidence.

local stats = require "benchlua.base.stats"

local shift = {}

---Up to this many pairs the test's distribution is counted; beyond, it is taken as normal.
local EXACT_PAIRS = 2500

---Halving a range this often uses up a float's precision.
local HALVINGS = 52

---The least x between `low` and `high` for which `reached(x)` holds.
local function bisect(low, high, reached)
  for _ = 1, HALVINGS do
    local middle = (low + high) / 2
    if reached(middle) then
      high = middle
    else
      low = middle
    end
  end
  return high
end

---The k for which the interval spans the k-th smallest to the k-th largest of the m × n
---differences.
local function rank(m, n, tail)
  if m * n > EXACT_PAIRS then
    local sigma = math.sqrt(m * n * (m + n + 1.0) / 12)
    -- The normal tail is the heavier one, so this errs toward a wide interval.
    return math.max(0, math.floor(m * n / 2 - stats.deviations(tail) * sigma))
  end
  -- ways[u] counts the orders with u inverted pairs, as the Gaussian binomial's coefficients do.
  local half, ways, orders = m * n // 2, { [0] = 1.0 }, 1.0
  for i = 1, math.min(m, n) do
    local far = math.max(m, n) + i
    for u = half, 0, -1 do
      ways[u] = (ways[u] or 0) - (ways[u - far] or 0)
    end
    for u = i, half do
      ways[u] = ways[u] + ways[u - i]
    end
    orders = orders * far / i
  end
  local count, below = 0, ways[0]
  while count < half and below <= tail * orders do
    count = count + 1
    below = below + ways[count]
  end
  return count
end

---The k-th smallest of all to[j] - from[i], without listing them.
local function difference(from, to, k)
  local function at_most(bound)
    local count, i, largest = 0, 1, -math.huge
    for _, value in ipairs(to) do
      while from[i] and value - from[i] > bound do
        i = i + 1
      end
      count = count + #from + 1 - i
      if from[i] and value - from[i] > largest then largest = value - from[i] end
    end
    return count, largest
  end
  local function reached(bound) return at_most(bound) >= k end
  local bound = bisect(to[1] - from[#from], to[#to] - from[1], reached)
  return (select(2, at_most(bound)))
end

---@param from number[] sorted, as is `to`
---@param to number[]
---@param tail number the chance that the true shift may lie beyond each end
---@return benchlua.Interval? # nil if there are too few values to be that sure of anything
function shift.interval(from, to, tail)
  local k = rank(#from, #to, tail)
  if k == 0 then return nil end
  return { difference(from, to, k), difference(from, to, #from * #to + 1 - k) }
end

---The fewest values on each side that can give an interval.
---@param tail number
---@return integer
function shift.fewest(tail)
  local n = 1
  while rank(n, n, tail) == 0 do
    n = n + 1
  end
  return n
end

return shift
