-- Checks an experiment's table as a whole, before anything runs, and gives its plan.

local axes = require "benchlua.plan.axes"
local build = require "benchlua.plan.build"
local check = require "benchlua.plan.check"
local collectors = require "benchlua.plan.collectors"
local consistency = require "benchlua.plan.consistency"
local constraints = require "benchlua.model.constraints"
local core = require "benchlua.core"
local counts = require "benchlua.model.counts"
local fault = require "benchlua.base.fault"
local fields = require "benchlua.plan.fields"
local grid = require "benchlua.model.grid"
local loader = require "benchlua.base.loader"
local metric = require "benchlua.model.metric"
local objective = require "benchlua.model.objective"
local placement_axis = require "benchlua.plan.placing.axis"
local point = require "benchlua.model.point"
local progress = require "benchlua.model.progress"
local resumed = require "benchlua.plan.resumed"
local revisions = require "benchlua.plan.revisions"
local roles = require "benchlua.plan.roles"
local secrets = require "benchlua.base.secrets"
local setting = require "benchlua.plan.setting"
local tables = require "benchlua.base.tables"
local tuning = require "benchlua.plan.tuning"
local values = require "benchlua.base.values"
local where = require "benchlua.plan.where"

local planning = {}

---@alias benchlua.Action string|(string|number)[]|function

---The checked fields of an experiment, and what follows from them.
---@class benchlua.Plan
---@field name string
---@field script benchlua.RunningScript
---@field command benchlua.Action absent in a watch
---@field axes benchlua.Axis[]
---@field objective benchlua.Objective
---@field collectors benchlua.CollectorGroup[]
---@field metrics benchlua.Metrics
---@field env table<string, string>
---@field env_at function? the script's `env`, if that is a function
---@field workloads benchlua.WorkloadKind[]
---@field is_batch boolean this benchlua submits jobs, so the runs' CPUs are not known here
---@field rounds_are_jobs boolean? true where jobs are submitted, and inside each job
---@field scheduler benchlua.Scheduler?
---@field allocation ("here"|"elsewhere")? where the CPUs are that the scheduler has granted
---@field warnings string[]
---@field notes string[]? what was assumed
---@field revisions benchlua.Revisions? of `ab` and `bisect`
---@field tune string[]? the knobs; their values are in `sweep` too
---@field keeps (fun(params: benchlua.Params): any)? the `where` of a tuning
---@field restart_axes string[]? a server is started again when these axes change
---@field began number the clock's reading when the script asked for it
---@field ledger benchlua.Ledger? once it has a results folder
---@field rebuilt benchlua.RebuildGuard? once it has a results folder
---@field secrets benchlua.Secrets learned when it is about to run
---@field file_mode integer? of the files that may hold its secrets
---@field progress benchlua.ProgressField?
---@field samples_windows boolean? each run's later window has stacks, in place of extra runs
---@field keep_output number? bytes of each stream, in place of the usual cap
---@field [string] any

local DEFAULTS = { warmup = 0, precision = 0.02, budget = 120, grace = 2, on_failure = "continue" }
local DEFAULT_COLLECTORS = { "system", "threads" }

local function check_metric(plan, field, name)
  local known = tables.chain(tables.keys(plan.metrics), tables.keys(objective.FIELDS))
  tables.append(known, progress.metrics(plan.progress))
  local collector = name:match "([^/]*)%.[^.]+$"
  if not (tables.has(known, name) or tables.has(collectors.names(plan.collectors), collector)) then
    fault.about(field, "there is no metric '%s'%s", name, fault.suggest(name, known))
  end
end

---With `weak`, a unit of work grows with the count, so rates cannot be compared. Whole jobs can.
local function usual_objective(plan)
  if not plan.progress then return "minimize", "wall" end
  if plan.weak and plan.progress.total then return "minimize", progress.PROJECTED end
  return "maximize", progress.RATE
end

local function objective_of(plan)
  if plan.minimize and plan.maximize then fault.about("maximize", "name one objective, not two") end
  local direction = plan.maximize and "maximize" or "minimize"
  local name = plan[direction]
  if not name then
    direction, name = usual_objective(plan)
  end
  check_metric(plan, direction, name)
  if objective.FIELDS[name] and plan.metrics[name] then
    local warning =
      "the objective is the `%s` that benchlua measures: give your metric another name"
    table.insert(plan.warnings, warning:format(name))
  end
  return { name = name, direction = direction, time_unit = plan.time_unit }
end

local function override(plan, overrides)
  if overrides.fields and overrides.fields.runs then
    plan.min_runs, plan.max_runs = nil, nil
  end
  for name, words in pairs(overrides.axes or {}) do
    if plan.sweep[name] ~= nil or axes.acts_by_itself(name) then
      axes.override(plan.sweep, name, words)
    end
  end
  if overrides.stored then resumed.follow(plan, overrides.stored) end
  if overrides.additions then resumed.add(plan, overrides.additions) end
end

---Whether the runs may show how the speed scales with a count.
local function may_have_curve(plan)
  local is_count = tables.set(grid.count_axes(plan))
  return tables.find(plan.axes, function(axis)
    if is_count[axis.name] then return axis.search or axis.values[2] end
    return not plan.counts and counts.may_be_on(axis) -- the analysis may find that it is a count
  end)
end

---When the extra runs are made: "always", "within_budget", or nil for never.
local function when_to_explain(plan, listed)
  local asked = plan.explain
  if asked and plan.is_batch and not plan.progress then
    table.insert(
      plan.warnings,
      "a job array makes no extra runs to name the cause: use `benchlua explain` in an allocation"
    )
  end
  if asked ~= nil or plan.tune then return asked and "always" or nil end
  if plan.revisions then return "within_budget" end
  -- A user who has chosen the collectors or fixed the number of runs expects no other runs.
  local has_usual_collectors = #listed == 2 and listed[1] == "system" and listed[2] == "threads"
  if not has_usual_collectors or plan.runs and not plan.progress then return nil end
  return may_have_curve(plan) and objective.is_speed(plan.objective) and "within_budget" or nil
end

local function name_points(plan)
  if not plan.point_name or not plan.axes[1] then return end
  if grid.searched(plan) then fault.about("point_name", "a search's points cannot be named") end
  local names = {}
  for _, params in ipairs(grid.outline(plan)) do
    names[point.key(params)] = setting.text(plan, "point_name", params)
  end
  plan.axes[1].point_names = names
end

---Settings that take precedence over the script's own fields.
---@class benchlua.Overrides
---@field fields table? that flags set
---@field axes table<string, string[]>? from AXIS=V1,V2; an axis that the plan lacks is ignored
---@field stored benchlua.StoredPlan? of a folder that decides the points and the number of runs
---@field additions benchlua.Additions? what `resume` adds to `stored`
---@field revisions benchlua.Revisions?

---What a script can run on.
---@class benchlua.Platform
---@field kinds benchlua.WorkloadKind[] each built on those before it
---@field scheduler benchlua.Scheduler?
---@field host string?
---@field seconds_left (fun(): number?)? until the allocation ends
---@field rounds_are_jobs boolean? each round is a job on a cluster
---@field jobs {check: function, executor: function}? submits them; absent inside a job

---The checked fields, over their defaults and under those that flags have set.
local function checked_fields(given, kinds, flagged)
  local known = fields.OF_AN_EXPERIMENT
  for _, kind in ipairs(kinds) do
    known = tables.merge(known, kind.fields)
  end
  local plan = tables.merge(
    DEFAULTS,
    { sweep = {}, env = {}, metrics = {} },
    metric.checked_fields(given, known),
    values.fields(flagged, known)
  )
  if known.command and not plan.command then fault.raise "an experiment needs a `command`" end
  if type(plan.env) == "function" then
    plan.env_at, plan.env = plan.env, {}
  end
  plan.firm_budget = (given.budget or flagged.budget) and plan.budget > 0 or nil
  return plan
end

---@param given table what the script passed
---@param script benchlua.RunningScript
---@param platform benchlua.Platform
---@param overrides benchlua.Overrides?
---@return benchlua.Plan
function planning.make(given, script, platform, overrides)
  overrides = overrides or {}
  local plan = checked_fields(given, platform.kinds, overrides.fields or {})
  plan.script, plan.began, plan.warnings, plan.secrets = script, core.now(), {}, secrets.new()
  plan.name = plan.name or loader.stem(script.name) or "experiment"
  plan.workloads, plan.is_batch = platform.kinds, platform.jobs ~= nil
  plan.rounds_are_jobs, plan.scheduler = platform.rounds_are_jobs, platform.scheduler
  plan.allocation = plan.scheduler and plan.scheduler.allocation()
  local listed = plan.collectors or DEFAULT_COLLECTORS
  plan.collectors = fault.within("collectors", collectors.by_thread, listed, script.folder)

  tuning.gather(plan, given)
  override(plan, overrides)
  revisions.assign(plan, overrides.revisions)
  plan.axes, plan.objective = axes.from_sweep(plan.sweep, plan.tune), objective_of(plan)
  constraints.check(plan, function(...) check_metric(plan, ...) end)
  placement_axis.assign(plan)
  if plan.tune then
    tuning.assign(plan)
  else
    roles.assign(plan, plan.scale)
  end
  plan.axes = roles.ordered(plan)
  if plan.where then fault.within("where", where.apply, plan) end
  placement_axis.restrict(plan)

  plan.explain = when_to_explain(plan, listed)
  if plan.progress and plan.explain then
    plan.samples_windows, plan.explain = true, nil
  end
  build.assign(plan)
  check.assign(plan)
  consistency.check(plan)
  name_points(plan)
  return plan
end

return planning
