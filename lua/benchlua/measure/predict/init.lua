-- The time at a count that was not measured, and a band that holds it four times in five.
--
-- The estimate follows Amdahl's law through the last step between counts, since smaller counts say
-- little about larger ones. Serial work would show in every step. A loss that only the last step
-- shows is more often a resource that has filled up, and a larger count gets more of that resource.
-- So such a loss is expected to ease.

local tables = require "benchlua.base.tables"

local predict = {}

---Two counts give a law, and a third tells whether it holds.
predict.FEWEST = 3

---Predictions reach this many times the largest measured count, and this part of the smallest.
predict.REACH = 8

---tests/bench/predict.lua fits these to published curves, and cross-validates them by program.
---@class benchlua.Fitted
predict.FITTED = {
  easing = 3, -- a loss shrinks as the count to this power, for each share of the time that is new
  faster = 0.85, -- the band's lower end, as a power of the count for each share that is serial
  slower = 0.25, -- its upper end, as a power of the count: any program can meet a new limit
}

---At best, a loss that eases scales half as well as parallel work: with the root of the count.
local MOST_EASING = 0.5

---A curve that has gone flat shows no sign of gaining again. So less easing is expected once under
---this share of the time still scales.
local NEARLY_FLAT = 0.1

---Counts that are closer than this factor differ by little more than noise.
local STEP = 1.4

---Even a time that was measured once is taken to be this uncertain.
local LEAST_DOUBT = 0.01

---A band that spans this factor says nothing, and a wider one could overflow.
local WIDEST = 1000

---An 80% interval as a part of a 95% one, for normal errors.
local NARROWER = 1.28 / 1.96

---@class benchlua.Timing
---@field count number
---@field time number for a fixed amount of work, in any unit
---@field interval benchlua.Interval? its 95% interval, or the range of a few runs

---What is known beside the times.
---@class benchlua.Known
---@field lasts boolean? the loss has a cause that will not ease, so the band promises less
---@field domain number? the workers that share one NUMA domain's memory bandwidth
---@field fitted benchlua.Fitted? for the cross-validation

---A time, and its band before noise.
---@alias benchlua.Guess {time: number, low: number, high: number}

local function clamp(share) return math.max(0, math.min(1, share)) end

---The share of the time at `at` that is serial, by Amdahl's law through both.
local function serial_share(at, other)
  return 1 - (other.time / at.time - 1) / (at.count / other.count - 1)
end

local function amdahl(at, serial, count) return at.time * (serial + (1 - serial) * at.count / count) end

local function doubt(timing)
  local interval = timing.interval
  local reach = interval and interval[1] > 0 and math.log(interval[2] / interval[1]) / 2 or 0
  return math.max(LEAST_DOUBT, NARROWER * reach)
end

---The logarithm of the noise that two timings give to the line through them, at `count`.
local function noise(at, other, count)
  local lever = math.log(count / at.count) / math.log(other.count / at.count)
  return math.sqrt((doubt(at) * (1 - lever)) ^ 2 + (doubt(other) * lever) ^ 2)
end

---The nearest timing that is a whole step from `at`, or else the furthest.
---@generic T : benchlua.Timing
---@param timings T[] in ascending order, as everywhere here
---@param at T the first or the last
---@return T
function predict.step_from(timings, at)
  local from, to, step = 1, #timings, 1
  if at ~= timings[1] then
    from, to, step = #timings, 1, -1
  end
  for index = from, to, step do
    local timing = timings[index] --[[@as benchlua.Timing]]
    local ratio = timing.count / at.count
    if math.max(ratio, 1 / ratio) >= STEP then return timings[index] end
  end
  return timings[to]
end

---The power of the count by which the serial share shrinks.
local function easing(timings, serial, fitted)
  local last, confirmed = timings[#timings], serial
  for _, earlier in ipairs(timings) do
    if earlier.count * STEP > last.count then break end
    confirmed = math.min(confirmed, clamp(serial_share(last, earlier)))
  end
  local most = MOST_EASING * clamp((1 - serial) / NEARLY_FLAT)
  return math.min(most, fitted.easing * (serial - confirmed))
end

---@return benchlua.Guess
local function above_largest(timings, count, lasts, fitted)
  local last = timings[#timings]
  local before, ratio = predict.step_from(timings, last), count / last.count
  local serial = clamp(serial_share(last, before))
  local power = lasts and 0 or -easing(timings, serial, fitted)
  if last.time > before.time then -- it goes on rising, at worst as if each worker added its cost
    power = math.min(1, math.log(last.time / before.time, last.count / before.count))
  end
  local time = last.time * (serial * ratio ^ power + (1 - serial) / ratio)
  local faster = math.min(fitted.faster * serial, lasts and fitted.slower or math.huge)
  return {
    time = time,
    low = math.max(last.time / ratio, time / ratio ^ faster),
    high = math.max(time, amdahl(last, serial, count)) * ratio ^ fitted.slower,
  }
end

---A loss to memory bandwidth lasts until the first domain is full. From there the work scales
---perfectly, as each further domain brings its own memory.
---@return benchlua.Guess
local function over_domains(timings, count, domain, fitted)
  local full = math.max(timings[#timings].count, math.min(domain, count))
  local start, ratio = above_largest(timings, full, true, fitted), count / full
  return {
    time = start.time / ratio,
    low = start.low / ratio,
    high = start.high / ratio * ratio ^ fitted.slower,
  }
end

---@return benchlua.Guess
local function with_band(time, distance, fitted)
  local factor = math.exp(fitted.slower * distance)
  return { time = time, low = time / factor, high = time * factor }
end

---@return benchlua.Guess
---@return number noise
local function guess(timings, count, known)
  local first, last, fitted = timings[1], timings[#timings], known.fitted or predict.FITTED
  if count > last.count then
    local found = known.domain and over_domains(timings, count, known.domain, fitted)
      or above_largest(timings, count, known.lasts, fitted)
    return found, noise(last, predict.step_from(timings, last), count)
  end
  if count < first.count then
    local after = predict.step_from(timings, first)
    local time = amdahl(first, clamp(serial_share(first, after)), count)
    return with_band(time, math.log(first.count / count), fitted), noise(first, after, count)
  end
  local upper = 2
  while timings[upper].count < count do
    upper = upper + 1
  end
  local left, right = timings[upper - 1], timings[upper]
  local from_left, to_right = math.log(count / left.count), math.log(right.count / count)
  local time = amdahl(right, serial_share(right, left), count)
  local distance = from_left * to_right / (from_left + to_right)
  return with_band(time, distance, fitted), noise(left, right, count)
end

---@param timings benchlua.Timing[] FEWEST or more
---@param count number
---@param known benchlua.Known?
---@return number time
---@return benchlua.Interval band
function predict.at(timings, count, known)
  local found, scatter = guess(timings, count, known or {})
  local function widened(edge)
    return math.min(WIDEST, math.exp(math.sqrt(math.log(edge / found.time) ^ 2 + scatter ^ 2)))
  end
  return found.time, { found.time / widened(found.low), found.time * widened(found.high) }
end

---Counts that divide a machine evenly: 1, 2, 3, 4, 6, 8, 12 and so on.
local function round_counts(most)
  local found, power = { 1 }, 2
  while power <= most do
    tables.append(found, { power, power // 2 * 3 })
    power = 2 * power
  end
  return found
end

---The count to measure next. A band is narrower near a measured count, so this is the round count
---that is nearest to `count` on the way to it, or else `count` itself.
---@param timings benchlua.Timing[]
---@param count integer
---@param boundary number? only counts above it tell anything, as they meet new hardware
---@return integer? # nil if `count` was measured
function predict.next(timings, count, boundary)
  local function distance(other) return math.abs(math.log(other / count)) end
  local best, least = count, math.huge
  for _, timing in ipairs(timings) do
    least = math.min(least, distance(timing.count))
  end
  if least == 0 then return nil end
  local is_below = count < timings[1].count
  for _, round in ipairs(round_counts(timings[#timings].count * predict.REACH)) do
    local is_on_the_way = is_below and round > count or not is_below and round < count
    if is_on_the_way and round > (boundary or 0) and distance(round) < least then
      best, least = round, distance(round)
    end
  end
  return best
end

return predict
