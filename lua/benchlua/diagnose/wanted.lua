-- Decides which point of a curve is explained, and whether it needs control runs.

local curves = require "benchlua.measure.curves"
local diagnose = require "benchlua.diagnose"
local extra = require "benchlua.diagnose.extra"
local finding = require "benchlua.diagnose.finding"
local neighbors = require "benchlua.diagnose.neighbors"
local point = require "benchlua.model.point"
local scaling = require "benchlua.measure.scaling"
local scopes = require "benchlua.model.scopes"
local tables = require "benchlua.base.tables"
local timesheet = require "benchlua.diagnose.timesheet"

local wanted = {}

---The controls are worth their runs when slower code is this share of the loss.
local WORTH_CONTROLS = 0.3

---@class benchlua.Target
---@field curve benchlua.Curve
---@field measurement benchlua.Measurement
---@field baseline benchlua.Measurement? it is sampled too, and first
---@field is_usual boolean it is the count that falls short
---@field is_explained boolean the folder has its sampled runs
---@field can_sample boolean false if the work is done where no stacks can be taken

local function sheet_of(measurement, machine)
  local runs = measurement.ok_runs
  return timesheet.of(tables.merge(scopes.of(runs)[1], { runs = runs, machine = machine }))
end

local function fits_its_cpus(measurement, machine)
  local runs = measurement.ok_runs
  local scope = scopes.of(runs)[1]
  if scope.peer then return true end -- the count may be of connections
  if not scope.nodes then return measurement.count <= #neighbors.cpus(runs[1], scope, machine) end
  local sheet = sheet_of(measurement, machine)
  return not sheet or measurement.count <= sheet.allowed
end

---A count that crowds its CPUs wins only where fewer threads leave them idle, so that is the loss.
local function largest_that_fits(curve, chosen, machine)
  if fits_its_cpus(chosen, machine) or not (sheet_of(chosen, machine) or {}).is_crowded then
    return nil
  end
  local fitting = tables.filter(curve.measured, function(it) return fits_its_cpus(it, machine) end)
  return fitting[2] and fitting[#fitting]
end

---The first measured count above the recommended one that fits the CPUs, or else that one.
---@param curve benchlua.Curve
---@param choice benchlua.Choice
---@param machine benchlua.Machine
---@return benchlua.Measurement?
function wanted.usual(curve, choice, machine)
  local chosen = choice.recommended
  if not (chosen and (chosen.count or 0) > 0) then return chosen end
  return tables.find(
    curve.measured,
    function(it) return it.count > chosen.count and fits_its_cpus(it, machine) end
  ) or largest_that_fits(curve, chosen, machine) or chosen
end

---The point that was last explained on this curve, which the user may have chosen. An explanation
---from before the folder was last extended does not count, as the new runs may change the answer.
---@param curve benchlua.Curve
---@param results benchlua.Results
---@return benchlua.Measurement?
function wanted.latest(curve, results)
  local by_key, latest, extensions = {}, nil, results.experiment.extensions or {}
  local since = extensions[1] and extensions[#extensions].after_extra or 0
  for _, measurement in ipairs(curve.measured) do
    by_key[point.key(measurement.params)] = measurement
  end
  for _, run in ipairs(results.extra or {}) do
    latest = run.run > since and run.status ~= "interrupted" and by_key[point.key(run.explains)]
      or latest
  end
  return latest
end

local function has_values(measurement, values)
  for axis, value in pairs(values or {}) do
    if point.text(measurement.params[axis]) ~= value then return false end
  end
  return true
end

---The point to explain on each curve: the one that falls short, or the one that the user names.
---@param results benchlua.Results
---@param values table<string, string>? for some axes
---@return benchlua.Target[]
function wanted.targets(results, values)
  return tables.map(curves.of(results), function(curve)
    local usual = wanted.usual(curve, scaling.choose(curve, results), results.experiment.machine)
    local measurement = usual and has_values(usual, values) and usual
      or tables.find(curve.measured, function(other) return has_values(other, values) end)
    if not measurement then return nil end
    local runs, baseline =
      extra.runs(results, measurement.params), diagnose.baseline(measurement, curve)
    baseline = baseline ~= measurement and baseline or nil
    return {
      curve = curve,
      measurement = measurement,
      baseline = baseline,
      is_usual = measurement == usual,
      is_explained = (baseline and extra.select(runs, "stacks", baseline.params) or runs)[1] ~= nil,
      can_sample = not measurement.ok_runs[1].launcher,
    }
  end)
end

---A point's count, and the CPUs that its threads kept to, if that is known.
---@alias benchlua.Occupied {count: number, cpus: integer[]?}

---Whether the same code got so much slower that control runs of the baseline should tell why.
---@param target benchlua.Target
---@param results benchlua.Results with its sampled runs
---@param read benchlua.ReadStacks
---@return {baseline: benchlua.Occupied, target: benchlua.Occupied, is_open: boolean}? # it is open
---if earlier controls did not tell the cause
function wanted.controls(target, results, read)
  if not target.baseline then return nil end
  local found = diagnose.point(target.measurement, target.curve, results, read).finding.account
  local sheet, before = found.sheet, found.reference.sheet
  if not (sheet and before and sheet.tally) or sheet.nodes then return nil end
  local is_worth = (found.shares.inflation or 0) >= WORTH_CONTROLS * found.lost
  local is_open = found.controls ~= nil and found.controls.unsteadiness ~= nil
  if not (is_worth or is_open) or found.lost < finding.NEGLIGIBLE then return nil end
  return {
    baseline = { count = before.count, cpus = before.cpus },
    target = { count = sheet.count, cpus = sheet.cpus },
    is_open = is_open,
  }
end

return wanted
