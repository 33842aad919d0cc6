-- The winner of one combination of the conditions, with its cost and the fastest point beside it.

local command_line = require "benchlua.report.summary.command_line"
local json = require "benchlua.base.json"
local margins = require "benchlua.measure.margins"
local objective = require "benchlua.model.objective"
local scaling = require "benchlua.measure.scaling"
local tables = require "benchlua.base.tables"
local words = require "benchlua.report.words"

local choice = {}

---@param measurement benchlua.Measurement
---@param results benchlua.Results
---@return benchlua.Configuration
function choice.described(measurement, results)
  local result, plan, home =
    measurement.point, results.experiment.plan, results.experiment.script.cwd
  local command, server, needs = command_line.of(plan, measurement.runs[#measurement.runs], home)
  return {
    params = result.params,
    point = measurement.index,
    count = measurement.count,
    median = result.median,
    ci = result.ci,
    speedup = result.speedup,
    speedup_ci = result.speedup_ci,
    efficiency = result.efficiency,
    core_hours = result.core_hours,
    command = command,
    needs_env = needs,
    server_command = server,
    build_command = command_line.of_build(plan, result.params, home),
  }
end

---@param made benchlua.Choice
---@param results benchlua.Results
---@return benchlua.Winner
function choice.of(made, results)
  local curve = made.curve
  local entry = made.recommended and choice.described(made.recommended, results) or {}
  ---@cast entry benchlua.Winner
  entry.conditions = curve.params
  entry.points =
    json.list(tables.map(curve.measurements, function(measurement) return measurement.index end))
  entry.fastest = made.best and choice.described(made.best, results)
  entry.baseline = made.best and curve.measured[1].point.params
  return entry
end

local function fastest(made)
  local best, chosen, plan = made.best, made.recommended, made.plan
  if best == chosen then return nil end
  local is_speed, top = objective.is_speed(plan.objective), best.point
  local result = is_speed and top.speedup and ("%.2f×"):format(top.speedup)
    or words.value(plan.objective, best.median)
  local cost = is_speed
    and top.efficiency
    and chosen.point.efficiency
    and (" at %s efficiency, for %.2f× the %s"):format(
      words.share(top.efficiency),
      chosen.point.efficiency / top.efficiency,
      (plan.objective.name == "wall" or top.projected) and not plan.weak and "core-hours"
        or "cost of the same work"
    )
  return ("%s %s is %s: %s%s."):format(
    margins.is_clearly_worse(made.curve, chosen, best) and "The" or "So far the",
    is_speed and "fastest" or "best",
    best.name,
    result,
    cost or ""
  )
end

---What follows the headline: the fastest point if that is another, and what a run costs.
---@param made benchlua.Choice
---@return string?
function choice.cost(made)
  local chosen = made.recommended
  local hours = chosen and chosen.point.core_hours
  if not (scaling.is_weighed(made.plan) and chosen and hours) then return nil end
  local other = fastest(made)
  local cost = ("%s%s costs %s."):format(
    chosen.point.projected and "The whole job" or "A run",
    other and " with " .. chosen.name or "",
    words.core_time(hours)
  )
  return other and other .. " " .. cost or cost
end

return choice
