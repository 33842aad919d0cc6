-- Brings the metrics of two folders into the same units, in memory.

local constraints = require "benchlua.model.constraints"
local fault = require "benchlua.base.fault"
local metric = require "benchlua.model.metric"
local metrics = require "benchlua.run.metrics"
local printed_units = require "benchlua.base.printed_units"
local stored = require "benchlua.run.metrics.stored"
local tables = require "benchlua.base.tables"

local function convert_folder(results, name, unit)
  local plan, own = results.experiment.plan, stored.unit(results.runs, name)
  for _, run in ipairs(tables.filter(results.runs, function(run) return run.metrics[name] end)) do
    local from = stored.unit_in(run, name)
    if plan.patterns or from ~= "" then
      run.metrics[name] = printed_units.convert(run.metrics[name], from, unit)
      if not run.metrics[name] and name == plan.objective.name then
        local cause = "'%s' cannot be compared: its unit is '%s' in one run, and '%s' in another"
        fault.raise(cause, name, from, unit)
      end
    end
  end
  for _, limit in ipairs(own and constraints.of(plan) or {}) do
    if limit.name == name and not metric.named_unit(name) then
      plan[limit.direction][name] = printed_units.convert(limit.limit, own or "", unit)
        or limit.limit
    end
  end
end

---Converts a metric of `other` to the unit and the pick that it has in `leader`. A folder of 0.1.0
---has stored neither, so its output is read again.
local function align_one(leader, other, name)
  local each, own = leader.experiment.plan.patterns[name], other.experiment.plan.patterns
  if own and not own[name] then return end -- a function's values have no unit
  for _, run in ipairs(own and {} or other.runs) do
    if
      stored.recover_unit(other.dir, run, name, each.pattern)
      and (each.pick or "first") ~= "first"
    then
      stored.read_again(run, other.dir, { [name] = { pattern = each.pattern, pick = each.pick } })
    end
  end
  local unit = stored.unit(leader.runs, name)
  if unit then convert_folder(other, name, unit) end
end

---@param old benchlua.Results
---@param new benchlua.Results
return function(old, new)
  metrics.check_sure(old.runs, old.dir)
  metrics.check_sure(new.runs, new.dir)
  local leader = old.experiment.plan.patterns and old or new
  for name in pairs(leader.experiment.plan.patterns or {}) do
    align_one(leader, leader == old and new or old, name)
  end
end
