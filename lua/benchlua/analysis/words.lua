-- Phrases that the answers, the warnings and the comparison share. They may hold users' text.

local counts = require "benchlua.model.counts"
local format = require "benchlua.base.format"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"

local words = {}

local SHOW = { seconds = format.time, bytes = format.bytes }

---A value of the objective, with its unit.
---@param goal benchlua.Objective
---@param value number
---@return string
function words.value(goal, value)
  local show = SHOW[objective.FIELDS[goal.name]] or format.number
  return show(value, goal.time_unit)
end

---"1 thread", "4 ranks"; "n = 4" when the axis's name is no plain plural.
---@param axis string
---@param count number
---@return string
function words.count(axis, count)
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
function words.point(params, axes)
  if #axes == 0 then return "the command" end
  local name = point.name(params, axes) or #axes == 1 and params.command
  return name and ("'%s'"):format(name) or point.label(params, axes)
end

---A point's name within a sentence about its curve.
---@param sample benchlua.Sample
---@param plan benchlua.StoredPlan
---@return string
function words.sample(sample, plan)
  if sample.count then return words.count(plan.scale, sample.count) end
  return words.point(sample.point.params, plan.axes)
end

---"slower" or "faster" for wall time, and else "worse" or "better".
---@param goal benchlua.Objective
---@param worse boolean
---@return string
function words.change(goal, worse)
  if goal.name == "wall" and goal.direction == "minimize" then
    return worse and "slower" or "faster"
  end
  return worse and "worse" or "better"
end

return words
