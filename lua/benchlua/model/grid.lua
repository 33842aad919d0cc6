-- The points of a plan, the part that each axis plays, and which of several points wins.
-- A count axis multiplies the workers, a choice axis is the user's to pick, and any other axis is
-- a condition: each combination of the conditions has a winner of its own.

local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"

local grid = {}

---@alias benchlua.AnyPlan benchlua.Plan|benchlua.StoredPlan
---@alias benchlua.Candidate {params: benchlua.Params, median: number}

---Whether a point is in the experiment, and was not dropped, as by `where`. For a tuning, only its
---conditions are checked.
---@param plan benchlua.AnyPlan
---@param params benchlua.Params
---@return boolean
function grid.keeps(plan, params)
  if not plan.kept then return true end
  return plan.kept[point.key(plan.tune and tables.merge(params, plan.baseline) or params)] == true
end

---The axes that list several values. An axis with one tells no points apart.
---@param plan benchlua.AnyPlan
---@return benchlua.Axis[]
function grid.varied(plan)
  return tables.filter(plan.axes, function(axis) return axis.values[2] ~= nil end)
end

---The axes of `tune`.
---@param plan benchlua.AnyPlan
---@return benchlua.Axis[]
function grid.knobs(plan)
  local is_knob = tables.set(plan.tune or {})
  return tables.filter(plan.axes, function(axis) return is_knob[axis.name] end)
end

---@param plan benchlua.AnyPlan
---@return number # how many ways there are to set the knobs, with no regard to `where`
function grid.combinations(plan)
  local product = 1.0
  for _, axis in ipairs(grid.knobs(plan)) do
    product = product * #axis.values
  end
  return product
end

---@param plan benchlua.AnyPlan
---@param params benchlua.Params
---@return benchlua.Params[] # the points that differ from it in one knob
function grid.neighbors(plan, params)
  local points = {}
  for _, axis in ipairs(grid.knobs(plan)) do
    for _, value in ipairs(axis.values) do
      local differs = value ~= params[axis.name]
      points[#points + 1] = differs and tables.merge(params, { [axis.name] = value }) or nil
    end
  end
  return points
end

---The points that are kept, with the first axis varying fastest. A search gives none, and a tuning
---gives only its baseline under each condition.
---@param plan benchlua.AnyPlan
---@return benchlua.Params[]
function grid.points(plan)
  local function is_kept(params) return grid.keeps(plan, params) end
  local function planned(axis)
    local value = (plan.baseline or {})[axis.name]
    return value == nil and axis or { name = axis.name, values = { value } }
  end
  return tables.filter(point.combinations(tables.map(plan.axes, planned)), is_kept)
end

---Every point that is kept, with all the counts that a search may try.
---@param plan benchlua.AnyPlan
---@return benchlua.Params[]
function grid.possible(plan)
  local function spelled_out(axis)
    if not axis.search then return axis end
    local values = {}
    for value = axis.search.min, axis.search.max do
      values[#values + 1] = value
    end
    return { name = axis.name, values = values }
  end
  return grid.points(tables.merge(plan, { axes = tables.map(plan.axes, spelled_out) }))
end

---Points that stand for the whole plan: all of a sweep, the two ends of a search, and each value of
---a tuning's knobs once.
---@param plan benchlua.AnyPlan
---@return benchlua.Params[]
function grid.outline(plan)
  local ends = tables.map(plan.axes, function(axis)
    local range = axis.search
    return range and { name = axis.name, values = { range.min, range.max } } or axis
  end)
  local points = grid.points(tables.merge(plan, { axes = ends }))
  local others = plan.tune and grid.neighbors(plan, points[1]) or {}
  tables.append(points, plan.keeps and tables.filter(others, plan.keeps) or others)
  return points[1] and points or { grid.possible(plan)[1] }
end

---Drops the points that `keep` refuses. The outcome is data, in `plan.kept`, so it can be stored.
---@param plan benchlua.AnyPlan
---@param keep fun(params: benchlua.Params): any
---@return benchlua.Params[] # those that are left
function grid.restrict(plan, keep)
  local before = grid.possible(plan)
  local left = tables.filter(before, keep)
  if #left < #before then
    plan.kept = tables.set(tables.map(left, function(params) return point.key(params) end))
  end
  return left
end

---@param plan benchlua.AnyPlan
---@return benchlua.Axis? # the first that is searched
function grid.searched(plan)
  return tables.find(plan.axes, function(axis) return axis.search end)
end

---@param plan benchlua.AnyPlan
---@return string[]
function grid.count_axes(plan) return plan.counts or { plan.scale } end

---The count axes, and then the other choices.
---@param plan benchlua.AnyPlan
---@return string[]
function grid.choice_axes(plan) return tables.chain(grid.count_axes(plan), plan.choose or {}) end

---Whether one answer spans several axes, or a choice that is no count.
---@param plan benchlua.AnyPlan
---@return boolean
function grid.is_joint(plan) return grid.count_axes(plan)[2] ~= nil or plan.choose ~= nil end

---The workers at a point: the product of the count axes.
---@param plan benchlua.AnyPlan
---@param params benchlua.Params
---@return number? # nil with no count axis; 0 or less, which often means "all", if an axis is so
function grid.count(plan, params)
  local product
  for _, name in ipairs(grid.count_axes(plan)) do
    local value = params[name] --[[@as number]]
    if value <= 0 then return value end
    product = (product or 1) * value
  end
  return product
end

---A point's values on the axes that are no choices.
---@param plan benchlua.AnyPlan
---@param params benchlua.Params
---@return benchlua.Params
function grid.conditions(plan, params)
  local conditions = tables.merge(params)
  for _, name in ipairs(grid.choice_axes(plan)) do
    conditions[name] = nil
  end
  return conditions
end

---A key that is equal for all points that compete with each other.
---@param plan benchlua.AnyPlan
---@param params benchlua.Params
---@return string
function grid.condition(plan, params) return point.key(grid.conditions(plan, params)) end

---The amount of work at a point, by which its result is divided for a comparison. With `weak`, the
---work grows with the count. A rate already allows for that.
---@param plan benchlua.AnyPlan
---@param params benchlua.Params
---@return number
function grid.work(plan, params)
  local count = plan.weak and plan.objective.direction == "minimize" and grid.count(plan, params)
  return count and count > 0 and count or 1
end

---The candidates as {candidate, count, median for the same work}: the fewest workers first, and
---among equals the better result.
local function ranked(plan, candidates)
  local entries = tables.map(candidates, function(candidate, place)
    local median = candidate.median / grid.work(plan, candidate.params)
    local count = grid.count(plan, candidate.params) or 1
    return { candidate = candidate, count = count, median = median, place = place }
  end)
  table.sort(entries, function(a, b)
    if a.count ~= b.count then return a.count < b.count end
    if a.median == b.median then return a.place < b.place end
    return objective.loss(plan.objective, a.median, b.median) < 0
  end)
  return entries
end

---@param plan benchlua.AnyPlan
---@param efficiency number
---@return boolean # whether it meets `min_efficiency`
function grid.is_efficient(plan, efficiency) return efficiency >= (plan.min_efficiency or 0) - 1e-12 end

local function scales_enough(plan, entry, baseline)
  if entry.median <= 0 or baseline.median <= 0 then return entry == baseline end
  local speedup = baseline.median / entry.median
  if plan.objective.direction == "maximize" then speedup = 1 / speedup end
  return grid.is_efficient(plan, speedup * baseline.count / entry.count)
end

---The point that speedups are measured against: the best of those with the fewest workers.
---@generic T
---@param plan benchlua.AnyPlan
---@param candidates T[] benchlua.Candidate
---@return T?
function grid.baseline(plan, candidates)
  local first = ranked(plan, candidates)[1]
  return first and first.candidate
end

---The winner has the fewest workers within the tolerance of the best, and among equals the better
---median. With `min_efficiency`, "the best" is that of the points that are so efficient.
---@generic T
---@param plan benchlua.AnyPlan
---@param candidates T[] benchlua.Candidate of one condition, with counts above 0, in any order
---@param baseline benchlua.Candidate? if it is not among the candidates
---@return T? fastest whatever its efficiency
---@return T? winner
function grid.winner(plan, candidates, baseline)
  local entries = ranked(plan, candidates)
  local fastest, winner = objective.choose(plan.objective, entries)
  if not fastest or not winner then return nil, nil end
  if plan.min_efficiency then
    local base = baseline and ranked(plan, { baseline })[1] or entries[1]
    local efficient = tables.filter(entries, function(it) return scales_enough(plan, it, base) end)
    winner = select(2, objective.choose(plan.objective, efficient)) or entries[1]
  end
  return fastest.candidate, winner.candidate
end

return grid
