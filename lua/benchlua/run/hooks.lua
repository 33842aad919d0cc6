-- The user's commands around the runs. What a hook starts lives until the caller's scope closes.

local build = require "benchlua.plan.build"
local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local inputs = require "benchlua.run.copies.inputs"
local interrupts = require "benchlua.base.interrupts"
local kept = require "benchlua.host.command.kept"
local owned = require "benchlua.base.owned"
local process = require "benchlua.host.command.process"
local screen = require "benchlua.base.screen"
local tables = require "benchlua.base.tables"
local template = require "benchlua.model.template"

local hooks = {}

---These hooks still run after Ctrl-C. Another Ctrl-C while they run stops them.
local IS_FINAL = { cleanup = true, conclude = true }

---The answer quotes the output of these hooks, so it goes to their logs even with `show_output`.
local IS_QUOTED = { build = true, check = true }

---A shell exits with these if the program is not executable, or is missing.
local CANNOT_RUN = { [126] = true, [127] = true }

---@param outcome {status: string?, exit_code: integer?}
---@return boolean # whether the program never started, as opposed to failing
function hooks.could_not_run(outcome)
  return outcome.status == "not-started" or CANNOT_RUN[outcome.exit_code or 0] == true
end

---A copy of the parameters for a user's function, with the build's folder as `build`.
---@param plan benchlua.Plan
---@param params benchlua.Params
---@return benchlua.Params
function hooks.params(plan, params)
  return tables.merge(params, { build = plan.build and build.folder(plan, params) })
end

local function run_function(plan, name, threshold, dir, params)
  local ok, result = core.pcall(threshold, plan[name], params and hooks.params(plan, params), dir)
  if ok and result == false then return "it returned false" end
  return not ok and tostring(result) or nil
end

---@class benchlua.HookJob
---@field log string the path for what it prints
---@field params benchlua.Params?
---@field dir string? the run's folder
---@field stdin file*?
---@field threshold integer? the number of interrupts that stops it; 1 by default

---Runs the command of a field to its end.
---@param plan benchlua.Plan
---@param name string
---@param job benchlua.HookJob
---@return benchlua.Outcome
function hooks.command(plan, name, job)
  -- A full disk must not keep the clean-up from running.
  local log <close>, problem = kept.open(plan, job.log)
  if not IS_FINAL[name] then fault.check(log, problem) end
  local is_shown = plan.show_output and not IS_QUOTED[name]
  local launch = build.move(plan, job.params, {
    command = template.command(plan[name], job.params and build.spelled(plan, job.params) or {}),
    shell = plan.shell,
    env = { BENCHLUA_RUN_DIR = job.dir },
    stdin = job.stdin,
    stdout = is_shown and io.stdout or log,
    stderr = is_shown and io.stderr or log,
    grace = plan.grace,
    linger = true,
    trim = not is_shown and log and kept.trim(plan, job.log) or nil,
  })
  -- Only a hook that runs in a revision's copy has a `cwd`.
  if launch.cwd and name ~= "build" then inputs.lend(plan, job.params, launch) end
  local child = process.start(launch)
  while not child:ended() do
    if interrupts.due(job.threshold or 1) then
      return tables.merge({ error = "interrupted" }, child:stop())
    end
    child:advance()
  end
  return child:outcome()
end

local function run_command(plan, name, threshold, dir, params)
  local log = ("%s/%s.log"):format(dir, name)
  local job = { log = log, params = params, dir = params and dir, threshold = threshold }
  local failure = hooks.command(plan, name, job).error
  local said = failure and not interrupts.due(threshold) and files.tail(log, 5) or {}
  return failure and table.concat(tables.append({ failure }, said), "\n")
end

---@param plan benchlua.Plan
---@param name "setup"|"cleanup"|"prepare"|"conclude"
---@param dir string the experiment's or the run's folder
---@param params benchlua.Params?
---@return string? failure
function hooks.run(plan, name, dir, params)
  local action, threshold = plan[name], IS_FINAL[name] and math.max(2, interrupts.next()) or 1
  if not action then return nil end
  local run = type(action) == "function" and run_function or run_command
  local failure = run(plan, name, threshold, dir, params)
  return failure and ("%s failed: %s"):format(name, failure)
end

---Caps the logs of these hooks, once all that they started has ended.
---@param plan benchlua.Plan
---@param dir string
---@param ... string
function hooks.shorten_logs(plan, dir, ...)
  for _, name in ipairs { ... } do
    if plan[name] then kept.shorten(plan, ("%s/%s.log"):format(dir, name)) end
  end
end

---Calls `body`, and then the final hook, even if `body` raises.
---@param plan benchlua.Plan
---@param name "cleanup"|"conclude"
---@param dir string
---@param params benchlua.Params?
---@param warn fun(failure: string)
---@param body function
---@return string? failure of the hook
function hooks.after(plan, name, dir, params, warn, body)
  local ok, problem = pcall(body)
  local failure = hooks.run(plan, name, dir, params)
  if failure then warn(failure) end
  if not ok then error(problem, 0) end
  return failure
end

---Calls `body` between `setup` and `cleanup`.
---@param plan benchlua.Plan
---@param dir string for their logs
---@param body function
---@return string? failure of `cleanup`
function hooks.around_all(plan, dir, body)
  -- An error in shortening the logs is dropped, so that it cannot hide an earlier one.
  local function shorten_logs() pcall(hooks.shorten_logs, plan, dir, "setup", "cleanup") end
  local _ <close> = setmetatable({}, { __close = shorten_logs })
  local _ <close> = owned.scope()
  return hooks.after(plan, "cleanup", dir, nil, screen.warn, function()
    if plan.setup then screen.status(plan.name .. ": setup") end
    local failure = hooks.run(plan, "setup", dir)
    if failure and not interrupts.signal() then fault.fail { message = failure } end
    body()
  end)
end

return hooks
