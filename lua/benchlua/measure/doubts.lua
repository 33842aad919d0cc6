-- The reasons why more runs or more counts may change a choice.

local grid = require "benchlua.model.grid"
local margins = require "benchlua.measure.margins"
local objective = require "benchlua.model.objective"
local points = require "benchlua.measure.points"
local rivals = require "benchlua.model.rivals"
local tables = require "benchlua.base.tables"

local doubts = {}

local is_efficient, loss, loss_range = margins.is_efficient, margins.loss, margins.loss_range

---A curve is still gaining if twice the count would be this many times as good.
local GAIN_PER_DOUBLING = 1.25

---A count is still named as the answer if another may be better by this share at most.
local REGRET = 3 * objective.TOLERANCE

---@param choice benchlua.Choice
---@return benchlua.Measurement? # a contender that may win, and has too few runs for an interval
function doubts.unsure(choice)
  local standing = choice.is_race and rivals.standing(choice.plan, choice.contenders)
  return tables.find(choice.contenders, function(measurement)
    if measurement.point.ci then return false end
    return not standing or measurement == choice.recommended or standing:is_rival(measurement)
  end)
end

---Whether the runs leave it open that another point is the one to use. A point of the smallest
---count costs no more, so it need only be as good. Any other must possibly be much better.
local function may_replace(choice, other)
  local curve, chosen = choice.curve, choice.recommended
  if other == chosen or not is_efficient(choice, other) then return false end
  if other.count == choice.contenders[1].count then
    return not margins.is_clearly_worse(curve, other, chosen)
  end
  -- The intervals would not do here, since a beaten point's spans all of its few runs.
  return margins.loss_within_noise(curve, other, chosen) < -REGRET
end

---@param choice benchlua.Choice
---@return benchlua.Measurement? # the best contender that the runs cannot tell from the winner
function doubts.rival(choice)
  local open = tables.filter(choice.contenders, function(it) return may_replace(choice, it) end)
  return (grid.winner(choice.plan, open))
end

---Whether the interval of a point's efficiency holds `share`.
local function may_cross(measurement, share)
  local result = measurement.point
  if not (result.efficiency and result.speedup_ci) then return false end
  local per_speedup = result.efficiency / result.speedup
  return result.speedup_ci[1] * per_speedup < share and share < result.speedup_ci[2] * per_speedup
end

---A point whose interval leaves room for another answer.
---@param choice benchlua.Choice
---@return benchlua.Measurement?
---@return ("equal"|"efficient"|"wasteful"|"enough"|"better")? # it may be as good, on the other
---side of `min_efficiency`, good enough with fewer workers, or clearly better
function doubts.too_close(choice)
  local measured = tables.filter(choice.contenders, function(it) return it.point.ci end)
  if doubts.unsure(choice) or #measured < 2 then return nil end
  local plan, goal, chosen = choice.plan, choice.goal, assert(choice.recommended)
  if not tables.find(measured, function(it) return it.count ~= chosen.count end) then
    local second = margins.runner_up(choice, measured)
    return loss_range(goal, second, chosen) <= 0 and second or nil, "equal"
  end
  for _, other in ipairs(plan.min_efficiency and measured or {}) do
    local matters = other == chosen or loss(choice, chosen, other) > objective.TOLERANCE
    if matters and may_cross(other, plan.min_efficiency) then
      return other, is_efficient(choice, other) and "wasteful" or "efficient"
    end
  end
  local eligible = tables.filter(measured, function(it) return is_efficient(choice, it) end)
  local best = grid.winner(plan, eligible) or chosen
  for _, other in ipairs(eligible) do
    if other.count < chosen.count then
      if loss_range(goal, other, best) <= objective.TOLERANCE then return other, "enough" end
    elseif other ~= chosen and select(2, loss_range(goal, chosen, other)) > objective.TOLERANCE then
      return other, "better"
    end
  end
end

---@param choice benchlua.Choice
---@return boolean # whether the curve is still steep at the largest count
function doubts.is_gaining(choice)
  local best, chosen, all = choice.best, choice.recommended, choice.curve.measurements
  if not (choice.contenders[2] and best and best.count) then return false end
  if best.count ~= all[#all].count or not is_efficient(choice, best) then return false end
  -- Among counts as close as 31 and 32, a steep curve gains less than the tolerance.
  local lower = chosen ~= best and chosen or points.below(choice.contenders, best.count)
  if not (lower and margins.is_clearly_worse(choice.curve, lower, best)) then return false end
  local doublings = lower.count > 0 and math.log(best.count / lower.count, 2) or math.huge
  return 1 + loss(choice, lower, best) >= GAIN_PER_DOUBLING ^ doublings
end

---A point that could be the answer, and that more runs may put on the other side of a limit.
---@param choice benchlua.Choice
---@return benchlua.Measurement?
---@return benchlua.LimitReading?
function doubts.near_limit(choice)
  local chosen = choice.recommended
  for _, measurement in ipairs(choice.curve.measured) do
    local readings = measurement.point.limits or {}
    local open = tables.find(readings, function(reading) return reading.in_doubt end)
    local is_out = tables.find(readings, function(it) return not (it.kept or it.in_doubt) end)
    local matters = not chosen
      or measurement == chosen
      or not measurement.point.within_limits
        and not objective.as_good(choice.goal, chosen.per_work.median, measurement.per_work.median)
    if open and not is_out and matters then return measurement, open end
  end
end

return doubts
