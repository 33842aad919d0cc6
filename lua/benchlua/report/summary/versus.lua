-- Several commands in one sweep: each against the first, at every point of the other axes.

local change = require "benchlua.measure.change"
local json = require "benchlua.base.json"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"

local versus = {}

---@class benchlua.Versus
---@field command benchlua.Value
---@field against benchlua.Value the first command
---@field confidence number of each interval
---@field points benchlua.ChangedPoint[] whose `params` lack the command

---@param measurements benchlua.Measurement[]
---@param plan benchlua.StoredPlan
---@return benchlua.Versus[]? # nil unless there are several commands, and another axis
function versus.of(measurements, plan)
  local axis = tables.find(plan.axes, function(it) return it.name == "command" end)
  if not (axis and axis.values[2] and plan.axes[2]) then return nil end
  local first, references = axis.values[1], {}
  for _, it in ipairs(measurements) do
    if it.params.command == first and it.median then
      references[point.key(it.params, "command")] = it
    end
  end
  local function reference(it) return references[point.key(it.params, "command")] end
  local others = tables.filter(
    measurements,
    function(it) return it.params.command ~= first and it.median and reference(it) end
  )
  local tail = change.tail(#others)
  local all = tables.map(axis.values, function(command)
    local points = tables.map(others, function(it)
      if it.params.command ~= command then return nil end
      local entry = change.point(change.of(reference(it), it, plan, tail))
      entry.params = tables.merge(it.params)
      entry.params.command = nil
      return entry
    end)
    return points[1]
      and {
        command = command,
        against = first,
        confidence = 1 - 2 * tail,
        points = json.list(points),
      }
  end)
  return all[1] and all
end

return versus
