-- Chooses a curve's best point and the one to recommend, and fits a scaling law to it.

local conduct = require "benchlua.model.conduct"
local grid = require "benchlua.model.grid"
local tables = require "benchlua.base.tables"
local tuning = require "benchlua.measure.tuning"
local usl = require "benchlua.measure.usl"

local scaling = {}

---@class benchlua.Choice
---@field curve benchlua.Curve
---@field plan benchlua.StoredPlan the curve's
---@field goal benchlua.Objective
---@field is_race boolean? a point that was clearly beaten got few runs
---@field contenders benchlua.Measurement[] the points that could have won
---@field best benchlua.Measurement?
---@field recommended benchlua.Measurement?

---A lone command has nothing to lose to, so its broken runs do not take its result away.
local function contenders(curve)
  local within = tables.filter(
    curve.measured,
    function(it) return it.point.within_limits ~= false and not it.point.ruled_out end
  )
  if #curve.measurements == 1 and not curve.measurements[1].count then return within end
  return conduct.contenders(within)
end

---@param curve benchlua.Curve
---@param results benchlua.Results
---@return benchlua.Choice
function scaling.choose(curve, results)
  local plan, among = curve.plan, contenders(curve)
  local choice = { curve = curve, plan = plan, goal = plan.objective, contenders = among }
  if plan.tune then
    choice.recommended = tuning.verdict(curve, results).recommended
    choice.best = choice.recommended
  else
    choice.best, choice.recommended = grid.winner(plan, among, curve.measured[1])
  end
  choice.is_race = results.state.adaptive and grid.choice_axes(plan)[1] ~= nil
  return choice
end

---Whether the choice is more than a count on a plain curve, so that its cost matters.
---@param plan benchlua.StoredPlan
---@return boolean
function scaling.is_weighed(plan)
  return grid.is_joint(plan) or plan.min_efficiency ~= nil or plan.weak == true
end

local function fit_law(curve)
  local plan, counts, throughputs = curve.plan, {}, {}
  for index, measurement in ipairs(curve.measured) do
    -- The law assumes a fixed amount of work, so it does not hold for weak scaling.
    if measurement.median <= 0 or grid.work(plan, measurement.params) ~= 1 then return nil end
    counts[index] = measurement.count
    throughputs[index] = plan.objective.direction == "maximize" and measurement.median
      or 1 / measurement.median
  end
  return usl.fit(counts, throughputs)
end

---@param choice benchlua.Choice along a line
---@return benchlua.Scaling
function scaling.of(choice)
  local curve = choice.curve
  if not choice.best then return { params = curve.params } end
  return {
    params = curve.params,
    baseline = curve.measured[1].count,
    best = choice.best.count,
    recommended = choice.recommended.count,
    beside = curve.beside[1] and tables.map(curve.beside, function(each) return each.count end),
    usl = fit_law(curve),
  }
end

return scaling
