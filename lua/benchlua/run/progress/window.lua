-- The rate within one stretch of a job's progress, and how sure it is.

local period = require "benchlua.run.progress.period"
local stats = require "benchlua.base.stats"

local window = {}

---The work that was done by each time, in seconds since the start. Both only rise.
---@class benchlua.Marks
---@field times number[]
---@field works number[]

---@class benchlua.RateWindow
---@field first integer the mark at which its stretch begins
---@field from number seconds since the start, as is `to`
---@field to number
---@field middle {time: number, work: number} the mean time and work of its marks
---@field swing number the most seconds by which the job is ahead of its mean rate, or behind it
---@field rate number
---@field work number the work done within the window
---@field units number that work, or the number of steps if that is larger
---@field error number the share by which the rate may be off
---@field parts integer
---@field scatter number the standard deviation of the parts' times, as a share of their mean
---@field drift number the share by which it becomes slower throughout
---@field drift_error number the standard error of that
---@field period number? seconds; the window holds a whole number of them

---A stretch is cut into this many steps of equal work at most, which bounds the cost.
local STEPS = 200

---The window is cut into about this many parts, and their scatter gives the error.
local PARTS = 8

---A window of periods may end this many steps early, so that no block begins beside a pause.
local LEEWAY = 6

---@return number[] # the times at equal steps of work, up to the last mark
local function resampled(marks, first, step)
  local times, works, at = marks.times, marks.works, first
  local even, steps = {}, math.floor((works[#works] - works[first]) / step + 1e-6)
  for index = 0, steps do
    local work = works[#works] - (steps - index) * step
    while at + 1 < #works and works[at + 1] < work do
      at = at + 1
    end
    local share = (work - works[at]) / (works[at + 1] - works[at])
    even[index + 1] = times[at] + share * (times[at + 1] - times[at])
  end
  return even
end

---@return number[] times at equal steps of work
---@return number step
---@return integer? # the steps in a period, which are cut to fit it
local function in_steps(marks, first)
  local works = marks.works
  local step = (works[#works] - works[first]) / math.min(STEPS, #works - first)
  local times = resampled(marks, first, step)
  local length = period.of(times)
  if not length then return times, step end
  step = step * length / math.ceil(length)
  return resampled(marks, first, step), step, math.ceil(length)
end

---Shifts the blocks so that their edges are far from any pause. A period is known only to one step,
---so a pause at an edge could be counted in either block.
---@return integer last the index at which the last block ends
local function calmest_end(times, length, count)
  local best, least = #times, math.huge
  for last = #times, math.max(count * length + 1, #times - length + 1), -1 do
    local nearby = 0
    for edge = last - count * length, last, length do
      local from, to = math.max(1, edge - 2), math.min(#times, edge + 2)
      nearby = nearby + (times[to] - times[from]) / (to - from)
    end
    if last == #times and length > LEEWAY then nearby = math.huge end -- one side is unseen
    if nearby < least then
      best, least = last, nearby
    end
  end
  return best
end

---@param blocks number[] the seconds of each
---@return number[] # the means of neighbouring ones, if they are many
local function parts_of(blocks)
  local parts, count = {}, #blocks >= 2 * PARTS and PARTS or #blocks
  for index = 1, count do
    local from, to = (index - 1) * #blocks // count + 1, index * #blocks // count
    parts[index] = stats.mean(table.move(blocks, from, to, 1, {}))
  end
  return parts
end

local function add_errors(found, parts)
  local count, mean = #parts, assert(stats.mean(parts))
  local squares, leverage, moment, halves = 0, 0, 0, 0
  for index, seconds in ipairs(parts) do
    local place, excess = index - (count + 1) / 2, seconds / mean - 1
    squares, leverage, moment = squares + excess ^ 2, leverage + place ^ 2, moment + place * excess
    halves = halves + (place > 0 and excess or place < 0 and -excess or 0) / (count // 2)
  end
  found.parts, found.scatter = count, math.sqrt(squares / (count - 1))
  -- The factor approximates Student's t. A slow change shows only as a difference between the two
  -- halves.
  found.error = math.max((2 + 4 / (count - 1)) * found.scatter / math.sqrt(count), math.abs(halves))
  local unexplained = math.max(0, squares - moment ^ 2 / leverage)
  found.drift = count * moment / leverage
  found.drift_error = count > 3 and count * math.sqrt(unexplained / (count - 2) / leverage)
    or math.huge
end

---@param marks benchlua.Marks
---@param first integer the mark at which the stretch begins; two or more follow it
---@return benchlua.RateWindow
function window.of(marks, first)
  local times, step, repeats = in_steps(marks, first)
  local steps = #times - 1
  local length = repeats or math.max(1, steps // PARTS)
  local count = (steps - math.min(LEEWAY, (repeats or 1) - 1)) // length
  count = math.max(2, count)
  local last, blocks = repeats and calmest_end(times, length, count) or #times, {}
  for edge = last - (count - 1) * length, last, length do
    blocks[#blocks + 1] = times[edge] - times[edge - length]
  end
  local inside = table.move(times, last - count * length, last, 1, {})
  local found = { first = first, from = inside[1], to = times[last], swing = 0 }
  found.work, found.units = count * length * step, count * length * math.max(1, step)
  found.rate = found.work / (found.to - found.from)
  local center, end_work = (#inside + 1) / 2, marks.works[#marks.works] - (#times - last) * step
  found.middle = { time = stats.mean(inside), work = end_work - found.work / 2 }
  for index, time in ipairs(inside) do
    local due = found.middle.time + (index - center) * step / found.rate
    found.swing = math.max(found.swing, math.abs(time - due))
  end
  found.period = repeats and (found.to - found.from) / count
  add_errors(found, parts_of(blocks))
  return found
end

return window
