-- Sorts the runs into points, and the points into curves. A *curve* has the points that compete for
-- one answer. A *line* has those that differ only on the first count axis, and is what a chart
-- draws. The two are the same unless the answer spans several axes.

local conduct = require "benchlua.model.conduct"
local count_axes = require "benchlua.measure.count_axes"
local grid = require "benchlua.model.grid"
local margins = require "benchlua.measure.margins"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local points = require "benchlua.measure.points"
local rivals = require "benchlua.model.rivals"
local suspicion = require "benchlua.model.suspicion"
local tables = require "benchlua.base.tables"

local curves = {}

---The smallest count comes first, and within one count the better point. If no axis is a choice,
---one curve has all the points.
---@class benchlua.Curve
---@field plan benchlua.StoredPlan with the count axes that were found
---@field params benchlua.Params the conditions
---@field measurements benchlua.Measurement[]
---@field measured benchlua.Measurement[] those with a valid median; the first is the baseline
---@field beside benchlua.Measurement[] those that are not `measured` as their count is 0 or less
---@field noise number? of its runs, if any were repeated

---The plan's points come first, so that they keep its order, and appear even with no run.
local function sort_into_points(results, plan)
  local all = {}
  local measurement_at = tables.memo(function(_, params)
    all[#all + 1] = points.new(params, plan)
    return all[#all]
  end)
  for _, params in ipairs(tables.append(grid.points(plan), results.state.untried or {})) do
    measurement_at(point.key(params), params)
  end
  for _, run in ipairs(results.runs) do
    points.add(measurement_at(point.key(run.params), run.params), run, plan)
  end
  return all
end

---A search that has not begun has its lines too, though they have no points.
---@return benchlua.Curve[]
local function sort_into_lines(measurements, plan)
  local scale, lines = plan.scale, {}
  if not scale then return { { plan = plan, params = {}, measurements = measurements } } end
  local line_at = tables.memo(function(_, params)
    lines[#lines + 1] = { plan = plan, params = tables.merge(params), measurements = {} }
    lines[#lines].params[scale] = nil
    return lines[#lines]
  end)
  local others = tables.filter(plan.axes, function(axis) return axis.name ~= scale end)
  for _, params in ipairs(plan.kept and {} or point.combinations(others)) do
    line_at(point.key(params), params)
  end
  for _, each in ipairs(measurements) do
    table.insert(line_at(point.key(each.params, scale), each.params).measurements, each)
  end
  if not lines[1] then line_at("", {}) end
  for _, line in ipairs(lines) do
    table.sort(line.measurements, function(a, b) return a.params[scale] < b.params[scale] end)
  end
  return lines
end

---The winner may owe its place to lucky runs, the more so the more close rivals it has.
local function widen_winners_interval(curve)
  local allowed = tables.filter(
    curve.measured,
    function(it) return it.point.within_limits ~= false end
  )
  local standing = grid.choice_axes(curve.plan)[1]
    and rivals.standing(curve.plan, conduct.contenders(allowed), curve.measured[1])
  if standing then points.set_interval(standing.winner, curve.plan, standing:comparisons()) end
end

local function add_speedups(curve)
  local baseline, largest = curve.measured[1], curve.measured[#curve.measured]
  -- Ways to split one count have no efficiency, since it would only repeat their speedup.
  local has_one_count = curve.measured[2] and largest.count == baseline.count
  for _, measurement in ipairs(curve.measurements) do
    local result = measurement.point
    if measurement.median and not (result.void and curve.measurements[2]) then
      result.speedup, result.speedup_ci =
        points.speedup(curve.plan.objective, measurement.per_work, baseline.per_work)
      if measurement == baseline and result.speedup_ci then result.speedup_ci = { 1, 1 } end
      local scales = points.asked(baseline) and points.asked(measurement) and not has_one_count
      local speedup = scales and result.speedup
      result.efficiency = speedup and speedup * baseline.count / measurement.count or nil
    end
  end
end

---Leaves out the points whose runs skipped the work, and those with a count of 0 or less, unless
---there are no others.
local function find_measured(curve)
  local with_median = tables.filter(curve.measurements, function(it) return it.median end)
  local real = tables.filter(with_median, function(it) return not it.point.void end)
  with_median = real[1] and real or with_median
  curve.measured = tables.filter(with_median, points.asked)
  curve.beside = tables.filter(with_median, function(it) return not points.asked(it) end)
  if not curve.measured[1] then
    curve.measured, curve.beside = with_median, {}
  end
end

---A copy of the stored plan, with the count axes that the runs show. It has none if some point
---lacks a number on one of them.
local function with_count_axes(results)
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

---The first point is the baseline, so within a count those that may be recommended come first.
local function comes_first(a, b, goal)
  if a.count ~= b.count then return a.count < b.count end
  local is_within = a.point.within_limits == true
  if a.count and is_within ~= (b.point.within_limits == true) then return is_within end
  local is_sound = a.conduct:is_sound()
  if a.count and a.median and b.median and is_sound ~= b.conduct:is_sound() then return is_sound end
  if a.median == b.median or not a.count then return a.index < b.index end
  return a.median ~= nil and (not b.median or objective.loss(goal, a.median, b.median) < 0)
end

local function sort_into_curves(measurements, plan)
  local function condition_of(it) return grid.condition(plan, it.params) end
  return tables.map(
    tables.groups(measurements, condition_of),
    function(own)
      return { plan = plan, params = grid.conditions(plan, own[1].params), measurements = own }
    end
  )
end

local function mark_suspects(curve)
  suspicion.judge(curve.plan, tables.map(curve.measurements, function(it) return it.conduct end))
  for _, measurement in ipairs(curve.measurements) do
    measurement.point.suspect = measurement.conduct.suspicion and true or nil
    measurement.point.void = measurement.conduct:is_void() or nil
  end
end

---A line as a curve of its own, in which a point's count is its value on the first count axis.
local function as_curve(line)
  local plan = tables.merge(line.plan)
  plan.counts, plan.choose = nil, nil
  local measurements = tables.map(
    line.measurements,
    function(it)
      return tables.merge(it, { count = it.params[plan.scale], point = tables.merge(it.point) })
    end
  )
  local curve = { plan = plan, params = line.params, measurements = measurements }
  find_measured(curve)
  add_speedups(curve)
  return curve
end

---@param results benchlua.Results
---@return benchlua.Curve[]
---@return benchlua.Measurement[] # of all the curves; the first count axis varies fastest
---@return benchlua.Curve[] lines none without a count axis
function curves.of(results)
  local plan, measurements = with_count_axes(results), {}
  local lines = sort_into_lines(sort_into_points(results, plan), plan)
  for _, line in ipairs(lines) do
    tables.append(measurements, line.measurements)
  end
  -- Stopping as soon as an interval is narrow favours lucky runs, so such intervals are widened.
  local comparisons = results.state.adaptive and rivals.COMPARISONS or nil
  for index, measurement in ipairs(measurements) do
    measurement.index = index
    points.measure(measurement, plan, comparisons)
  end
  local is_joint = grid.is_joint(plan) and measurements[1]
  local all = is_joint and sort_into_curves(measurements, plan) or lines
  for _, curve in ipairs(all) do
    mark_suspects(curve)
    if is_joint then
      table.sort(curve.measurements, function(a, b) return comes_first(a, b, plan.objective) end)
    end
    find_measured(curve)
    curve.noise = margins.noise(curve.measured)
    if results.state.adaptive then widen_winners_interval(curve) end
    add_speedups(curve)
  end
  if not plan.scale then return all, measurements, {} end
  return all, measurements, is_joint and tables.map(lines, as_curve) or lines
end

return curves
