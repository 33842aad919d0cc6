-- The strategy that checks for drift before new runs join a folder. One old point runs again,
-- outside the statistics. If its result differs from the old ones, it is repeated to make sure.

local drift = require "benchlua.measure.drift"
local objective = require "benchlua.model.objective"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"

local recheck = {}

---@class benchlua.Recheck : benchlua.Strategy
---@field past benchlua.Past? the point, if there is anything to check
---@field package goal benchlua.Objective
---@field package deadline number?
local Recheck = {}
Recheck.__index = Recheck

---@param runs benchlua.Run[]
---@return number[]? # nil if a run gave no result
function Recheck:values(runs)
  local done = tables.filter(runs, status.is_done)
  local values = tables.map(done, function(run) return objective.of(self.goal, run) end)
  return #values == #done and values or nil
end

function Recheck:next(runs)
  local past, values = self.past, self:values(runs)
  if not (past and values) or #values == drift.FEWEST then return {} end
  if values[1] and drift.direction(past, values[#values]) == 0 then return {} end
  return { { purpose = "recheck", params = past.params, deadline = self.deadline } }
end

---The old point with the most results, and of those the quickest; nil if enough old points run
---again in any case.
local function point_to_repeat(results, extension)
  local pasts, runs = drift.before(results, extension), results.experiment.plan.runs or 0
  local again = tables.sum(pasts, function(past) return math.max(0, runs - #past.sorted) end)
  table.sort(pasts, function(a, b)
    if #a.sorted ~= #b.sorted then return #a.sorted > #b.sorted end
    return a.wall < b.wall
  end)
  return again < drift.FEWEST and pasts[1] or nil
end

---@param results benchlua.Results
---@param budget benchlua.Budget
---@return benchlua.Recheck
function recheck.new(results, budget)
  local extensions = results.experiment.extensions or {}
  local latest, _, deadline = extensions[#extensions], budget:warmup_limits()
  local has_pairs = results.experiment.plan.tune or results.experiment.plan.revisions
  local is_due = latest and not latest.recheck and not has_pairs
  local past = is_due and point_to_repeat(results, latest) or nil
  local goal = results.experiment.plan.objective
  return setmetatable({ past = past, goal = goal, deadline = deadline }, Recheck)
end

return recheck
