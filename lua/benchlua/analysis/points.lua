-- Sorts the runs into points, and the points into curves along the scale axis.

local bottleneck = require "benchlua.analysis.bottleneck"
local json = require "benchlua.base.json"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local points = {}

---A point of the summary, with what only the analysis needs of it.
---@class benchlua.Sample
---@field point benchlua.Point
---@field index integer in the summary's points
---@field count number? its value on the scale axis
---@field median number?
---@field sorted number[] `point.values`, in ascending order
---@field runs benchlua.Run[] one for each of `point.values`
---@field ok_runs benchlua.Run[] those, and any that lack the objective
---@field finished benchlua.Run[] those, and any that failed

---The points that differ only on the scale axis, the smallest count first. All, if there is none.
---@class benchlua.Curve
---@field params benchlua.Params the other axes
---@field samples benchlua.Sample[]
---@field measured benchlua.Sample[] those with a median; the first is the baseline
---@field beside benchlua.Sample[] those that are not `measured` as their count is 0 or less

---A map that makes a missing item on first use.
local function made_on_demand(make)
  local made = {}
  return function(key, ...)
    made[key] = made[key] or make(...)
    return made[key]
  end
end

---The plan's points come first, so that they keep its order, and appear even with no run.
local function sort_runs(results, scale)
  local plan, curves = results.experiment.plan, {}
  local curve_of = made_on_demand(function(params)
    local others = tables.merge(scale and params or {})
    if scale then others[scale] = nil end
    curves[#curves + 1] = { params = others, samples = {} }
    return curves[#curves]
  end)
  local sample_of = made_on_demand(function(params)
    local blank = { params = params, values = json.list {}, metrics = {} }
    blank.name = point.name(params, plan.axes)
    local sample = { point = blank, count = scale and params[scale] }
    sample.runs, sample.ok_runs, sample.finished = {}, {}, {}
    table.insert(curve_of(scale and point.key(params, scale) or "", params).samples, sample)
    return sample
  end)
  local others = tables.filter(plan.axes, function(axis) return axis.name ~= scale end)
  for _, params in ipairs(scale and point.combinations(others) or {}) do
    curve_of(point.key(params), params)
  end
  for _, params in ipairs(point.combinations(plan.axes)) do
    sample_of(point.key(params), params)
  end
  for _, run in ipairs(results.runs) do
    local sample = sample_of(point.key(run.params), run.params)
    local value = objective.of(plan.objective, run)
    if value then
      table.insert(sample.point.values, value)
      table.insert(sample.runs, run)
    end
    if run.status == "ok" then table.insert(sample.ok_runs, run) end
    if run.status ~= "interrupted" then table.insert(sample.finished, run) end
  end
  return curves
end

---Fields of a point that are medians over its runs. A remote run's own figures are a launcher's.
---@type table<string, fun(run: benchlua.Run): number?>
local MEDIANS = {
  cpus_used = function(run)
    if run.remote or not (run.user and run.sys and (run.wall or 0) > 0) then return nil end
    return (run.user + run.sys) / run.wall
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

local function measure(sample)
  local result, values = sample.point, sample.point.values
  for field, of_run in pairs(MEDIANS) do
    result[field] = stats.median(tables.map(sample.ok_runs, of_run))
  end
  result.n, result.metrics = #values, median_metrics(sample.ok_runs)
  result.failed = #sample.finished - #sample.ok_runs
  sample.sorted = stats.sorted(values)
  if result.n == 0 then return end
  local median, nearest = stats.quantile(sample.sorted, 0.5), 1
  for index, value in ipairs(values) do
    if math.abs(value - median) < math.abs(values[nearest] - median) then nearest = index end
  end
  sample.median, result.median, result.ci = median, median, stats.interval(sample.sorted)
  result.median_run = sample.runs[nearest].run
end

---How many times better `result` is than `reference`; nil unless both are positive.
---@param goal benchlua.Objective
---@param result benchlua.Point
---@param reference benchlua.Point
---@return number?
---@return benchlua.Interval?
function points.speedup(goal, result, reference)
  if goal.direction == "maximize" then return stats.ratio(result, reference) end
  return stats.ratio(reference, result)
end

---To many programs a count of 0 or -1 means "choose for me".
local function asked(sample) return (sample.count or 0) > 0 and sample.count or nil end

local function relate(sample, baseline, goal)
  local result = sample.point
  result.speedup, result.speedup_ci = points.speedup(goal, result, baseline.point)
  if sample == baseline and result.speedup_ci then result.speedup_ci = { 1, 1 } end
  if result.speedup and asked(baseline) and asked(sample) then
    result.efficiency = result.speedup * baseline.count / sample.count
  end
end

---Sets apart the counts that are no place on the curve, unless there are no others.
local function split(curve)
  local with_median = tables.filter(curve.samples, function(sample) return sample.median end)
  curve.measured = tables.filter(with_median, asked)
  curve.beside = tables.filter(with_median, function(sample) return not asked(sample) end)
  if not curve.measured[1] then
    curve.measured, curve.beside = with_median, {}
  end
end

local function judge(sample, baseline, experiment)
  if not sample.ok_runs[1] then return end
  local result = sample.point
  result.bottleneck, result.time, result.nodes = bottleneck.judge(sample.ok_runs, {
    params = result.params,
    asked = asked(sample),
    value = sample.median,
    objective = experiment.plan.objective,
    machine = experiment.machine,
    baseline = baseline and asked(baseline) and baseline ~= sample and {
      runs = baseline.ok_runs,
      value = baseline.median,
      asked = baseline.count,
    } or nil,
  })
end

---The plan's scale axis, if every point has a number on it.
local function scale_axis(results)
  local plan = results.experiment.plan
  local function lacks_count(params) return type(params[plan.scale]) ~= "number" end
  local uncounted = tables.find(point.combinations(plan.axes), lacks_count)
    or tables.find(results.runs, function(run) return lacks_count(run.params) end)
  return not uncounted and plan.scale or nil
end

---@param results benchlua.Results
---@return benchlua.Curve[]
---@return benchlua.Sample[] # of all the curves, in order
---@return string? scale
function points.curves(results)
  local scale, samples = scale_axis(results), {}
  local curves = sort_runs(results, scale)
  for _, curve in ipairs(curves) do
    if scale then table.sort(curve.samples, function(a, b) return a.count < b.count end) end
    for _, sample in ipairs(curve.samples) do
      sample.index = #samples + 1
      samples[sample.index] = sample
      measure(sample)
    end
    split(curve)
    for _, sample in ipairs(curve.samples) do
      if sample.median then relate(sample, curve.measured[1], results.experiment.plan.objective) end
      judge(sample, curve.measured[1], results.experiment)
    end
  end
  return curves, samples, scale
end

return points
