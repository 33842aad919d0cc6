-- Keeps a collector to a share of one CPU, by telling it how long to wait.

local budget = {}

---@class benchlua.CpuBudget
---@field private share number
---@field private most number
---@field private credit number
local Budget = {}
Budget.__index = Budget

---@param cost number seconds of CPU time that were used
---@param seconds number that have passed since the last call
---@return number wait seconds until the cost is paid off; 0 if it is already
function Budget:spend(cost, seconds)
  self.credit = math.min(self.most, self.credit + self.share * seconds) - cost
  return math.max(0, -self.credit / self.share)
end

---Drops what is still owed.
function Budget:forgive() self.credit = math.max(0, self.credit) end

---@param share number of one CPU, from 0 to 1
---@param credit number seconds by which it may run ahead, so that a short run gets enough samples
---@return benchlua.CpuBudget
function budget.new(share, credit)
  return setmetatable({ share = share, most = credit, credit = credit }, Budget)
end

return budget
