-- Estimates the best result between two counts that were tried, from the slopes beside them. A
-- *level* is the logarithm of the throughput. A *slope* is its change per logarithm of the count,
-- so ideal scaling has a slope of 1.

local gaps = {}

---Real curves are rough, so even a flat one may have slopes this steep between two counts.
local ROUGH = 0.12

---A slope that grows by this much from one gap to the next shows a step or a cliff.
local KINK = 0.3

---A curve that falls more steeply than this may have gone over a cliff.
local STEEP = -0.5

---A gap whose counts differ by this factor may hold a whole step, unless it is flat.
local WIDE = 1.3

---A slope is read between counts that differ by at least this factor, or it would be noise.
local LEVER = 1.3

---@class benchlua.Mark a count that was tried
---@field count integer
---@field level number? absent if it failed, broke a limit or was cut off

---@class benchlua.Gap
---@field low benchlua.Mark
---@field high benchlua.Mark
---@field private rise number the steepest that the curve may climb from `low`
---@field private fall number? the steepest that it may drop to `high`; absent at a cliff
local Gap = {}
Gap.__index = Gap

local function slope(from, to)
  if not (from and to and from.level and to.level) then return nil end
  return (to.level - from.level) / math.log(to.count / from.count)
end

---The slope on the far side of marks[index], in the direction `step`.
local function slope_beyond(marks, index, step)
  local other = index + step
  while marks[other + step] do
    if math.abs(math.log(marks[other].count / marks[index].count)) >= math.log(LEVER) then break end
    other = other + step
  end
  return slope(marks[index], marks[other])
end

---The count at a share of the way through the gap.
---@param share number
---@return number
function Gap:count_at(share) return self.low.count * (self.high.count / self.low.count) ^ share end

---The highest level that the curve may have at a count.
---@param count number
---@return number? # nil between two counts with no level
function Gap:ceiling(count)
  local low, high = self.low, self.high
  if not low.level then return high.level end
  local from_low = low.level + self.rise * math.log(count / low.count)
  if not self.fall then return from_low end
  return math.min(from_low, high.level + self.fall * math.log(high.count / count))
end

---A curve that only bends downward stays below the slopes that lead into a gap from both sides.
---Where it bends upward at an end, the slope beyond that end says nothing.
local function gap_after(marks, index)
  local low, high = marks[index], marks[index + 1]
  local across = slope(low, high)
  local before, after = slope_beyond(marks, index, -1) or 1, slope_beyond(marks, index + 1, 1)
  local rise = math.max(ROUGH, math.min(before, 1), across or 0)
  if high.count >= WIDE * low.count and math.abs(across or 1) > ROUGH then
    rise = math.max(rise, 1)
  end
  if across and across > before + KINK then rise = math.max(1, 2 * across) end
  local is_cliff = not across or across < math.max(STEEP, (after or rise) - KINK)
  local fall = not is_cliff and math.max(ROUGH, -across, -(after or 0)) or nil
  return setmetatable({ low = low, high = high, rise = rise, fall = fall }, Gap)
end

---@param marks benchlua.Mark[] ascending
---@return benchlua.Gap[] # those with room for a count
function gaps.between(marks)
  local found = {}
  for index = 1, #marks - 1 do
    local has_room = marks[index + 1].count - marks[index].count > 1
    found[#found + 1] = has_room and gap_after(marks, index) or nil
  end
  return found
end

return gaps
