-- The point whose output `same_output` takes to be right.

local grid = require "benchlua.model.grid"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"

local reference = {}

---A count of 0 or less often means "all".
local function workers(plan, params)
  local count = grid.count(plan, params) or 1
  return count > 0 and count or math.huge
end

---A key that is equal for the points whose outputs are compared. With no axis to choose from, that
---is all of them. Two revisions are always compared.
---@param plan benchlua.AnyPlan
---@param params benchlua.Params
---@return string
function reference.group(plan, params)
  if not grid.choice_axes(plan)[1] then return "" end
  return point.key(grid.conditions(plan, params), plan.revisions and "revision")
end

---The reference of a tuning is its baseline. That of a sweep is its first point with the least
---count.
---@param plan benchlua.AnyPlan
---@return fun(params: benchlua.Params): benchlua.Params # the reference under the same conditions
function reference.finder(plan)
  if plan.baseline then
    return function(params) return tables.merge(params, plan.baseline) end
  end
  local smallest = {}
  for _, params in ipairs(grid.possible(plan)) do
    local group = reference.group(plan, params)
    if not smallest[group] or workers(plan, params) < workers(plan, smallest[group]) then
      smallest[group] = params
    end
  end
  return function(params) return smallest[reference.group(plan, params)] end
end

---If the reference runs first, it needs no untimed run of its own.
---@param plan benchlua.AnyPlan
---@param points benchlua.Params[]
---@return benchlua.Params[] # with the references moved to the front
function reference.first(plan, points)
  if not plan.same_output then return points end
  local find, references, others = reference.finder(plan), {}, {}
  for _, params in ipairs(points) do
    table.insert(point.key(find(params)) == point.key(params) and references or others, params)
  end
  return tables.append(references, others)
end

---@param plan benchlua.AnyPlan
---@param params benchlua.Params of a reference
---@return string
function reference.name(plan, params)
  local label = point.label(params, plan.axes)
  return plan.baseline and "the baseline" or label ~= "" and label or "the command"
end

return reference
