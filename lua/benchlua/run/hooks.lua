-- setup, cleanup, prepare and conclude. What a hook starts lives until the caller's scope closes.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local interrupts = require "benchlua.base.interrupts"
local kept = require "benchlua.host.command.kept"
local owned = require "benchlua.base.owned"
local point = require "benchlua.model.point"
local process = require "benchlua.host.command.process"
local screen = require "benchlua.base.screen"
local tables = require "benchlua.base.tables"
local template = require "benchlua.model.template"

local hooks = {}

---These run despite Ctrl-C. Only a further one, while they run, breaks them off.
local IS_FINAL = { cleanup = true, conclude = true }

local function run_function(action, threshold, dir, params)
  local ok, result = core.pcall(threshold, action, params and tables.merge(params), dir)
  if ok and result == false then return "it returned false" end
  return not ok and tostring(result) or nil
end

local function run_command(plan, name, threshold, dir, params)
  local path = ("%s/%s.log"):format(dir, name)
  -- A full disk must not keep the clean-up from running.
  local log <close>, problem = kept.open(plan, path)
  if not IS_FINAL[name] then fault.check(log, problem) end
  local child = process.start {
    command = template.command(plan[name], point.spelled(params or {}, plan.axes)),
    shell = plan.shell,
    env = { BENCHLUA_RUN_DIR = params and dir },
    stdout = plan.show_output and io.stdout or log,
    stderr = plan.show_output and io.stderr or log,
    grace = plan.grace,
    linger = true,
    trim = not plan.show_output and log and kept.trim(plan, path) or nil,
  }
  while not child:ended() do
    if interrupts.due(threshold) then return child:stop().error or "interrupted" end
    child:advance()
  end
  local failure = child:outcome().error
  return failure and table.concat(tables.append({ failure }, files.tail(path, 5)), "\n")
end

---@param plan benchlua.Plan
---@param name "setup"|"cleanup"|"prepare"|"conclude"
---@param dir string the experiment's or the run's folder
---@param params benchlua.Params?
---@return string? failure
function hooks.run(plan, name, dir, params)
  local action, threshold = plan[name], IS_FINAL[name] and math.max(2, interrupts.next()) or 1
  if not action then return nil end
  local failure
  if type(action) == "function" then
    failure = run_function(action, threshold, dir, params)
  else
    failure = run_command(plan, name, threshold, dir, params)
  end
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
  local function shorten_logs() pcall(hooks.shorten_logs, plan, dir, "setup", "cleanup") end
  local _ <close> = setmetatable({}, { __close = shorten_logs }) -- it must hide no other error
  local _ <close> = owned.scope()
  return hooks.after(plan, "cleanup", dir, nil, screen.warn, function()
    if plan.setup then screen.status(plan.name .. ": setup") end
    local failure = hooks.run(plan, "setup", dir)
    if failure and not interrupts.signal() then fault.fail { message = failure } end
    body()
  end)
end

return hooks
