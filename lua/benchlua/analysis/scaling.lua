-- Along one curve: the best count, the one to recommend, and the law that it follows.

local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"
local usl = require "benchlua.analysis.usl"

local scaling = {}

---@class benchlua.Choice
---@field contenders benchlua.Sample[] those it was made among
---@field best benchlua.Sample?
---@field recommended benchlua.Sample?

---A lone command is not chosen, only measured.
local function eligible(curve)
  if #curve.samples == 1 and not curve.samples[1].count then return curve.measured end
  return tables.filter(
    curve.measured,
    function(sample) return objective.is_dependable(#sample.finished, sample.point.failed) end
  )
end

---After a search only the finalists contend: another count's few runs may be luck.
local function contenders(curve, state)
  local key = point.key(curve.params)
  local function is_own(record) return point.key(record.params) == key end
  local record = tables.find(state.search or {}, is_own)
  local finalists = tables.set(record and record.finalists or {})
  local all = eligible(curve)
  local kept = tables.filter(all, function(sample) return finalists[sample.count] end)
  return kept[1] and kept or all
end

---@param curve benchlua.Curve
---@param results benchlua.Results
---@return benchlua.Choice
function scaling.choose(curve, results)
  local among = contenders(curve, results.state)
  local best, recommended = objective.choose(results.experiment.plan.objective, among)
  return {
    contenders = among,
    best = best,
    recommended = best and best.count and recommended or best,
  }
end

local function fit_law(curve, experiment)
  local plan, counts, throughputs = experiment.plan, {}, {}
  for index, sample in ipairs(curve.measured) do
    if sample.median <= 0 then return nil end
    counts[index] = sample.count
    throughputs[index] = plan.objective.direction == "maximize" and sample.median
      or 1 / sample.median
  end
  local law = usl.fit(counts, throughputs)
  if law then
    law.words = usl.describe(law, plan.scale, counts[#counts], #experiment.machine.cpus)
  end
  return law
end

---@param curve benchlua.Curve
---@param choice benchlua.Choice
---@param experiment benchlua.Experiment
---@return benchlua.Scaling
function scaling.of(curve, choice, experiment)
  if not choice.best then return { params = curve.params } end
  return {
    params = curve.params,
    baseline = curve.measured[1].count,
    best = choice.best.count,
    recommended = choice.recommended.count,
    beside = curve.beside[1] and tables.map(curve.beside, function(each) return each.count end),
    usl = fit_law(curve, experiment),
  }
end

return scaling
