-- What an experiment minimizes or maximizes, and which results are better by it.

local tables = require "benchlua.base.tables"

local objective = {}

---A result that is worse than the best by no more than this share counts as equally good.
objective.TOLERANCE = 0.05

---The objectives that are fields of a run, with what they measure. Any other is a metric.
---@type table<string, "seconds"|"bytes">
objective.FIELDS = { wall = "seconds", user = "seconds", sys = "seconds", max_rss = "bytes" }

---Whether it measures speed. The wall time does, and any metric is taken for a time or a rate.
---@param goal benchlua.Objective
---@return boolean
function objective.is_speed(goal) return goal.name == "wall" or not objective.FIELDS[goal.name] end

---Whether the shortest run wins. A run that is cut off is then known to have lost.
---@param goal benchlua.Objective
---@return boolean
function objective.is_wall_time(goal) return goal.name == "wall" and goal.direction == "minimize" end

---@param goal benchlua.Objective|benchlua.Constraint
---@param run benchlua.Run
---@return number? # nil if the run failed or lacks it
function objective.of(goal, run)
  if run.status ~= "ok" then return nil end
  local value = (objective.FIELDS[goal.name] and run or run.metrics or {})[goal.name]
  return value and value - value == 0 and value or nil
end

---The share of `reference` by which `value` is worse; negative if it is better.
---@param goal benchlua.Objective
---@param value number
---@param reference number
---@return number # infinite if only the reference is zero
function objective.loss(goal, value, reference)
  if value == reference then return 0 end
  local worse_by = goal.direction == "maximize" and reference - value or value - reference
  return worse_by / math.abs(reference)
end

---Whether `value` is better than `reference`, or within the tolerance of it.
---@param goal benchlua.Objective
---@param value number
---@param reference number
---@return boolean
function objective.as_good(goal, value, reference)
  return objective.loss(goal, value, reference) <= objective.TOLERANCE + 1e-12
end

---@generic T
---@param goal benchlua.Objective
---@param candidates T[] each with a `median`, the cheapest first
---@return T? best
---@return T? recommended the first that is as good as the best
function objective.choose(goal, candidates)
  local best = candidates[1] --[[@as table]]
  for _, candidate in ipairs(candidates) do
    if objective.loss(goal, candidate.median, best.median) < 0 then best = candidate end
  end
  local function will_do(each) return objective.as_good(goal, each.median, best.median) end
  return best, tables.find(candidates, will_do)
end

return objective
