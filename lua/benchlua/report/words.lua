-- Phrases that the answers, the warnings and the comparison share. They may hold users' text.

local counts = require "benchlua.model.counts"
local format = require "benchlua.base.format"
local grid = require "benchlua.model.grid"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"

local words = {}

local SHOW = { seconds = format.time, bytes = format.bytes }

---Axes whose values need no name before them.
local SPEAKS_FOR_ITSELF = { place = true, command = true }

---A value of the objective, with its unit.
---@param goal benchlua.Objective
---@param value number
---@return string
function words.value(goal, value)
  local show = SHOW[objective.FIELDS[goal.name]] or format.number
  return show(value, goal.time_unit)
end

---What stands in place of the median of a point that was cut off: "> 1.20 s".
---@param goal benchlua.Objective
---@param result benchlua.Point
---@param show (fun(seconds: number): string)?
---@return string?
function words.bound(goal, result, show)
  if not result.bound then return nil end
  if goal.name ~= "wall" then return "cut off" end
  return "> " .. (show and show(result.bound) or words.value(goal, result.bound))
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

---A point's choices: "4 threads", "16 ranks × 2 threads (spread, block 64)".
---@param params benchlua.Params
---@param plan benchlua.StoredPlan
---@return string
function words.choices(params, plan)
  local is_chosen = tables.set(plan.choose or {})
  local chosen = tables.filter(plan.axes, function(axis) return is_chosen[axis.name] end)
  if not plan.scale then
    local is_all = not chosen[1] or point.name(params, plan.axes)
    return words.point(params, is_all and plan.axes or chosen)
  end
  local numbers = tables.map(grid.count_axes(plan), function(name)
    return words.count(name, params[name] --[[@as number]])
  end)
  local has_equals = tables.find(numbers, function(number) return number:find " = " end)
  local others = tables.map(chosen, function(axis)
    local value = point.spelling(params[axis.name], axis)
    return SPEAKS_FOR_ITSELF[axis.name] and value or axis.name .. " " .. value
  end)
  return table.concat(numbers, has_equals and " and " or " × ")
    .. (others[1] and (" (%s)"):format(table.concat(others, ", ")) or "")
end

---The same where there is little room: "16 × 2, spread".
---@param params benchlua.Params
---@param plan benchlua.StoredPlan
---@return string
function words.brief(params, plan)
  local function values(names)
    return tables.map(names, function(name) return point.text(params[name]) end)
  end
  local parts = { table.concat(values(grid.count_axes(plan)), " × ") }
  return table.concat(tables.append(parts, values(plan.choose or {})), ", ")
end

---A point's name after another's, where a plain count needs no noun: "4 threads are faster than 2".
---@param measurement benchlua.Measurement
---@param plan benchlua.StoredPlan
---@return string
function words.again(measurement, plan)
  if measurement.count == 1 and grid.count_axes(plan)[2] then return "1 worker" end
  return grid.is_joint(plan) and measurement.name or point.text(measurement.count)
end

---"redis-server (pid 42)", "lmp (pid 42) and 3 more".
---@param processes benchlua.Attached[]
---@return string
function words.processes(processes)
  local first = ("%s (pid %d)"):format(processes[1].name, processes[1].pid)
  return processes[2] and ("%s and %d more"):format(first, #processes - 1) or first
end

---"lock", or with a server "server: lock".
---@param found benchlua.Bottleneck?
---@return string?
function words.kind(found)
  local is_sided = found and found.side and found.kind ~= "competition"
  return found and (is_sided and found.side .. ": " or "") .. found.kind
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
