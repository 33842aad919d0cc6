-- Asks the model of search/ on a tuner's behalf. That model knows only knobs and costs.

local grid = require "benchlua.model.grid"
local objective = require "benchlua.model.objective"
local search = require "benchlua.strategy.tune.search"
local tables = require "benchlua.base.tables"
local tuning = require "benchlua.measure.tuning"

local advisor = {}

local function model_of(tuner)
  return search.new {
    knobs = grid.knobs(tuner.plan),
    seed = tuner.seed,
    keeps = function(knobs)
      local params = tables.merge(tuner.baseline, knobs)
      return not tuner.tried:cannot_build(params) and tuner.keeps(params)
    end,
  }
end

---A run that was cut off took at least its bound, and that is taken as its cost.
local function evidence(tuner)
  local goal = tuner.plan.objective
  return tables.map(tuner.tried.all, function(own)
    local entry = { params = own.params, excess = own.excess, source = own }
    local is_measured = not own.objection or own.objection == "limit" or own == tuner.tried.all[1]
    local value = is_measured and own.median
      or own.objection == "cut-off" and objective.is_wall_time(goal) and own.conduct.cut_off.bound
    entry.cost = value and (goal.direction == "maximize" and -value or value) or nil
    entry.failed = not value or nil
    return entry
  end)
end

---@param tuner benchlua.Tuner
---@param count integer
---@return benchlua.Params[] # new combinations; fewer if no more are left
function advisor.propose(tuner, count)
  return tables.map(
    model_of(tuner):propose(evidence(tuner), count),
    function(knobs) return tables.merge(tuner.baseline, knobs) end
  )
end

---@param tuner benchlua.Tuner
---@return benchlua.Combination[] # those that could be recommended, the likeliest winner first
function advisor.ranked(tuner)
  return tables.map(
    model_of(tuner):ranked(evidence(tuner)),
    function(entry) return not entry.source.objection and entry.source or nil end
  )
end

---@param tuner benchlua.Tuner
---@param params benchlua.Params
---@return string[] # its knobs that are not at the baseline, the one that seems to help least first
function advisor.by_effect(tuner, params)
  local names, cost = tuning.changed(tuner.plan, params), {}
  local estimate = model_of(tuner):estimator(evidence(tuner))
  for _, name in ipairs(names) do
    cost[name] = estimate(tuning.put_back(tuner.plan, params, { name }))
  end
  table.sort(names, function(a, b) return cost[a] < cost[b] or cost[a] == cost[b] and a < b end)
  return names
end

return advisor
