-- A command's variables, folder and CPUs at one point, for the workload and a server alike.

local cpulist = require "benchlua.base.cpulist"
local fault = require "benchlua.base.fault"
local shell = require "benchlua.base.shell"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local template = require "benchlua.model.template"
local values = require "benchlua.base.values"

local surroundings = {}

local RUNTIME_VARIABLES = { "^G?OMP_", "^KMP_", "_NUM_THREADS$", "^LC_ALL$" }

---@param given {env: table<string, string>, cwd: string?, cpus: any} with {axis} in them
---@param params benchlua.Params as they were typed
---@param is_batch boolean? the CPUs are another machine's
---@return table # with the same three fields
function surroundings.at(given, params, is_batch)
  local function filled(value)
    return type(value) == "string" and template.text(value, params) or value
  end
  local env, cpus = {}, given.cpus
  for name, value in pairs(given.env) do
    env[name] = filled(value)
    fault.within("env", shell.fitting, name .. "=" .. env[name])
  end
  if type(cpus) == "table" then
    cpus = tables.map(cpus, function(id) return tonumber(filled(id)) or id end)
  end
  cpus = cpus and fault.within("cpus", is_batch and cpulist.parse or values.cpus, filled(cpus))
  return { env = env, cwd = filled(given.cwd), cpus = cpus }
end

---Returns the variables that may be stored: those that only hold a parameter, or steer a runtime.
---Any other may hold a secret.
---@param env table<string, string>
---@param given table<string, string> as the script has them; a placement adds others
---@param axes benchlua.Axis[]?
---@param made table<string, string>? by a function: they are stored, as its command would be
---@return table<string, string>?
function surroundings.harmless_env(env, given, axes, made)
  local blanks, harmless = {}, {}
  for _, axis in ipairs(axes or {}) do
    blanks[axis.name] = ""
  end
  for name in pairs(env) do
    local value = given[name] or ""
    local rest = template.text(value, blanks)
    local is_parameter = rest ~= value and #rest <= 2
    local steers = text.matches(RUNTIME_VARIABLES, name)
    harmless[name] = (is_parameter or steers or made and made[name]) and env[name] or nil
  end
  return next(harmless) and harmless or nil
end

return surroundings
