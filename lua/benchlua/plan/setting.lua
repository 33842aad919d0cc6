-- The plan at one point: its commands and surroundings, with the parameters filled in.

local fault = require "benchlua.base.fault"
local tables = require "benchlua.base.tables"
local template = require "benchlua.plan.template"
local values = require "benchlua.base.values"

local setting = {}

---@class benchlua.Setting
---@field env table<string, string>
---@field cwd string?
---@field stdin string?
---@field cpus integer[]?

local function filled(value, params)
  return type(value) == "string" and template.text(value, params) or value
end

---@param plan benchlua.Plan
---@param params benchlua.Params
---@return benchlua.Setting
function setting.at(plan, params)
  local env = {}
  for name, value in pairs(plan.env) do
    env[name] = filled(value, params)
  end
  local cpus = plan.cpus or params.cpus
  if type(cpus) == "table" then
    cpus = tables.map(cpus, function(id) return tonumber(filled(id, params)) or id end)
  end
  return {
    env = env,
    cwd = filled(plan.cwd, params),
    stdin = filled(plan.stdin, params),
    cpus = cpus and fault.within("cpus", values.cpus, filled(cpus, params)),
  }
end

---@param plan benchlua.Plan
---@param params benchlua.Params
---@return string|string[]
function setting.command(plan, params)
  local command = plan.command
  if type(command) == "function" then
    command = fault.within("command", values.command, command(tables.merge(params)))
  end
  return fault.within("command", template.command, command, params)
end

return setting
