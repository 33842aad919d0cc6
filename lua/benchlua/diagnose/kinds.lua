-- How each kind of workload is judged. One that is not listed here is judged as a command is.

local bottleneck = require "benchlua.diagnose.bottleneck"
local grid = require "benchlua.model.grid"
local points = require "benchlua.measure.points"
local server_why = require "benchlua.diagnose.why.server"
local sides = require "benchlua.diagnose.sides"
local tables = require "benchlua.base.tables"
local watched = require "benchlua.diagnose.watched"

local kinds = {}

---@class benchlua.Verdicts
---@field applies fun(experiment: benchlua.Experiment): any
---@field judge fun(measurement: benchlua.Measurement, curve: benchlua.Curve, machine) gives a point
---with a good run its bottleneck
---@field why (fun(measurement, curve, results): benchlua.Why)? in place of an account that is held
---against the smallest count
---@field needs_no_curve boolean? even a single point is explained
---@field retell fun(summary: benchlua.Summary, results: benchlua.Results)? rewrites the sentences

local function judge_command(measurement, curve, machine)
  local result, baseline, plan = measurement.point, curve.measured[1], curve.plan
  result.bottleneck, result.time, result.nodes = bottleneck.judge(measurement.ok_runs, {
    asked = points.asked(measurement),
    value = measurement.median,
    objective = plan.objective,
    machine = machine,
    baseline = baseline and points.asked(baseline) and baseline ~= measurement and {
      runs = baseline.ok_runs,
      value = baseline.median,
      asked = baseline.count,
      work = grid.work(plan, baseline.params) / grid.work(plan, measurement.params),
    } or nil,
  })
end

local function judge_sides(measurement, curve, machine)
  local result = measurement.point
  result.bottleneck, result.sides = sides.judge(measurement.ok_runs, machine, curve.plan.objective)
end

---@type benchlua.Verdicts[]
local KINDS = {
  {
    applies = function(experiment) return experiment.plan.server end,
    judge = judge_sides,
    why = server_why.why,
    needs_no_curve = true,
  },
  {
    applies = function(experiment) return experiment.watched end,
    judge = judge_command,
    needs_no_curve = true,
    retell = watched.retell,
  },
  { applies = function() return true end, judge = judge_command },
}

---@param experiment benchlua.Experiment
---@return benchlua.Verdicts
function kinds.of(experiment)
  return assert(tables.find(KINDS, function(kind) return kind.applies(experiment) end))
end

return kinds
