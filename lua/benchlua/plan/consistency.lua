-- Checks a plan whose fields are each valid for conflicts, unused axes and missing files.

local axes = require "benchlua.plan.axes"
local burner = require "benchlua.host.load.burner"
local caps = require "benchlua.model.caps"
local core = require "benchlua.core"
local counts = require "benchlua.model.counts"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local grid = require "benchlua.model.grid"
local lfs = require "lfs"
local metric = require "benchlua.model.metric"
local placement_axis = require "benchlua.plan.placing.axis"
local setting = require "benchlua.plan.setting"
local tables = require "benchlua.base.tables"
local template = require "benchlua.model.template"
local values = require "benchlua.base.values"

local consistency = {}

local TEMPLATED =
  { "command", "env", "env_at", "cwd", "cpus", "stdin", "output", "prepare", "conclude", "build" }

local function is_used(plan, axis)
  for _, field in ipairs(TEMPLATED) do
    if type(plan[field]) == "function" or template.mentions(plan[field], axis) then return true end
  end
  return axes.acts_by_itself(axis)
    or tables.has(plan.restart_axes or {}, axis)
    or tables.has(plan.build_axes or {}, axis)
    or placement_axis.uses(plan, axis)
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
      plan.unused = tables.append(plan.unused or {}, { axis.name })
    end
  end
end

---Other braces are the command's own, but these are hardly meant so.
local function check_counts_without_values(plan)
  for _, name in ipairs(counts.NAMES) do
    if not plan.sweep[name] and template.mentions(plan.command, name) then
      local warning = "{%s} has no values, so the command gets it as it is: add it to `sweep`, "
        .. "or give -L %s 1,2,4"
      table.insert(plan.warnings, warning:format(name, name))
    end
  end
end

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
  if plan.output == "inherit" and next(metric.patterns(plan.metrics)) then
    fault.about("output", "with inherit no output is kept, so `metrics` would find nothing")
  end
  if plan.burn and (plan.burn.percent ~= nil) == (plan.sweep.load ~= nil) then
    fault.about("burn", "give either a `load` axis or burn.percent, to say how much")
  end
end

---Starts an idle load, because the system may refuse its priority or its meter.
local function check_load(burn)
  if burn.cpus then fault.within("cpus", values.cpus, burn.cpus) end
  burner.start(tables.merge(burn, { percent = 0, cpus = burn.cpus or { core.cpus()[1] } })):stop()
end

local function check_paths(place)
  if place.cwd and not files.is_folder(place.cwd) then
    fault.about("cwd", "there is no folder %s", place.cwd)
  end
  local mode = place.stdin and lfs.attributes(place.stdin, "mode")
  if place.stdin and (not mode or mode == "directory") then
    fault.about("stdin", "there is no file %s", place.stdin)
  end
  local file = place.output and place.output:find "/" and place.output
  if file and (files.is_folder(file) or not files.is_folder((files.split(file)))) then
    fault.about("output", "cannot write %s: it must be a file in a folder that exists", file)
  end
end

local function check_points(plan)
  local points = grid.outline(plan)
  local total = #points * ((plan.runs or plan.min_runs or 1) + plan.warmup)
  if total > caps.runs then
    fault.about("runs", "%d runs are more than the limit of %d", total, caps.runs)
  end
  if plan.burn and not plan.is_batch then fault.within("burn", check_load, plan.burn) end
  local may_make_paths = plan.setup or plan.build or plan.prepare
  local compares_output = plan.same_output and not plan.same_output.file
  for _, params in ipairs(points) do
    local place = setting.at(plan, params)
    if type(plan.command) ~= "function" then setting.launch(plan, params) end
    setting.check_hooks(plan, params)
    if not may_make_paths then check_paths(place) end
    if compares_output and place.output and not place.output:find "/" then
      fault.about("output", "with %s no output is kept, so there is none to compare", place.output)
    end
  end
end

---Raises the first fault, and adds to the plan's warnings.
---@param plan benchlua.Plan
function consistency.check(plan)
  check_conflicts(plan)
  for _, kind in ipairs(plan.workloads) do
    if kind.check then kind.check(plan) end
  end
  check_axis_use(plan)
  check_counts_without_values(plan)
  check_points(plan)
end

return consistency
