-- How one point has changed between two experiments.

local grid = require "benchlua.model.grid"
local objective = require "benchlua.model.objective"
local sequential = require "benchlua.measure.sequential"
local shift = require "benchlua.measure.shift"
local stats = require "benchlua.base.stats"
local suspicion = require "benchlua.model.suspicion"
local tables = require "benchlua.base.tables"

local change = {}

---The chance of calling any point worse when none is. It is divided among the points, but no
---interval is narrower than a 95% one.
local FALSE_ALARM, WIDEST_TAIL = 0.05, 0.025

---@alias benchlua.Verdict
---| "worse"
---| "better"
---| "same"
---| "few" # there are too few runs for an interval
---| "broken" # only the old runs gave results, and new ones failed
---| "mended" # the old runs failed, and the new ones gave results
---| "dead" # both failed
---| "missing" # one side has no result, though nothing failed there
---| "cut" # one side's runs were cut off
---| "flawed" # the new runs gave results, and have a benchlua.NewFlaw
---| "suspect" # the new results are too good to be true

---What went wrong in a point's new runs. It has one of these fields.
---@class benchlua.NewFlaw
---@field broken benchlua.Measurement? some of its runs are broken
---@field ignored benchlua.Run? it ends with an exit status that was accepted
---@field breach benchlua.LimitReading?

---@class benchlua.Change
---@field params benchlua.Params
---@field old benchlua.Point
---@field new benchlua.Point
---@field measurements benchlua.Measurement[] the old one and the new one
---@field verdict benchlua.Verdict
---@field loss number? the share by which the new median is worse
---@field loss_ci benchlua.Interval?
---@field ratio number? new ÷ old, where all values are positive
---@field difference number? new - old, where they are not
---@field interval benchlua.Interval? of the ratio or the difference
---@field pairs integer? if the runs were made in pairs, whose median the figures above then are
---@field is_open boolean? more pairs could change the answer
---@field least benchlua.Change? at the smallest count under the same conditions; perhaps itself
---@field scales_worse boolean? its loss is clearly larger than that one's
---@field flaw benchlua.NewFlaw?
---@field suspicion benchlua.Suspicion? why the new runs are too good to be true
---@field is_witness_old boolean? that suspicion rests on an old run
---@field bottleneck {from: string, to: string}? if it has changed
---@field disturbance benchlua.Disturbance?

---@param tests integer how many points are compared
---@return number # the chance that the truth may lie beyond each end of an interval
function change.tail(tests) return math.min(WIDEST_TAIL, FALSE_ALARM / tests) end

local function logarithms(values)
  return tables.map(values, function(value) return math.log(value) end)
end

---@param base number? the old median, if the amounts are differences and not ratios
local function losses(amounts, goal, base)
  local function loss(amount) return objective.loss(goal, (base or 0) + amount, base or 1) end
  return stats.sorted(tables.map(amounts, loss))
end

local function compare_unpaired(found, old, new, plan, tail)
  found.loss = objective.loss(plan.objective, new.median, old.median)
  local interval, unchanged
  if old.sorted[1] > 0 and new.sorted[1] > 0 then
    interval = shift.interval(logarithms(old.sorted), logarithms(new.sorted), tail)
    interval = interval and { math.exp(interval[1]), math.exp(interval[2]) }
    found.ratio, unchanged = new.median / old.median, 1
  else
    interval = shift.interval(old.sorted, new.sorted, tail)
    found.difference, unchanged = new.median - old.median, 0
  end
  if not interval then return "few" end
  -- The rank test's interval can just miss the estimate from the medians, so it is stretched.
  local estimate = found.ratio or found.difference
  found.interval = { math.min(interval[1], estimate), math.max(interval[2], estimate) }
  found.loss_ci = losses(found.interval, plan.objective, found.difference and old.median)
  if found.interval[1] <= unchanged and unchanged <= found.interval[2] then return "same" end
  return found.loss > 0 and "worse" or "better"
end

local function compare_pairs(found, old, new, plan, tail)
  local limit = plan.revisions.limit
  local test = sequential.of(plan.objective, old.runs, new.runs, tail)
  found.pairs, found.is_open = #test.shifts, not test:is_clear(limit, plan.precision)
  if not test.shift then return "few" end
  found[test.unit and "difference" or "ratio"], found.interval, found.loss_ci = test:estimate()
  found.loss = test:loss()
  if not found.interval then return "few" end
  local verdict = found.loss_ci[1] > 0 and "worse" or found.loss_ci[2] < 0 and "better" or "same"
  found.is_open = found.is_open and (limit ~= nil or verdict == "same")
  return verdict
end

local function verdict_without_results(old, new)
  if new.point.bound or old.point.bound and new.median then return "cut" end
  if new.median then return old.point.failed > 0 and "mended" or "missing" end
  if new.point.failed == 0 then return "missing" end
  return old.median and "broken" or old.point.failed > 0 and "dead" or "missing"
end

local function is_ignored_failure(run) return (run.exit_code or 0) ~= 0 end

---An accepted exit status or a broken limit is a flaw only if the old runs did not have it.
local function flaw_of(old, new)
  if new.conduct.broken > 0 then return { broken = new } end
  local ignored = tables.find(new.ok_runs, is_ignored_failure)
  if ignored and old.ok_runs[1] and not tables.find(old.ok_runs, is_ignored_failure) then
    return { ignored = ignored }
  end
  local breach = tables.find(new.point.limits or {}, function(it) return it.breaches > 0 end)
  return breach and old.point.within_limits and { breach = breach } or nil
end

---@param old benchlua.Measurement
---@param new benchlua.Measurement
---@param plan benchlua.StoredPlan
---@param tail number
---@return benchlua.Change
function change.of(old, new, plan, tail)
  local found = { params = new.point.params, old = old.point, new = new.point }
  found.measurements = { old, new }
  local compare = plan.is_paired and compare_pairs or compare_unpaired
  found.verdict = old.median and new.median and compare(found, old, new, plan, tail)
    or verdict_without_results(old, new)
  if not new.median then return found end
  local of_build = suspicion.of_build(plan, new.conduct, old.conduct)
  found.suspicion = of_build or not old.conduct.suspicion and new.conduct.suspicion or nil
  found.flaw, found.is_witness_old = flaw_of(old, new), of_build and true
  found.verdict = found.flaw and "flawed"
    or found.suspicion and "suspect"
    or old.point.void and not new.point.void and "mended"
    or found.verdict
  return found
end

---A change as summary.json has it.
---@class benchlua.ChangedPoint
---@field params benchlua.Params
---@field ratio number?
---@field difference number?
---@field ci benchlua.Interval?
---@field verdict benchlua.Verdict
---@field pairs integer?

---@param found benchlua.Change
---@return benchlua.ChangedPoint
function change.point(found)
  local entry = { params = found.params, verdict = found.verdict, ci = found.interval }
  entry.ratio, entry.difference, entry.pairs = found.ratio, found.difference, found.pairs
  return entry
end

---Whether a point loses more than the smallest count does. Pairs end as soon as a point is clearly
---worse, which leaves its interval wide. So if the smallest count is not worse, it is enough that
---neither interval holds the other's loss.
local function loses_more(own, least)
  if least.verdict == "worse" then return own.loss_ci[1] > least.loss_ci[2] end
  return own.loss_ci[1] > least.loss and own.loss > least.loss_ci[2]
end

---Finds the changes that are worse than that of the smallest count, and so scale worse.
---@param all benchlua.Change[]
---@param plan benchlua.StoredPlan with the count axes that were found
function change.relate(all, plan)
  local function count(it) return it.measurements[2].count or 0 end
  local smallest = {}
  for _, it in ipairs(all) do
    local key = grid.condition(plan, it.params)
    local is_smaller = count(it) > 0 and (not smallest[key] or count(it) < count(smallest[key]))
    if it.loss_ci and is_smaller then smallest[key] = it end
  end
  for _, it in ipairs(all) do
    local least = smallest[grid.condition(plan, it.params)]
    it.least = least and count(least) < count(it) and least or it
    it.scales_worse = it.verdict == "worse" and loses_more(it, it.least)
  end
end

return change
