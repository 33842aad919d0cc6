-- How the points of a curve compare: by how much one is worse than another, and how surely.

local grid = require "benchlua.model.grid"
local objective = require "benchlua.model.objective"
local tables = require "benchlua.base.tables"

local margins = {}

---@param case benchlua.Case
---@param measurement benchlua.Measurement
---@param reference benchlua.Measurement
---@return number # the share by which `measurement` is worse
function margins.loss(case, measurement, reference)
  return objective.loss(case.goal, measurement.per_work.median, reference.per_work.median)
end

---The least and the most by which `measurement` may be worse than `reference`, as shares of it.
---@param goal benchlua.Objective
---@param measurement table a benchlua.Measurement with an interval, as is `reference`
---@param reference table
---@return number, number
function margins.loss_range(goal, measurement, reference)
  local own, other = measurement.per_work, reference.per_work
  local down = math.sqrt((own.median - own.ci[1]) ^ 2 + (other.ci[2] - other.median) ^ 2)
  local up = math.sqrt((own.ci[2] - own.median) ^ 2 + (other.median - other.ci[1]) ^ 2)
  local low = objective.loss(goal, own.median - down, other.median)
  local high = objective.loss(goal, own.median + up, other.median)
  return math.min(low, high), math.max(low, high)
end

---@param case benchlua.Case
---@param measurement benchlua.Measurement
---@return boolean # whether it meets `min_efficiency`
function margins.is_efficient(case, measurement)
  return grid.is_efficient(case.plan, measurement.point.efficiency or 1)
end

---@param case benchlua.Case
---@param among benchlua.Measurement[]? by default all contenders
---@return table # the best but for the recommended one
function margins.runner_up(case, among)
  local others = tables.filter(
    among or case.contenders,
    function(it) return it ~= case.recommended end
  )
  return (objective.choose(case.goal, others)) --[[@as table]]
end

return margins
