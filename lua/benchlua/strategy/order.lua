-- The order of the trials within one round, after they have been shuffled.

local point = require "benchlua.model.point"
local reference = require "benchlua.model.reference"
local tables = require "benchlua.base.tables"

local order = {}

---Points that share a server's start stay together, which saves restarts.
---@generic T
---@param plan benchlua.StoredPlan
---@param items T[] each with its own table of `params`
---@param is_first boolean? the round is the first, in which the references of `same_output` lead
---@return T[]
function order.arrange(plan, items, is_first)
  local points, item_at = {}, {}
  for index, item in
    ipairs(items --[[@as table[] ]])
  do
    points[index], item_at[item.params] = item.params, item
  end
  if is_first then points = reference.first(plan, points) end
  return tables.map(point.grouped(points, plan.restart_axes), function(it) return item_at[it] end)
end

return order
