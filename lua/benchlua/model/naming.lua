-- What a point is called within a sentence. A name may hold users' text.

local counts = require "benchlua.model.counts"
local grid = require "benchlua.model.grid"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"

local naming = {}

---The values of these axes are clear without the axis's name.
local SPEAKS_FOR_ITSELF = { place = true, command = true }

---"1 thread", "4 ranks"; "n = 4" when the axis's name is no plain plural.
---@param axis string
---@param count number
---@return string
function naming.count(axis, count)
  axis = counts.NOUNS[axis] or axis
  local one = axis:match "^(%a+ss)es$"
    or axis:match "^(%a+[^hix]e)s$"
    or axis:match "^(%a+[^eisu])s$"
  if not one then return ("%s = %s"):format(axis, point.text(count)) end
  return ("%s %s"):format(point.text(count), count == 1 and one or axis)
end

---A point's name within a sentence.
---@param params benchlua.Params
---@param axes benchlua.Axis[]
---@return string
function naming.point(params, axes)
  if #axes == 0 then return "the command" end
  local name = point.name(params, axes) or #axes == 1 and params.command
  return name and ("'%s'"):format(name) or point.label(params, axes)
end

---A point's choices: "4 threads", "16 ranks × 2 threads (spread, block 64)".
---@param params benchlua.Params
---@param plan benchlua.StoredPlan
---@return string
function naming.choices(params, plan)
  local is_chosen = tables.set(plan.choose or {})
  local chosen = tables.filter(plan.axes, function(axis) return is_chosen[axis.name] end)
  if not plan.scale then
    local is_all = not chosen[1] or point.name(params, plan.axes)
    return naming.point(params, is_all and plan.axes or chosen)
  end
  local numbers = tables.map(grid.count_axes(plan), function(name)
    return naming.count(name, params[name] --[[@as number]])
  end)
  local has_equals = tables.find(numbers, function(number) return number:find " = " end)
  local others = tables.map(chosen, function(axis)
    local value = point.spelling(params[axis.name], axis)
    return SPEAKS_FOR_ITSELF[axis.name] and value or axis.name .. " " .. value
  end)
  return table.concat(numbers, has_equals and " and " or " × ")
    .. (others[1] and (" (%s)"):format(table.concat(others, ", ")) or "")
end

return naming
