-- How the points of a curve compare: by how much one is worse than another, and how surely.

local objective = require "benchlua.model.objective"
local tables = require "benchlua.base.tables"

local margins = {}

---@param case benchlua.Case
---@param sample benchlua.Sample
---@param reference benchlua.Sample
---@return number # the share by which `sample` is worse
function margins.loss(case, sample, reference)
  return objective.loss(case.goal, sample.even.median, reference.even.median)
end

---The least and the most by which `sample` may be worse than `reference`, as shares of it.
---@param goal benchlua.Objective
---@param sample table a benchlua.Sample with an interval, as is `reference`
---@param reference table
---@return number, number
function margins.loss_range(goal, sample, reference)
  local own, other = sample.even, reference.even
  local down = math.sqrt((own.median - own.ci[1]) ^ 2 + (other.ci[2] - other.median) ^ 2)
  local up = math.sqrt((own.ci[2] - own.median) ^ 2 + (other.median - other.ci[1]) ^ 2)
  local low = objective.loss(goal, own.median - down, other.median)
  local high = objective.loss(goal, own.median + up, other.median)
  return math.min(low, high), math.max(low, high)
end

---@param case benchlua.Case
---@param sample benchlua.Sample
---@return boolean # whether it meets `min_efficiency`
function margins.is_efficient(case, sample)
  return (sample.point.efficiency or 1) >= (case.plan.min_efficiency or 0) - 1e-12
end

---@param case benchlua.Case
---@param among benchlua.Sample[]? by default all contenders
---@return table # the best but for the recommended one
function margins.runner_up(case, among)
  local others = tables.filter(
    among or case.contenders,
    function(it) return it ~= case.recommended end
  )
  return (objective.choose(case.goal, others)) --[[@as table]]
end

return margins
