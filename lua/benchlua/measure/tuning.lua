-- What the runs of a tuning show under one combination of the conditions. Only the latest
-- confirmation gives figures. Its runs were made after the winner was chosen, so they do not
-- include the luck that made it the winner.

local constraints = require "benchlua.model.constraints"
local objective = require "benchlua.model.objective"
local paired = require "benchlua.measure.paired"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"

local tuning = {}

---@alias benchlua.Objection "build"|"check"|"failed"|"suspect"|"cut-off"|"limit"

---What the strategy and the analysis both know of a combination.
---@alias benchlua.TriedPoint benchlua.Measurement|benchlua.Combination

---@param plan benchlua.StoredPlan
---@param tried benchlua.TriedPoint
---@return benchlua.Constraint? # the first that one of its runs breaks
function tuning.broken_limit(plan, tried)
  return tables.find(constraints.of(plan), function(limit)
    local function breaks(run) return not constraints.holds(limit, objective.of(limit, run)) end
    return tables.find(
      tried.whole_runs,
      function(run) return run.status == "ok" and breaks(run) end
    )
  end)
end

---@param plan benchlua.StoredPlan
---@param tried benchlua.TriedPoint
---@return benchlua.Constraint? # the first for which none of its runs has a value
function tuning.unmeasured_limit(plan, tried)
  return tried.median
    and tables.find(constraints.of(plan), function(limit)
      return not tables.find(tried.whole_runs, function(run) return objective.of(limit, run) end)
    end)
end

---Why a combination cannot be recommended. One run is enough for that.
---@param plan benchlua.StoredPlan
---@param tried benchlua.TriedPoint
---@return benchlua.Objection?
function tuning.objection(plan, tried)
  local conduct = tried.conduct
  return conduct.ruled_out and conduct.ruled_out.ruled_out
    or conduct.broken > 0 and "failed"
    or conduct.suspicion and "suspect"
    or conduct.cut_off and conduct.runs == 0 and "cut-off"
    or tuning.broken_limit(plan, tried) and "limit"
    or nil
end

---@param plan benchlua.AnyPlan
---@param params benchlua.Params
---@return string[] # the knobs that are not at the baseline
function tuning.changed(plan, params)
  return tables.filter(plan.tune, function(name) return params[name] ~= plan.baseline[name] end)
end

---@param plan benchlua.StoredPlan
---@param params benchlua.Params
---@param names string[]
---@return benchlua.Params # with those knobs back at the baseline
function tuning.put_back(plan, params, names)
  local back = tables.merge(params)
  for _, name in ipairs(names) do
    back[name] = plan.baseline[name]
  end
  return back
end

---@param plan benchlua.AnyPlan
---@param params benchlua.Params
---@return string # "block 256, threads 24": only what differs from the baseline
function tuning.label(plan, params)
  local is_moved = tables.set(tuning.changed(plan, params))
  return point.label(
    params,
    tables.filter(plan.axes, function(axis) return is_moved[axis.name] end)
  )
end

---@param plan benchlua.StoredPlan
---@return number # the least lead that is worth leaving the baseline for
function tuning.least_lead(plan) return math.log(1 + plan.precision) end

---@return benchlua.Measurement? # the one that was last compared with the baseline
---@return integer first the round in which that began
local function latest_confirmation(curve, baseline)
  local tested, last, first = nil, 0, 1
  for _, measurement in ipairs(curve.measurements) do
    for _, run in ipairs(measurement ~= baseline and measurement.whole_runs or {}) do
      if run.stage == "confirm" and run.round > last then
        tested, last = measurement, run.round
      end
    end
  end
  for _, measurement in ipairs(curve.measurements) do
    local is_compared = measurement == tested or measurement == baseline
    for _, run in ipairs(measurement.whole_runs) do
      local belongs = run.stage == "effect" or run.stage == "confirm" and is_compared
      if not belongs and run.round < last then first = math.max(first, run.round + 1) end
    end
  end
  return tested, first
end

---@class benchlua.TuningVerdict
---@field plan benchlua.StoredPlan
---@field curve benchlua.Curve
---@field at fun(params: benchlua.Params): benchlua.Measurement?
---@field baseline benchlua.Measurement
---@field breach benchlua.Constraint? a limit that the baseline breaks
---@field searched integer combinations, with the baseline
---@field tested benchlua.Measurement? in the latest confirmation
---@field fresh fun(measurement: benchlua.Measurement): benchlua.Run[] its runs in that confirmation
---@field confirmation benchlua.Paired?
---@field search_ended benchlua.SearchEnding?
---@field is_cut_short boolean? a winner got too few pairs, or none
---@field recommended benchlua.Measurement? the tested one, or the baseline

---A gain is confirmed if its whole interval is above none. If the baseline breaks a limit, any
---combination that keeps the limits is recommended, even a slower one.
local function recommendation(verdict, is_finished)
  local plan, tested, found = verdict.plan, verdict.tested, verdict.confirmation
  if not verdict.baseline.conduct:is_dependable() then return nil end
  if tested and found.lead_ci and not tuning.objection(plan, tested) then
    local gains = found.lead_ci[1] > 0 and found.lead >= tuning.least_lead(plan)
    if gains or verdict.breach then return tested end
  end
  local has_looked = is_finished and verdict.searched > 1 and not verdict.is_cut_short
  return has_looked and not verdict.breach and verdict.baseline or nil
end

local function was_searched(measurement)
  local function is_trial(run) return run.stage == "search" or run.stage == "baseline" end
  return tables.find(measurement.whole_runs, is_trial) or tables.find(measurement.cut_off, is_trial)
end

---@param curve benchlua.Curve
---@param results benchlua.Results
---@return benchlua.TuningVerdict
function tuning.verdict(curve, results)
  local plan, by_key = curve.plan, {}
  for _, measurement in ipairs(curve.measurements) do
    by_key[point.key(measurement.params)] = measurement
  end
  local function at(params) return by_key[point.key(params)] end
  local baseline = at(tables.merge(curve.params, plan.baseline))
  local tested, first = latest_confirmation(curve, baseline)
  local function fresh(measurement)
    return tables.filter(
      measurement.whole_runs,
      function(run) return run.round >= first and (run.stage == "confirm" or run.stage == "effect") end
    )
  end
  local verdict = { plan = plan, curve = curve, at = at, baseline = baseline, fresh = fresh }
  verdict.breach = tuning.broken_limit(plan, baseline)
  verdict.searched, verdict.tested = #tables.filter(curve.measurements, was_searched), tested
  verdict.confirmation = tested and paired.compare(plan.objective, fresh(tested), fresh(baseline))
  local function is_own(search) return point.key(search.params) == point.key(curve.params) end
  local search = tables.find(results.state.tuning or {}, is_own) or {}
  local lacks_pairs = tested
    and not (verdict.confirmation.lead_ci or tuning.objection(plan, tested))
  verdict.search_ended, verdict.is_cut_short = search.ended, search.untested or lacks_pairs
  verdict.recommended = recommendation(verdict, results.state.ended)
  return verdict
end

---What one knob adds to the tested combination.
---@param verdict benchlua.TuningVerdict
---@param name string
---@return benchlua.Paired?
---@return benchlua.Objection? # to the combination with that knob put back
function tuning.effect(verdict, name)
  local plan, tested = verdict.plan, assert(verdict.tested)
  local without = verdict.at(tuning.put_back(plan, tested.params, { name }))
  if not without then return nil end
  local objection = tuning.objection(plan, without)
  if objection and without ~= verdict.baseline then return nil, objection end
  return paired.compare(plan.objective, verdict.fresh(tested), verdict.fresh(without))
end

return tuning
