-- What a prediction starts from: the times along one count axis, of a folder or of past jobs.

local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local predict = require "benchlua.measure.predict"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local lines = {}

---@class benchlua.LineTiming : benchlua.Timing
---@field value number as it was measured
---@field point benchlua.Point? in a folder

---@class benchlua.Line
---@field axis string
---@field params benchlua.Params the other axes
---@field goal benchlua.Objective what is predicted
---@field is_weak boolean? the work grows with the count
---@field width number? the cores that each unit of the axis takes, if it is known to take any
---@field timings benchlua.LineTiming[] in ascending order
---@field failed number[] counts at which no run gave a value

local WALL = { name = "wall", direction = "minimize" }

---A value beyond this could overflow the arithmetic, and so could one below its inverse.
local LARGEST = 1e100

---Whether the values are the seconds of a whole job.
---@param goal benchlua.Objective
---@return boolean
function lines.is_in_seconds(goal) return goal.name == "wall" or goal.name == "projected" end

local function work(line, count) return line.is_weak and count or 1 end

local function add(line, count, value, interval, result)
  if value < 1 / LARGEST or value > LARGEST then return end
  local time = line.goal.direction == "maximize" and 1 / value or value / work(line, count)
  local timing = { count = count, time = time, value = value, interval = interval, point = result }
  table.insert(line.timings, timing)
end

local function range(values)
  local sorted = stats.sorted(values)
  return { sorted[1], sorted[#sorted] }
end

local function in_order(line)
  table.sort(line.timings, function(a, b) return a.count < b.count end)
  table.sort(line.failed)
  return line
end

---@param axis string
---@param seconds table<integer, number[]> of the jobs at each count
---@return benchlua.Line
function lines.of_jobs(axis, seconds)
  local line = { axis = axis, params = {}, goal = WALL, width = 1, timings = {}, failed = {} }
  for count, repeats in pairs(seconds) do
    local interval = stats.interval(stats.sorted(repeats)) or range(repeats)
    add(line, count, stats.median(repeats), interval)
  end
  return in_order(line)
end

---What can be predicted of a folder: the whole job where runs were projected, or the objective.
---@param summary benchlua.Summary
---@return benchlua.Objective? # nil if the objective is no speed
function lines.goal(summary)
  local goal = summary.objective
  if tables.find(summary.points, function(result) return result.projected end) then
    return { name = "projected", direction = "minimize", time_unit = goal.time_unit }
  end
  local is_speed = objective.is_wall_time(goal) or not objective.FIELDS[goal.name]
  return is_speed and goal or nil
end

local function add_point(line, result)
  local count, value, interval = result.params[line.axis], result.median, result.ci
  if line.goal.name == "projected" then
    value, interval = result.projected, result.projected_ci
  end
  if type(count) ~= "number" or count <= 0 then return end
  if value and not result.void then
    add(line, count, value, interval or result.values[1] and range(result.values), result)
    line.width = result.core_hours and (result.count or count) / count or line.width
  elseif result.n == 0 and result.failed > 0 then
    table.insert(line.failed, count)
  end
end

---One line for each combination of the other axes.
---@param summary benchlua.Summary
---@param plan benchlua.StoredPlan
---@param axis string
---@return benchlua.Line[] # none if the objective is no speed
function lines.of_summary(summary, plan, axis)
  local goal = lines.goal(summary)
  local function key_of(result) return point.key(result.params, axis) end
  return tables.map(tables.groups(goal and summary.points or {}, key_of), function(results)
    local line = { axis = axis, goal = goal, is_weak = plan.weak, timings = {}, failed = {} }
    line.params = tables.merge(results[1].params)
    line.params[axis] = nil
    for _, result in ipairs(results) do
      add_point(line, result)
    end
    return in_order(line)
  end)
end

---The prediction in the line's own terms: a time, or a rate.
---@param line benchlua.Line
---@param count number
---@param known benchlua.Known?
---@return number value
---@return benchlua.Interval band
function lines.at(line, count, known)
  local time, band = predict.at(line.timings, count, known)
  if line.goal.direction == "maximize" then return 1 / time, { 1 / band[2], 1 / band[1] } end
  local factor = work(line, count)
  return factor * time, { factor * band[1], factor * band[2] }
end

return lines
