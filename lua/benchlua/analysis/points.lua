-- Sorts the runs into points, and the points into curves: those that compete for one answer.

local bottleneck = require "benchlua.analysis.bottleneck"
local constraints = require "benchlua.model.constraints"
local grid = require "benchlua.model.grid"
local json = require "benchlua.base.json"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local rivals = require "benchlua.model.rivals"
local sides = require "benchlua.analysis.sides"
local stats = require "benchlua.base.stats"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local words = require "benchlua.analysis.words"
local count_axes = require "benchlua.analysis.count_axes"

local points = {}

---A point of the summary, with what only the analysis needs of it.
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
---@field ok_runs benchlua.Run[] those, and any that lack the objective
---@field whole_runs benchlua.Run[] those, and any that failed
---@field cut_off benchlua.Run[]

---The points that differ only in their choices: the smallest count first, and among equals the
---better one. All points, if no axis is a choice.
---@class benchlua.Curve
---@field plan benchlua.StoredPlan with the count axes that were found
---@field params benchlua.Params the conditions
---@field measurements benchlua.Measurement[]
---@field measured benchlua.Measurement[] those with a median; the first is the baseline
---@field beside benchlua.Measurement[] those that are not `measured` as their count is 0 or less

---A map that makes a missing item on first use.
local function made_on_demand(make)
  local made = {}
  return function(key, ...)
    made[key] = made[key] or make(...)
    return made[key]
  end
end

---The plan's points come first, so that they keep its order, and appear even with no run.
---@return benchlua.Curve[] # lines: the points that differ only on the first count axis
local function sort_runs(results, plan)
  local scale, curves = plan.scale, {}
  local curve_of = made_on_demand(function(params)
    local others = tables.merge(scale and params or {})
    if scale then others[scale] = nil end
    curves[#curves + 1] = { plan = plan, params = others, measurements = {} }
    return curves[#curves]
  end)
  local measurement_of = made_on_demand(function(params)
    local blank = { params = params, values = json.list {}, metrics = {} }
    blank.name = point.name(params, plan.axes)
    local measurement = { point = blank, params = params, count = grid.count(plan, params) }
    blank.count = grid.is_joint(plan) and measurement.count or nil
    measurement.name = words.choices(params, plan)
    measurement.runs, measurement.ok_runs, measurement.whole_runs, measurement.cut_off =
      {}, {}, {}, {}
    table.insert(
      curve_of(scale and point.key(params, scale) or "", params).measurements,
      measurement
    )
    return measurement
  end)
  local others = tables.filter(plan.axes, function(axis) return axis.name ~= scale end)
  for _, params in ipairs(scale and not plan.kept and point.combinations(others) or {}) do
    curve_of(point.key(params), params)
  end
  for _, params in ipairs(tables.append(grid.points(plan), results.state.untried or {})) do
    measurement_of(point.key(params), params)
  end
  for _, run in ipairs(results.runs) do
    local measurement = measurement_of(point.key(run.params), run.params)
    local value = objective.of(plan.objective, run)
    if value then
      table.insert(measurement.point.values, value)
      table.insert(measurement.runs, run)
    end
    if run.status == "ok" then table.insert(measurement.ok_runs, run) end
    if run.status == "cut-off" then table.insert(measurement.cut_off, run) end
    if status.is_whole(run) then table.insert(measurement.whole_runs, run) end
  end
  if not curves[1] then curve_of("", {}) end -- a search that has not begun
  return curves
end

---Fields of a point that are medians over its runs. A remote run's own figures are a launcher's.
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

local function core_hours(measurement)
  local wall = stats.median(tables.map(measurement.ok_runs, function(run) return run.wall end))
  local counts_cores = wall and (measurement.count or 0) > 0 and not measurement.ok_runs[1].server
  return counts_cores and measurement.count * wall / 3600 or nil
end

local function per_unit_of_work(result, work)
  if work == 1 then return result end
  local interval = result.ci and { result.ci[1] / work, result.ci[2] / work }
  return { median = result.median / work, ci = interval }
end

local function set_interval(measurement, plan, comparisons)
  measurement.point.ci = stats.interval(measurement.sorted, comparisons)
  measurement.per_work = per_unit_of_work(measurement.point, grid.work(plan, measurement.params))
end

local function measure(measurement, plan, comparisons)
  local result, values = measurement.point, measurement.point.values
  for field, of_run in pairs(MEDIANS) do
    result[field] = stats.median(tables.map(measurement.ok_runs, of_run))
  end
  result.n, result.metrics = #values, median_metrics(measurement.ok_runs)
  result.failed = #measurement.whole_runs - #measurement.ok_runs
  result.core_hours = core_hours(measurement)
  local limits = constraints.of(plan)
  if limits[1] and measurement.ok_runs[1] then
    result.limits, result.within_limits = constraints.judge(limits, measurement.ok_runs)
  end
  for _, run in ipairs(measurement.ok_runs[1] and {} or measurement.cut_off) do
    result.bound = math.max(result.bound or 0, run.bound)
  end
  measurement.sorted = stats.sorted(values)
  if result.n == 0 then return end
  local median, nearest = stats.quantile(measurement.sorted, 0.5), 1
  for index, value in ipairs(values) do
    if math.abs(value - median) < math.abs(values[nearest] - median) then nearest = index end
  end
  measurement.median, result.median, result.median_run =
    median, median, measurement.runs[nearest].run
  set_interval(measurement, plan, comparisons)
end

local function allow_for_luck(curve)
  local allowed = tables.filter(
    curve.measured,
    function(it) return it.point.within_limits ~= false end
  )
  local standing = grid.choice_axes(curve.plan)[1]
    and rivals.standing(curve.plan, allowed, curve.measured[1])
  if standing then set_interval(standing.winner, curve.plan, standing:comparisons()) end
end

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

---To many programs a count of 0 or -1 means "choose for me".
local function asked(measurement) return (measurement.count or 0) > 0 and measurement.count or nil end

local function relate(measurement, curve)
  local result, baseline = measurement.point, curve.measured[1]
  result.speedup, result.speedup_ci =
    points.speedup(curve.plan.objective, measurement.per_work, baseline.per_work)
  if measurement == baseline and result.speedup_ci then result.speedup_ci = { 1, 1 } end
  -- Among ways to split one count, none is more efficient than another except by its speed.
  local only_splits = curve.measured[2] and curve.measured[#curve.measured].count == baseline.count
  result.efficiency = result.speedup
      and asked(baseline)
      and asked(measurement)
      and not only_splits
      and result.speedup * baseline.count / measurement.count
    or nil
end

---Sets apart the counts that are no place on the curve, unless there are no others.
local function split(curve)
  local with_median = tables.filter(
    curve.measurements,
    function(measurement) return measurement.median end
  )
  curve.measured = tables.filter(with_median, asked)
  curve.beside = tables.filter(with_median, function(measurement) return not asked(measurement) end)
  if not curve.measured[1] then
    curve.measured, curve.beside = with_median, {}
  end
end

local function judge(measurement, curve, machine)
  if not measurement.ok_runs[1] then return end
  local result, baseline, plan = measurement.point, curve.measured[1], curve.plan
  if measurement.ok_runs[1].server then
    result.bottleneck, result.sides = sides.judge(measurement.ok_runs, machine, plan.objective)
    return
  end
  result.bottleneck, result.time, result.nodes = bottleneck.judge(measurement.ok_runs, {
    params = result.params,
    asked = asked(measurement),
    value = measurement.median,
    objective = plan.objective,
    machine = machine,
    baseline = baseline and asked(baseline) and baseline ~= measurement and {
      runs = baseline.ok_runs,
      value = baseline.median,
      asked = baseline.count,
      work = grid.work(plan, baseline.params) / grid.work(plan, measurement.params),
    } or nil,
  })
end

---The stored plan with the count axes that hold: those that were found, or none if a point lacks a
---number on one.
local function settled(results)
  local plan = tables.merge(results.experiment.plan)
  local function lacks(params, names, kind)
    return tables.find(
      names,
      function(name) return params[name] == nil or kind and type(params[name]) ~= kind end
    )
  end
  local function any_lacks(names, kind)
    return tables.find(grid.points(plan), function(params) return lacks(params, names, kind) end)
      or tables.find(results.runs, function(run) return lacks(run.params, names, kind) end)
  end
  if plan.counts then plan.scale = plan.counts[1] end
  if plan.choose and any_lacks(plan.choose) then plan.choose = nil end
  if any_lacks(grid.count_axes(plan), "number") then
    plan.scale, plan.counts = nil, nil
    return plan
  end
  local found, note = count_axes.find(results)
  plan.scale, plan.counts, plan.note = found and found[1] or plan.scale, found or plan.counts, note
  return plan
end

local function comes_first(a, b, goal)
  if a.count ~= b.count then return a.count < b.count end
  local is_within = a.point.within_limits == true
  if a.count and is_within ~= (b.point.within_limits == true) then return is_within end
  if a.median == b.median or not a.count then return a.index < b.index end
  return a.median ~= nil and (not b.median or objective.loss(goal, a.median, b.median) < 0)
end

local function by_condition(measurements, plan)
  local curves = {}
  local curve_of = made_on_demand(function(params)
    curves[#curves + 1] = { plan = plan, params = grid.conditions(plan, params), measurements = {} }
    return curves[#curves]
  end)
  for _, measurement in ipairs(measurements) do
    table.insert(
      curve_of(grid.condition(plan, measurement.params), measurement.params).measurements,
      measurement
    )
  end
  for _, curve in ipairs(curves) do
    table.sort(curve.measurements, function(a, b) return comes_first(a, b, plan.objective) end)
  end
  return curves
end

---A line as a curve of its own, in which a point's count is its value on the first count axis.
local function alone(line)
  local plan = tables.merge(line.plan)
  plan.counts, plan.choose = nil, nil
  local measurements = tables.map(
    line.measurements,
    function(measurement)
      return tables.merge(
        measurement,
        { count = measurement.params[plan.scale], point = tables.merge(measurement.point) }
      )
    end
  )
  local curve = { plan = plan, params = line.params, measurements = measurements }
  split(curve)
  for _, measurement in ipairs(measurements) do
    if measurement.median then relate(measurement, curve) end
  end
  return curve
end

---@param results benchlua.Results
---@return benchlua.Curve[]
---@return benchlua.Measurement[] # of all the curves; the first count axis varies fastest
---@return benchlua.Curve[] lines along that axis: the curves themselves, unless they span more
function points.curves(results)
  local plan, measurements = settled(results), {}
  local lines = sort_runs(results, plan)
  for _, line in ipairs(lines) do
    local scale = plan.scale
    if scale then
      table.sort(line.measurements, function(a, b) return a.params[scale] < b.params[scale] end)
    end
    for _, measurement in ipairs(line.measurements) do
      measurement.index = #measurements + 1
      measurements[measurement.index] = measurement
      measure(measurement, plan, results.state.adaptive and rivals.COMPARISONS)
    end
  end
  local curves = grid.is_joint(plan) and measurements[1] and by_condition(measurements, plan)
    or lines
  for _, curve in ipairs(curves) do
    split(curve)
    if results.state.adaptive then allow_for_luck(curve) end
    for _, measurement in ipairs(curve.measurements) do
      if measurement.median then relate(measurement, curve) end
      judge(measurement, curve, results.experiment.machine)
    end
  end
  if not plan.scale then return curves, measurements, {} end
  return curves, measurements, curves == lines and lines or tables.map(lines, alone)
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
