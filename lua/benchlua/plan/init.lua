-- Checks an experiment's table as a whole, before anything runs, and gives its plan.

local axes = require "benchlua.plan.axes"
local burner = require "benchlua.load.burner"
local collectors = require "benchlua.plan.collectors"
local constraints = require "benchlua.model.constraints"
local core = require "benchlua.core"
local counts = require "benchlua.model.counts"
local resumed = require "benchlua.plan.resumed"
local fault = require "benchlua.base.fault"
local fields = require "benchlua.plan.fields"
local files = require "benchlua.base.files"
local grid = require "benchlua.model.grid"
local json = require "benchlua.base.json"
local lfs = require "lfs"
local caps = require "benchlua.model.caps"
local mpirun = require "benchlua.plan.mpirun"
local objective = require "benchlua.model.objective"
local placement_axis = require "benchlua.plan.placement_axis"
local point = require "benchlua.model.point"
local roles = require "benchlua.plan.roles"
local server = require "benchlua.workload.server.setting"
local setting = require "benchlua.plan.setting"
local tables = require "benchlua.base.tables"
local template = require "benchlua.command.template"
local values = require "benchlua.base.values"
local where = require "benchlua.plan.where"

local planning = {}

---@alias benchlua.Action string|(string|number)[]|function

---The checked fields of an experiment (docs/experiments.md), and what follows from them.
---@class benchlua.Plan
---@field name string
---@field command benchlua.Action
---@field axes benchlua.Axis[]
---@field objective benchlua.Objective
---@field collectors benchlua.CollectorGroup[]
---@field metrics table<string, string|function>
---@field env table<string, string>
---@field workloads benchlua.WorkloadKind[]
---@field is_batch boolean the runs are for other machines, whose CPUs are not known here
---@field warnings string[]
---@field restart_axes string[]? as in the stored plan
---@field [string] any

local DEFAULTS = { warmup = 0, precision = 0.02, budget = 120, grace = 2, on_failure = "continue" }
local DEFAULT_COLLECTORS = { "system", "threads" }
local TEMPLATED = { "command", "env", "cwd", "cpus", "stdin", "output", "prepare", "conclude" }

local function each_collector(plan)
  local all = {}
  for _, group in ipairs(plan.collectors) do
    tables.append(all, group)
  end
  return all
end

local function collector_names(plan)
  return tables.map(each_collector(plan), function(member) return member.name end)
end

local function check_metric(plan, field, name)
  local known = tables.append(tables.keys(plan.metrics), tables.keys(objective.FIELDS))
  local from_collector = tables.set(collector_names(plan))[name:match "([^/]*)%.[^.]+$"]
  if not tables.set(known)[name] and not from_collector then
    fault.about(field, "there is no metric '%s'%s", name, fault.suggest(name, known))
  end
end

local function objective_of(plan)
  if plan.minimize and plan.maximize then fault.about("maximize", "name one objective, not two") end
  local direction = plan.maximize and "maximize" or "minimize"
  local name = plan[direction] or "wall"
  check_metric(plan, direction, name)
  if objective.FIELDS[name] and plan.metrics[name] then
    local warning =
      "the objective is the `%s` that benchlua measures: give your metric another name"
    table.insert(plan.warnings, warning:format(name))
  end
  return { name = name, direction = direction, time_unit = plan.time_unit }
end

local function apply_overrides(plan, invocation)
  plan.runs, plan.seed = invocation.runs or plan.runs, invocation.seed or plan.seed
  if invocation.runs then
    plan.min_runs, plan.max_runs = nil, nil
  end
  for _, name in ipairs(tables.keys(invocation.overrides)) do
    if plan.sweep[name] ~= nil or axes.acts_by_itself(name) then
      axes.override(plan.sweep, name, invocation.overrides[name])
    elseif invocation.may_have_axis(name) then -- in another experiment of the script
      table.insert(plan.warnings, ("%s has no axis '%s' to override"):format(plan.name, name))
    else
      local hint = fault.suggest(name, tables.keys(plan.sweep))
      fault.raise("%s=…: there is no such axis%s", name, hint)
    end
  end
end

local function is_used(plan, axis)
  for _, field in ipairs(TEMPLATED) do
    if type(plan[field]) == "function" or template.mentions(plan[field], axis) then return true end
  end
  return axes.acts_by_itself(axis)
    or tables.set(plan.restart_axes or {})[axis]
    or placement_axis.use(plan, axis)
end

local function check_axis_use(plan)
  for _, axis in ipairs(plan.axes) do
    for _, hook in ipairs { "setup", "cleanup" } do
      if template.mentions(plan[hook], axis.name) then
        fault.about(hook, "it runs once for all points, so {%s} has no value there", axis.name)
      end
    end
    if not is_used(plan, axis.name) then
      local warning = "the axis '%s' is used nowhere: write {%s} in the command"
      table.insert(plan.warnings, warning:format(axis.name, axis.name))
    end
  end
end

---Fields that contradict each other.
local function check_conflicts(plan)
  if plan.runs and (plan.min_runs or plan.max_runs) then
    fault.about("runs", "it fixes the rounds, so min_runs and max_runs cannot be combined with it")
  end
  if (plan.min_runs or 0) > (plan.max_runs or math.huge) then
    fault.about("min_runs", "it is above max_runs")
  end
  if plan.cpus and plan.sweep.cpus and not template.mentions(plan.cpus, "cpus") then
    fault.about("cpus", "it is given both as a field and as an axis")
  end
  if plan.output and plan.show_output then
    fault.about("output", "it cannot be combined with show_output")
  end
  local function is_pattern(name) return type(plan.metrics[name]) == "string" end
  if plan.output == "inherit" and tables.find(tables.keys(plan.metrics), is_pattern) then
    fault.about("output", "with inherit no output is kept, so `metrics` would find nothing")
  end
  if plan.burn and (plan.burn.percent ~= nil) == (plan.sweep.load ~= nil) then
    fault.about("burn", "give either a `load` axis or burn.percent, to say how much")
  end
end

---When the extra runs are made: "always", "within_budget", or never.
local function explaining(plan, invocation, listed)
  local asked = invocation.explain
  if asked == nil then asked = plan.explain end
  if asked and plan.is_batch then
    table.insert(
      plan.warnings,
      "the jobs make no extra runs: use `benchlua explain` in an allocation"
    )
  end
  if asked ~= nil then return asked and "always" or nil end
  local is_default = #listed == 2 and listed[1] == "system" and listed[2] == "threads"
  local is_count = tables.set(grid.count_axes(plan))
  local has_curve = tables.find(plan.axes, function(axis)
    if is_count[axis.name] then return axis.search or axis.values[2] end
    return not plan.counts and counts.may_be_on(axis) -- the runs will tell
  end)
  return has_curve
      and is_default
      and not plan.runs
      and objective.is_speed(plan.objective)
      and "within_budget"
    or nil
end

---Each point of a plan; a search is stood for by its two ends.
---@param plan benchlua.Plan
---@return benchlua.Params[]
function planning.points(plan)
  local ends = tables.map(plan.axes, function(axis)
    local range = axis.search
    return range and { name = axis.name, values = { range.min, range.max } } or axis
  end)
  local points = grid.points(tables.merge(plan, { axes = ends }))
  return points[1] and points or { grid.possible(plan)[1] }
end

local function check_points(plan)
  local points = planning.points(plan)
  local total = #points * ((plan.runs or plan.min_runs or 1) + plan.warmup)
  if total > caps.runs then
    fault.about("runs", "%d runs are more than the limit of %d", total, caps.runs)
  end
  local cpus = plan.burn and plan.burn.cpus
  if cpus and not plan.is_batch then
    fault.within("burn", fault.within, "cpus", values.cpus, cpus)
  end
  if plan.burn and not plan.is_batch then -- a priority or a meter may be refused
    local idle = tables.merge(plan.burn, { percent = 0, cpus = cpus or { core.cpus()[1] } })
    fault.within("burn", burner.start, idle):stop()
  end
  local paths_exist = not plan.setup and not plan.prepare -- else a hook may yet make them
  for _, params in ipairs(points) do
    local place = setting.at(plan, params)
    if type(plan.command) ~= "function" then setting.launch(plan, params) end
    setting.check_hooks(plan, params)
    if paths_exist and place.cwd and not files.is_folder(place.cwd) then
      fault.about("cwd", "there is no folder %s", place.cwd)
    end
    local mode = place.stdin and lfs.attributes(place.stdin, "mode")
    if paths_exist and place.stdin and (not mode or mode == "directory") then
      fault.about("stdin", "there is no file %s", place.stdin)
    end
    local file = paths_exist and place.output and place.output:find "/" and place.output
    if file and (files.is_folder(file) or not files.is_folder((files.split(file)))) then
      fault.about("output", "cannot write %s: it must be a file in a folder that exists", file)
    end
  end
end

local function name_points(plan)
  if not plan.point_name or not plan.axes[1] then return end
  if grid.searched(plan) then fault.about("point_name", "a search's points cannot be named") end
  local names = {}
  for _, params in ipairs(planning.points(plan)) do
    names[point.key(params)] = setting.text(plan, "point_name", params)
  end
  plan.axes[1].point_names = names
end

---@param given table what the script passed
---@param invocation benchlua.Invocation
---@param stored benchlua.StoredPlan? of a folder that decides the points and the number of runs
---@param additions benchlua.Additions? to those
---@return benchlua.Plan
function planning.make(given, invocation, stored, additions)
  local blank = { sweep = {}, env = {}, metrics = {}, warnings = {} }
  local plan = tables.merge(DEFAULTS, blank, values.fields(given, fields.OF_AN_EXPERIMENT))
  if not plan.command then fault.raise "an experiment needs a `command`" end
  plan.name = plan.name or invocation.script.name:match "([^/]-)%.lua$" or "experiment"
  plan.workloads, plan.is_batch = invocation.workloads, invocation.batch ~= nil
  local listed = plan.collectors or DEFAULT_COLLECTORS
  plan.collectors =
    fault.within("collectors", collectors.by_thread, listed, invocation.script.folder)
  plan.firm_budget = given.budget ~= nil and plan.budget > 0 or nil
  apply_overrides(plan, invocation)
  if stored then resumed.follow(plan, stored) end
  if additions then resumed.add(plan, additions) end
  plan.axes, plan.objective = axes.from_sweep(plan.sweep), objective_of(plan)
  constraints.check(plan, function(...) check_metric(plan, ...) end)
  placement_axis.assign(plan)
  roles.assign(plan, plan.scale)
  plan.axes = roles.ordered(plan)
  if plan.where then fault.within("where", where.apply, plan) end
  placement_axis.restrict(plan, invocation.rounds_are_jobs)
  plan.explain = explaining(plan, invocation, listed)
  check_conflicts(plan)
  for _, kind in ipairs(plan.workloads) do
    if kind.check then kind.check(plan, invocation) end
  end
  check_axis_use(plan)
  check_points(plan)
  name_points(plan)
  return plan
end

---@param plan benchlua.Plan
---@return benchlua.StoredPlan
function planning.stored(plan)
  local function stored_axis(axis) return tables.merge(axis, { values = json.list(axis.values) }) end
  local command = plan.command --[[@as any]]
  local stored = {
    command = mpirun.is(command) and mpirun.outline(command)
      or type(command) ~= "function" and command
      or nil,
    axes = json.list(tables.map(plan.axes, stored_axis)),
    collectors = json.list(collector_names(plan)),
    metrics = json.list(tables.keys(plan.metrics)),
    env = json.list(tables.keys(plan.env)),
    user = plan.user and plan.user.name,
    where = type(plan.where) == "function" or plan.where,
    server = plan.server and server.stored(plan.server),
  }
  for field in fields.STORED_AS_IS:gmatch "%S+" do
    stored[field] = plan[field]
  end
  return stored
end

return planning
