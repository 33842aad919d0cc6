-- The strategy of the warm-up: the points of the first round, as often as `warmup` says.

local grid = require "benchlua.model.grid"
local search = require "benchlua.strategy.search"

local warmup = {}

---@class benchlua.Warmup : benchlua.Strategy
---@field package points benchlua.Params[]
---@field package rounds integer
---@field package last_start number?
---@field package deadline number?
local Warmup = {}
Warmup.__index = Warmup

---Whether its runs have used up their share of the budget.
---@param runs benchlua.Run[]
---@return boolean
function Warmup:is_late(runs)
  return runs[1] ~= nil and self.last_start ~= nil and runs[#runs].elapsed >= self.last_start
end

function Warmup:next(runs)
  if #runs >= self.rounds * #self.points or self:is_late(runs) then return {} end
  local params, round = self.points[#runs % #self.points + 1], #runs // #self.points + 1
  return { { purpose = "warm-up", params = params, round = round, deadline = self.deadline } }
end

---An experiment with a server gets no trials here, since the runner warms up each start of it.
---@param experiment benchlua.Experiment
---@param budget benchlua.Budget
---@return benchlua.Warmup
function warmup.new(experiment, budget)
  local plan = experiment.plan
  local self = { rounds = plan.restart_axes and 0 or plan.warmup, points = {} }
  if self.rounds > 0 then
    self.points = grid.searched(plan) and search.new(experiment).first or grid.points(plan)
  end
  self.last_start, self.deadline = budget:warmup_limits()
  return setmetatable(self, Warmup)
end

return warmup
