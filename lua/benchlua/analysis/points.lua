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
local workers = require "benchlua.analysis.workers"

local points = {}

---A point of the summary, with what only the analysis needs of it.
---@class benchlua.Sample
---@field point benchlua.Point
---@field index integer in the summary's points
---@field params benchlua.Params
---@field name string within a sentence about its curve
---@field count number? the product of the count axes
---@field median number?
---@field even {median: number, ci: benchlua.Interval?} for the same work at every count
---@field sorted number[] `point.values`, in ascending order
---@field runs benchlua.Run[] one for each of `point.values`
---@field ok_runs benchlua.Run[] those, and any that lack the objective
---@field finished benchlua.Run[] those, and any that failed
---@field cut_off benchlua.Run[]

---The points that differ only in their choices: the smallest count first, and among equals the
---better one. All points, if no axis is a choice.
---@class benchlua.Curve
---@field plan benchlua.StoredPlan with the count axes that were found
---@field params benchlua.Params the conditions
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
---@return benchlua.Curve[] # lines: the points that differ only on the first count axis
local function sort_runs(results, plan)
  local scale, curves = plan.scale, {}
  local curve_of = made_on_demand(function(params)
    local others = tables.merge(scale and params or {})
    if scale then others[scale] = nil end
    curves[#curves + 1] = { plan = plan, params = others, samples = {} }
    return curves[#curves]
  end)
  local sample_of = made_on_demand(function(params)
    local blank = { params = params, values = json.list {}, metrics = {} }
    blank.name = point.name(params, plan.axes)
    local sample = { point = blank, params = params, count = grid.count(plan, params) }
    blank.count = grid.is_joint(plan) and sample.count or nil
    sample.name = words.choices(params, plan)
    sample.runs, sample.ok_runs, sample.finished, sample.cut_off = {}, {}, {}, {}
    table.insert(curve_of(scale and point.key(params, scale) or "", params).samples, sample)
    return sample
  end)
  local others = tables.filter(plan.axes, function(axis) return axis.name ~= scale end)
  for _, params in ipairs(scale and not plan.kept and point.combinations(others) or {}) do
    curve_of(point.key(params), params)
  end
  for _, params in ipairs(tables.append(grid.points(plan), results.state.untried or {})) do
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
    if run.status == "cut-off" then table.insert(sample.cut_off, run) end
    if status.is_whole(run) then table.insert(sample.finished, run) end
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

local function core_hours(sample)
  local wall = stats.median(tables.map(sample.ok_runs, function(run) return run.wall end))
  local counts_cores = wall and (sample.count or 0) > 0 and not sample.ok_runs[1].server
  return counts_cores and sample.count * wall / 3600 or nil
end

local function for_even_work(result, work)
  if work == 1 then return result end
  local interval = result.ci and { result.ci[1] / work, result.ci[2] / work }
  return { median = result.median / work, ci = interval }
end

local function set_interval(sample, plan, picks)
  sample.point.ci = stats.interval(sample.sorted, picks)
  sample.even = for_even_work(sample.point, grid.work(plan, sample.params))
end

local function measure(sample, plan, picks)
  local result, values = sample.point, sample.point.values
  for field, of_run in pairs(MEDIANS) do
    result[field] = stats.median(tables.map(sample.ok_runs, of_run))
  end
  result.n, result.metrics = #values, median_metrics(sample.ok_runs)
  result.failed = #sample.finished - #sample.ok_runs
  result.core_hours = core_hours(sample)
  local limits = constraints.of(plan)
  if limits[1] and sample.ok_runs[1] then
    result.limits, result.within_limits = constraints.judge(limits, sample.ok_runs)
  end
  for _, run in ipairs(sample.ok_runs[1] and {} or sample.cut_off) do
    result.bound = math.max(result.bound or 0, run.bound)
  end
  sample.sorted = stats.sorted(values)
  if result.n == 0 then return end
  local median, nearest = stats.quantile(sample.sorted, 0.5), 1
  for index, value in ipairs(values) do
    if math.abs(value - median) < math.abs(values[nearest] - median) then nearest = index end
  end
  sample.median, result.median, result.median_run = median, median, sample.runs[nearest].run
  set_interval(sample, plan, picks)
end

local function allow_for_luck(curve)
  local allowed = tables.filter(
    curve.measured,
    function(it) return it.point.within_limits ~= false end
  )
  local standing = grid.choice_axes(curve.plan)[1]
    and rivals.standing(curve.plan, allowed, curve.measured[1])
  if standing then set_interval(standing.winner, curve.plan, standing:picks()) end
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
local function asked(sample) return (sample.count or 0) > 0 and sample.count or nil end

local function relate(sample, curve)
  local result, baseline = sample.point, curve.measured[1]
  result.speedup, result.speedup_ci =
    points.speedup(curve.plan.objective, sample.even, baseline.even)
  if sample == baseline and result.speedup_ci then result.speedup_ci = { 1, 1 } end
  -- Among ways to split one count, none is more efficient than another except by its speed.
  local only_splits = curve.measured[2] and curve.measured[#curve.measured].count == baseline.count
  result.efficiency = result.speedup
      and asked(baseline)
      and asked(sample)
      and not only_splits
      and result.speedup * baseline.count / sample.count
    or nil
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

local function judge(sample, curve, machine)
  if not sample.ok_runs[1] then return end
  local result, baseline, plan = sample.point, curve.measured[1], curve.plan
  if sample.ok_runs[1].server then
    result.bottleneck, result.sides = sides.judge(sample.ok_runs, machine, plan.objective)
    return
  end
  result.bottleneck, result.time, result.nodes = bottleneck.judge(sample.ok_runs, {
    params = result.params,
    asked = asked(sample),
    value = sample.median,
    objective = plan.objective,
    machine = machine,
    baseline = baseline and asked(baseline) and baseline ~= sample and {
      runs = baseline.ok_runs,
      value = baseline.median,
      asked = baseline.count,
      work = grid.work(plan, baseline.params) / grid.work(plan, sample.params),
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
  local found, note = workers.find(results)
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

local function by_condition(samples, plan)
  local curves = {}
  local curve_of = made_on_demand(function(params)
    curves[#curves + 1] = { plan = plan, params = grid.conditions(plan, params), samples = {} }
    return curves[#curves]
  end)
  for _, sample in ipairs(samples) do
    table.insert(curve_of(grid.condition(plan, sample.params), sample.params).samples, sample)
  end
  for _, curve in ipairs(curves) do
    table.sort(curve.samples, function(a, b) return comes_first(a, b, plan.objective) end)
  end
  return curves
end

---A line as a curve of its own, in which a point's count is its value on the first count axis.
local function alone(line)
  local plan = tables.merge(line.plan)
  plan.counts, plan.choose = nil, nil
  local samples = tables.map(
    line.samples,
    function(sample)
      return tables.merge(
        sample,
        { count = sample.params[plan.scale], point = tables.merge(sample.point) }
      )
    end
  )
  local curve = { plan = plan, params = line.params, samples = samples }
  split(curve)
  for _, sample in ipairs(samples) do
    if sample.median then relate(sample, curve) end
  end
  return curve
end

---@param results benchlua.Results
---@return benchlua.Curve[]
---@return benchlua.Sample[] # of all the curves; the first count axis varies fastest
---@return benchlua.Curve[] lines along that axis: the curves themselves, unless they span more
function points.curves(results)
  local plan, samples = settled(results), {}
  local lines = sort_runs(results, plan)
  for _, line in ipairs(lines) do
    local scale = plan.scale
    if scale then
      table.sort(line.samples, function(a, b) return a.params[scale] < b.params[scale] end)
    end
    for _, sample in ipairs(line.samples) do
      sample.index = #samples + 1
      samples[sample.index] = sample
      measure(sample, plan, results.state.adaptive and rivals.LOOKS)
    end
  end
  local curves = grid.is_joint(plan) and samples[1] and by_condition(samples, plan) or lines
  for _, curve in ipairs(curves) do
    split(curve)
    if results.state.adaptive then allow_for_luck(curve) end
    for _, sample in ipairs(curve.samples) do
      if sample.median then relate(sample, curve) end
      judge(sample, curve, results.experiment.machine)
    end
  end
  if not plan.scale then return curves, samples, {} end
  return curves, samples, curves == lines and lines or tables.map(lines, alone)
end

---@param samples benchlua.Sample[] of one curve, in its order
---@param count number
---@return benchlua.Sample? # the best of the largest count below `count`
function points.below(samples, count)
  local found
  for _, other in ipairs(samples) do
    if other.count < count and other.count ~= (found or {}).count then found = other end
  end
  return found
end

return points
