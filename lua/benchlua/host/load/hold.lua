-- The controller of `hold` for a CPU with no gauge: burn the target, less what the others use.
-- It sees only numbers, so it can be tried on simulated readings.

local hold = {}

-- The idle meter moves in steps of 10 ms, so a long window is calm and a short one is quick.
-- The long one is used until the short one shows a change that is more than the meter's noise.
local LONG, SHORT = 0.4, 0.1
local CHANGE = 0.14

---@class benchlua.Hold
---@field private times number[]
---@field private used number[]
---@field private changed_at number
local Hold = {}
Hold.__index = Hold

---The others' share of the CPU since the last reading that is no later than `since`.
---@private
function Hold:others_since(since)
  local times, last = self.times, #self.times
  local first = last - 1
  while first > 1 and times[first] > since do
    first = first - 1
  end
  return (self.used[last] - self.used[first]) / (times[last] - times[first])
end

---@param time number seconds
---@param used number seconds of this CPU that other tasks have used so far
---@param target number from 0 to 1
---@return number # the share to burn now
function Hold:steer(time, used, target)
  local times = self.times
  if time > (times[#times] or -math.huge) then
    times[#times + 1], self.used[#times + 1] = time, used
  end
  if time - times[1] < SHORT / 2 then return 0 end -- it is too early to tell, so add no load
  while times[2] <= time - LONG do
    table.remove(times, 1)
    table.remove(self.used, 1)
  end
  local recent = self:others_since(time - SHORT)
  local others = self:others_since(math.min(time - SHORT, math.max(time - LONG, self.changed_at)))
  if math.abs(recent - others) > CHANGE then
    self.changed_at, others = time, recent
  end
  return target == 0 and 0 or target == 1 and 1 or math.max(0, math.min(1, target - others))
end

---@return benchlua.Hold
function hold.new() return setmetatable({ times = {}, used = {}, changed_at = -math.huge }, Hold) end

return hold
