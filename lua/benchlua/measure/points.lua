-- Collects the runs of one point, and computes its statistics.

local conduct = require "benchlua.model.conduct"
local constraints = require "benchlua.model.constraints"
local grid = require "benchlua.model.grid"
local json = require "benchlua.base.json"
local naming = require "benchlua.model.naming"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local progress = require "benchlua.model.progress"
local stats = require "benchlua.base.stats"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"

local points = {}

---A point with its runs. `point` is the part that goes into the summary.
---@class benchlua.Measurement
---@field point benchlua.Point
---@field index integer in the summary's points
---@field params benchlua.Params
---@field name string within a sentence about its curve
---@field count number? the product of the count axes
---@field median number?
---@field per_work {median: number, ci: benchlua.Interval?} for the same work at every count
---@field sorted number[] `point.values`, in ascending order
---@field runs benchlua.Run[] one for each of `point.values`
---@field ok_runs benchlua.Run[] those, and any that lack the objective; of a run that has a later
---window, only that
---@field whole_runs benchlua.Run[] those, and any that failed
---@field cut_off benchlua.Run[]
---@field conduct benchlua.Conduct

---@param params benchlua.Params
---@param plan benchlua.StoredPlan
---@return benchlua.Measurement # with no runs yet
function points.new(params, plan)
  local count = grid.count(plan, params)
  local self = { params = params, count = count, name = naming.choices(params, plan) }
  self.point = { params = params, values = json.list {}, metrics = {} }
  self.point.name = point.name(params, plan.axes)
  self.point.count = grid.is_joint(plan) and count or nil
  self.runs, self.ok_runs, self.whole_runs, self.cut_off = {}, {}, {}, {}
  self.conduct = conduct.new(plan, params)
  return self
end

---@param measurement benchlua.Measurement
---@param run benchlua.Run
---@param plan benchlua.StoredPlan
function points.add(measurement, run, plan)
  local value = objective.of(plan.objective, run)
  measurement.conduct:add(run)
  if value then
    table.insert(measurement.point.values, value)
    table.insert(measurement.runs, run)
  end
  if run.status == "ok" then table.insert(measurement.ok_runs, progress.evidence(run)) end
  if run.status == "cut-off" then table.insert(measurement.cut_off, run) end
  if status.is_whole(run) then table.insert(measurement.whole_runs, run) end
end

---Fields of a point that are medians over its runs. A remote run's figures are only its launcher's.
---@type table<string, fun(run: benchlua.Run): number?>
local MEDIANS = {
  cpus_used = function(run)
    if run.remote or not (run.user and run.sys and (run.wall or 0) > 0) then return nil end
    return (run.user + run.sys + (run.server and run.server.user + run.server.sys or 0)) / run.wall
  end,
  max_rss = function(run) return not run.remote and run.max_rss or nil end,
  load = function(run) return run.load and run.load.achieved end,
}

local function median_metrics(runs)
  local metrics = {}
  for _, run in ipairs(runs) do
    for name, value in pairs(run.metrics) do
      local values = metrics[name] or {}
      metrics[name], values[#values + 1] = values, value
    end
  end
  for name, values in pairs(metrics) do
    metrics[name] = stats.median(values)
  end
  return metrics
end

---The time of the whole job. Its interval covers both how much the runs differ, and how unsure each
---run is of its own projection.
local function add_projection(result, runs)
  local function seconds(run) return run.metrics[progress.PROJECTED] end
  local projecting = tables.filter(runs, seconds)
  local unsteady = tables.filter(
    runs,
    function(run) return run.progress and run.progress.unsteady end
  )
  result.unsteady = 2 * #unsteady > #runs or nil
  if 2 * #projecting < #runs or not runs[1] then return end
  local sorted = stats.sorted(tables.map(projecting, seconds))
  local function reach(side)
    return stats.median(tables.map(projecting, function(run)
      local own = (run.progress or {}).projected_ci
      return own and own[side] - seconds(run) or 0
    end))
  end
  local median, spread =
    stats.quantile(sorted, 0.5), stats.interval(sorted) or { sorted[1], sorted[#sorted] }
  result.projected = median
  result.projected_ci =
    { math.min(spread[1], median + reach(1)), math.max(spread[2], median + reach(2)) }
end

local function core_hours(measurement, plan)
  local wall = stats.median_of(measurement.ok_runs, "wall")
  if plan.progress then wall = measurement.point.projected end
  local counts_cores = wall and (measurement.count or 0) > 0 and not measurement.ok_runs[1].server
  return counts_cores and measurement.count * wall / 3600 or nil
end

local function per_unit_of_work(result, work)
  if work == 1 then return result end
  local interval = result.ci and { result.ci[1] / work, result.ci[2] / work }
  return { median = result.median / work, ci = interval }
end

---@param measurement benchlua.Measurement
---@param plan benchlua.StoredPlan
---@param comparisons integer? as for stats.interval
function points.set_interval(measurement, plan, comparisons)
  measurement.point.ci = stats.interval(measurement.sorted, comparisons)
  measurement.per_work = per_unit_of_work(measurement.point, grid.work(plan, measurement.params))
end

---Fills in the point from its runs.
---@param measurement benchlua.Measurement
---@param plan benchlua.StoredPlan
---@param comparisons integer?
function points.measure(measurement, plan, comparisons)
  local result, values = measurement.point, measurement.point.values
  for field, of_run in pairs(MEDIANS) do
    result[field] = stats.median(tables.map(measurement.ok_runs, of_run))
  end
  local whole = tables.filter(measurement.whole_runs, function(run) return run.status == "ok" end)
  result.n, result.metrics = #values, median_metrics(whole)
  if plan.progress then add_projection(result, whole) end
  result.failed = #measurement.whole_runs - #measurement.ok_runs
  local spoiled = measurement.conduct.broken - result.failed
  result.spoiled = spoiled > 0 and spoiled or nil
  result.ruled_out = measurement.conduct:ruling()
  result.core_hours = core_hours(measurement, plan)
  local limits = constraints.of(plan)
  if limits[1] and measurement.ok_runs[1] then
    result.limits, result.within_limits = constraints.judge(limits, whole)
  end
  for _, run in ipairs(measurement.ok_runs[1] and {} or measurement.cut_off) do
    result.bound = math.max(result.bound or 0, run.bound)
  end
  measurement.sorted = stats.sorted(values)
  if result.n == 0 then return end
  local median = stats.quantile(measurement.sorted, 0.5)
  local function distance(run) return math.abs(objective.of(plan.objective, run) - median) end
  measurement.median, result.median = median, median
  result.median_run = assert(tables.least(measurement.runs, distance)).run
  points.set_interval(measurement, plan, comparisons)
end

---To many programs a count of 0 or -1 means "choose for me".
---@param measurement benchlua.Measurement
---@return number? # its count, if that is a number of workers
function points.asked(measurement) return (measurement.count or 0) > 0 and measurement.count or nil end

---How many times better `result` is than `reference`; nil unless both are positive.
---@param goal benchlua.Objective
---@param result {median: number?, ci: benchlua.Interval?}
---@param reference {median: number?, ci: benchlua.Interval?}
---@return number?
---@return benchlua.Interval?
function points.speedup(goal, result, reference)
  if goal.direction == "maximize" then return stats.ratio(result, reference) end
  return stats.ratio(reference, result)
end

---@param measurements benchlua.Measurement[] of one curve, in its order
---@param count number
---@return benchlua.Measurement? # the best of the largest count below `count`
function points.below(measurements, count)
  local found
  for _, other in ipairs(measurements) do
    if other.count < count and other.count ~= (found or {}).count then found = other end
  end
  return found
end

return points
