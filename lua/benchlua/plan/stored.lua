-- What experiment.json keeps of a plan.

local collectors = require "benchlua.plan.collectors"
local json = require "benchlua.base.json"
local metric = require "benchlua.model.metric"
local mpirun = require "benchlua.plan.placing.mpirun"
local tables = require "benchlua.base.tables"

local UNCHANGED = tables.set_of [[scale counts choose kept min_efficiency weak at_most at_least
  tune baseline trials batch placement left_out unused build build_axes same_output revisions
  objective runs min_runs max_runs precision budget firm_budget warmup timeout grace
  cut_off on_failure cwd cpus stdin burn shell explain samples_windows runtimes restart_axes]]

---@param plan benchlua.Plan
---@return benchlua.StoredPlan
return function(plan)
  local function stored_axis(axis) return tables.merge(axis, { values = json.list(axis.values) }) end
  local command = plan.command --[[@as any]]
  local stored = {
    command = mpirun.is(command) and mpirun.outline(command)
      or type(command) ~= "function" and command
      or nil,
    axes = json.list(tables.map(plan.axes, stored_axis)),
    collectors = json.list(collectors.names(plan.collectors)),
    metrics = json.list(tables.keys(plan.metrics)),
    patterns = next(plan.metrics) and metric.stored(plan.metrics),
    env = json.list(tables.keys(plan.env)),
    user = plan.user and plan.user.name,
    check = type(plan.check) == "function" or plan.check,
    where = type(plan.where) == "function" or plan.where,
  }
  for field in pairs(UNCHANGED) do
    stored[field] = plan[field]
  end
  for _, kind in ipairs(plan.workloads) do
    stored = tables.merge(stored, kind.stored and kind.stored(plan))
  end
  return stored
end
