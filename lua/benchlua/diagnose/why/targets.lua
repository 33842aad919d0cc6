-- Which points the extra runs are for.

local curves = require "benchlua.measure.curves"
local extra = require "benchlua.diagnose.why.extra"
local point = require "benchlua.model.point"
local scaling = require "benchlua.measure.scaling"
local tables = require "benchlua.base.tables"
local why = require "benchlua.diagnose.why"

local targets = {}

---@class benchlua.Target
---@field curve benchlua.Curve
---@field measurement benchlua.Measurement
---@field is_usual boolean it is the count that falls short

local function is_wanted(measurement, wanted)
  for axis, value in pairs(wanted) do
    if point.text(measurement.point.params[axis]) ~= value then return false end
  end
  return true
end

---The point to explain on each curve: the one that falls short, or the one that the user names.
---@param results benchlua.Results
---@param wanted table<string, string>? a value for some axes
---@return benchlua.Target[]
function targets.of(results, wanted)
  return tables.map(curves.of(results), function(curve)
    local usual = why.target(curve, scaling.choose(curve, results), results.experiment.machine)
    local measurement = usual and is_wanted(usual, wanted or {}) and usual
      or tables.find(curve.measured, function(other) return is_wanted(other, wanted or {}) end)
    return measurement
      and { curve = curve, measurement = measurement, is_usual = measurement == usual }
  end)
end

---@param target benchlua.Target
---@param results benchlua.Results
---@return any # whether the folder has its extra runs
function targets.is_explained(target, results)
  local runs = extra.runs(results, target.measurement.point.params)
  local baseline = why.baseline(target.measurement, target.curve)
  return runs[1] and (not baseline or extra.select(runs, "stacks", baseline.point.params)[1])
end

return targets
