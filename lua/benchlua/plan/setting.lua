-- The plan at one point: its commands and surroundings, with the parameters filled in.

local build = require "benchlua.plan.build"
local confinement = require "benchlua.plan.placing.confinement"
local fault = require "benchlua.base.fault"
local fields = require "benchlua.plan.fields"
local mpirun = require "benchlua.plan.placing.mpirun"
local placing = require "benchlua.plan.placing"
local requests = require "benchlua.plan.placing.request"
local surroundings = require "benchlua.host.command.surroundings"
local tables = require "benchlua.base.tables"
local template = require "benchlua.model.template"
local values = require "benchlua.base.values"

local setting = {}

---@alias benchlua.CommandLine string|string[]|benchlua.Mpirun

local function filled(value, params)
  return type(value) == "string" and template.text(value, params) or value
end

---The value of a field that is either text with {axis} in it, or a function that gives such text.
---@param plan benchlua.Plan
---@param field string
---@param params benchlua.Params
---@return string?
function setting.text(plan, field, params)
  local value = plan[field]
  if type(value) == "function" then
    value = fault.within(field, values.text, value(tables.merge(params)))
  end
  return filled(value, build.spelled(plan, params))
end

local IS_OUTPUT = tables.set { "null", "pipe", "inherit" }

local function output_at(plan, params)
  local output = setting.text(plan, "output", params)
  if not output or IS_OUTPUT[output] or output:find "/" then return output end
  fault.about("output", "expected null, pipe, inherit or a path; for a file, write ./%s", output)
end

---@param plan benchlua.Plan
---@param params benchlua.Params
---@return table # a benchlua.Launch without its command, in which `stdin` is a path
function setting.at(plan, params)
  local output, spelled = output_at(plan, params), build.spelled(plan, params)
  local given = { env = plan.env, cwd = plan.cwd, cpus = plan.cpus or spelled.cpus }
  local launch = surroundings.at(given, spelled, plan.is_batch)
  if plan.env_at then
    launch.made_env = fault.within("env", values.environment, plan.env_at(tables.merge(params)))
    launch.env = tables.merge(launch.made_env)
  end
  launch.shell, launch.user, launch.timeout = plan.shell, plan.user, plan.timeout
  launch.grace, launch.stdin, launch.output = plan.grace, filled(plan.stdin, spelled), output
  return build.move(plan, params, launch)
end

---@param plan benchlua.Plan
---@param params benchlua.Params
---@return benchlua.CommandLine # with its {axis} still in it
function setting.typed_command(plan, params)
  local command = plan.command
  if type(command) ~= "function" then return command end
  return fault.within("command", mpirun.or_command, command(tables.merge(params)))
end

local function filled_command(plan, params, typed)
  local fill = mpirun.is(typed) and mpirun.filled or template.command
  return fault.within("command", fill, typed, build.spelled(plan, params))
end

---@param plan benchlua.Plan
---@param params benchlua.Params
---@param typed benchlua.CommandLine
---@param launch table from `setting.at`
---@return benchlua.Request
function setting.request(plan, params, typed, launch)
  local command = filled_command(plan, params, typed)
  return fault.within("command", requests.at, plan, params, typed, command, launch)
end

---@param plan benchlua.Plan
---@param params benchlua.Params
---@return table # as from `setting.at`, with its command, and placed
function setting.launch(plan, params)
  local launch, typed = setting.at(plan, params), setting.typed_command(plan, params)
  launch.allowed = launch.cpus
  if not typed then return launch end -- the workload runs already
  if plan.placement or mpirun.is(typed) then
    fault.within("command", placing.apply, setting.request(plan, params, typed, launch), launch)
  else
    launch.command = filled_command(plan, params, typed)
  end
  fault.within("command", confinement.apply, plan, launch)
  return launch
end

---Raises if a hook's command cannot be filled in.
---@param plan benchlua.Plan
---@param params benchlua.Params
function setting.check_hooks(plan, params)
  for _, hook in ipairs(fields.HOOKS) do
    local command = type(plan[hook]) ~= "function" and plan[hook]
    if command then fault.within(hook, template.command, command, params) end
  end
end

return setting
