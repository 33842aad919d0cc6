-- Judges the meter of one CPU by the burner's own CPU clock. What the meter shows beyond that clock
-- is other tasks' time, which can only grow. If it falls, the meter is wrong.

local audit = {}

---Idle time and iowait are each rounded to 10 ms, and no meter is coarser.
local ROUNDING = 0.02

---The two clocks may differ by this share in rate, which is within the tolerance of a load.
local DRIFT = 0.01

---@class benchlua.Audit
---@field failed boolean? for good, as it is the kernel's way and no passing state
---@field private least number what the others must have used by now
local Audit = {}
Audit.__index = Audit

---@param time number seconds
---@param used number seconds that the meter shows beyond the burner's clock
---@param skew number the most seconds between the readings of the two
function Audit:check(time, used, skew)
  used = used + DRIFT * time
  if used + skew + ROUNDING < self.least then self.failed = true end
  self.least = math.max(self.least, used - skew)
end

---@return benchlua.Audit
function audit.new() return setmetatable({ least = -math.huge }, Audit) end

return audit
