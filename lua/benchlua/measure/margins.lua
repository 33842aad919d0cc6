-- How the points of a curve compare: by how much one is worse than another, and how surely.

local grid = require "benchlua.model.grid"
local objective = require "benchlua.model.objective"
local rivals = require "benchlua.model.rivals"
local tables = require "benchlua.base.tables"

local margins = {}

---A difference is clear from this many standard errors. That is more than the usual 2, since a few
---runs tell the noise only roughly.
local CLEAR_ERRORS = 2.5

---The share by which two single runs may differ, where no repeats tell the noise.
local UNKNOWN_NOISE = 0.3

---The noise is known from this many runs beyond each point's first.
local FEWEST_REPEATS = 2

---@param measured benchlua.Measurement[] those of one curve
---@return number? # a run's standard deviation, as a share of its median, if repeats tell it
function margins.noise(measured)
  local repeats = tables.sum(measured, function(it) return #it.sorted - 1 end)
  return repeats >= FEWEST_REPEATS and rivals.noise(measured) or nil
end

---@param choice benchlua.Choice
---@param measurement benchlua.Measurement
---@param reference benchlua.Measurement
---@return number # the share by which `measurement` is worse
function margins.loss(choice, measurement, reference)
  return objective.loss(choice.goal, measurement.per_work.median, reference.per_work.median)
end

---The least and the most by which `measurement` may be worse than `reference`, as shares of it. The
---two intervals are joined as independent errors.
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

---The same range from the curve's noise, for points that have too few runs for an interval.
---@param curve benchlua.Curve
---@param measurement benchlua.Measurement
---@param reference benchlua.Measurement
---@return number, number
function margins.loss_within_noise(curve, measurement, reference)
  local goal, noise = curve.plan.objective, curve.noise
  local runs, other_runs, reach = measurement.point.n, reference.point.n, UNKNOWN_NOISE
  if noise then
    -- A point with few runs adds little to the curve's noise, so its own counts if that is larger.
    for _, each in ipairs { measurement, reference } do
      noise = each.point.ci and noise or rivals.own_noise(each, noise)
    end
    local least = math.min(runs, other_runs) == 1 and rivals.ONE_RUN_DOUBT or 0
    reach = math.max(least, CLEAR_ERRORS * rivals.error(noise, runs, other_runs))
  end
  local own, other = measurement.per_work.median, reference.per_work.median
  local low = objective.loss(goal, own / (1 + reach), other)
  local high = objective.loss(goal, own * (1 + reach), other)
  return math.min(low, high), math.max(low, high)
end

---@param curve benchlua.Curve
---@param measurement benchlua.Measurement
---@param reference benchlua.Measurement
---@return boolean # whether noise cannot explain that `measurement` is worse
function margins.is_clearly_worse(curve, measurement, reference)
  if measurement.point.ci and reference.point.ci then
    return margins.loss_range(curve.plan.objective, measurement, reference) > 0
  end
  return margins.loss_within_noise(curve, measurement, reference) > 0
end

---@param choice benchlua.Choice
---@param measurement benchlua.Measurement
---@return boolean # whether it meets `min_efficiency`
function margins.is_efficient(choice, measurement)
  return grid.is_efficient(choice.plan, measurement.point.efficiency or 1)
end

---@param choice benchlua.Choice
---@param among benchlua.Measurement[]? by default all contenders
---@return table # the best but for the recommended one
function margins.runner_up(choice, among)
  local others = tables.filter(
    among or choice.contenders,
    function(it) return it ~= choice.recommended end
  )
  return (objective.choose(choice.goal, others)) --[[@as table]]
end

return margins
