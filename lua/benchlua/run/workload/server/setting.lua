-- The field `server`: its check, the axes that it uses, and what it says at one point.

local attached = require "benchlua.run.workload.attached"
local build = require "benchlua.plan.build"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local grid = require "benchlua.model.grid"
local surroundings = require "benchlua.host.command.surroundings"
local tables = require "benchlua.base.tables"
local template = require "benchlua.model.template"
local text = require "benchlua.base.text"
local values = require "benchlua.base.values"

local setting = {}

---The checked field.
---@class benchlua.Server
---@field command benchlua.Action?
---@field ready benchlua.Action?
---@field config (string|function)?
---@field write_config_to string?
---@field timeout number
---@field grace number?
---@field env table<string, string>
---@field cwd string?
---@field cpus any
---@field user benchlua.User?
---@field ptrace boolean?
---@field process benchlua.Attached? that of `pid`

local USUAL_TIMEOUT = 30

local FIELDS = {
  command = values.or_function(values.command),
  config = values.or_function(values.text),
  cpus = values.anything, -- checked for each point, once {axis} is filled
  cwd = values.text,
  env = values.environment,
  grace = values.duration,
  pid = function(value) return attached.process(math.tointeger(value) or value) end,
  ptrace = values.boolean,
  ready = values.or_function(values.command),
  timeout = values.interval,
  user = values.user,
  write_config_to = values.text,
}

---These fields say how to start a server, so `pid` excludes them. `env`, `cwd` and `user` are not
---among them, as they apply to `ready` too.
local FOR_STARTING = { "command", "config", "write_config_to", "cpus", "grace" }
local TEMPLATED = { "command", "config", "write_config_to", "cpus", "cwd", "env", "ready" }

local function check_started(server)
  if not server.command then fault.raise "it needs a `command`, or the `pid` of one that runs" end
  if not server.ready then
    fault.raise "it needs `ready`: a command or function that succeeds once the server answers"
  end
  if server.write_config_to and not server.config then
    fault.raise "`write_config_to` needs `config`, the text to write"
  end
end

---@param given any
---@return benchlua.Server
function setting.check(given)
  local server = tables.merge({ timeout = USUAL_TIMEOUT, env = {} }, values.fields(given, FIELDS))
  server.process, server.pid = server.pid, nil
  if not server.process then check_started(server) end
  for _, field in ipairs(server.process and FOR_STARTING or {}) do
    if server[field] then
      fault.raise("`%s` cannot be combined with `pid`: it runs already", field)
    end
  end
  return server
end

---A copy of the fields in which `command` and `config` are no longer functions.
local function evaluated(server, params)
  local plain = tables.merge(server)
  for field, checker in pairs { command = values.command, config = values.text } do
    if type(server[field]) == "function" then
      plain[field] = fault.within(field, function() return checker(server[field](params)) end)
    end
  end
  return plain
end

---@class benchlua.ServerSetting : benchlua.Launch
---@field ready benchlua.Action?
---@field config string?
---@field config_path string

local function fill(plan, server, params, config_path)
  local plain = params
  params = build.spelled(plan, params)
  local function filled(value) return value and template.text(value, params) end
  local place = build.move(plan, plain, { cwd = filled(server.cwd), env = {} })
  local config, cwd = filled(server.config), files.absolute(place.cwd or ".")
  config_path = server.write_config_to and files.absolute(filled(server.write_config_to), cwd)
    or config_path
  if config then params.config = config_path end
  local at = build.move(plan, plain, surroundings.at(server, params, plan.is_batch))
  at.shell, at.user, at.grace = plan.shell, server.user, server.grace or plan.grace
  at.config, at.config_path = config, config_path
  for _, field in ipairs { "command", "ready" } do
    if server[field] and type(server[field]) ~= "function" then
      at[field] = fault.within(field, template.command, server[field], params)
    else
      at[field] = server[field]
    end
  end
  return at
end

---@param plan benchlua.Plan
---@param params benchlua.Params
---@param config_path string where the configuration goes, unless the script says otherwise
---@return benchlua.ServerSetting
function setting.at(plan, params, config_path)
  return fill(plan, evaluated(plan.server, tables.merge(params)), params, config_path)
end

---Parameters for a user's function that note in `used` which axes it reads.
local function observed(params, used)
  local function read(_, name)
    used[name] = true
    return params[name]
  end
  local function read_all()
    for name in pairs(params) do
      used[name] = true
    end
    return pairs(tables.merge(params))
  end
  return setmetatable({}, { __index = read, __pairs = read_all })
end

local function check_point(plan, server, params)
  local at = fill(plan, server, params, "server.conf")
  if at.cwd and not (plan.setup or plan.build) and not files.is_folder(at.cwd) then
    fault.about("cwd", "there is no folder %s", at.cwd)
  end
  if not server.config then return end
  if params.config ~= nil then fault.about("config", "an axis has that name too: rename it") end
  local is_named = template.mentions({ server.command, server.env }, "config")
  if not (server.write_config_to or is_named) then
    fault.about("config", "it is used nowhere: write {config} in the command, for the file's path")
  end
end

---Checks the server at every point.
---@param plan benchlua.Plan
---@return string[] # the axes that it uses
function setting.check_points(plan)
  local used, is_built = {}, tables.set(plan.build_axes or {})
  for _, params in ipairs(grid.possible(plan)) do
    local server = evaluated(plan.server, observed(params, used))
    check_point(plan, server, params)
    local function mentions(name)
      return tables.find(
        TEMPLATED,
        function(field) return template.mentions(server[field], name) end
      )
    end
    for name in pairs(params) do
      used[name] = used[name]
        or mentions(name)
        or is_built[name] and (plan.revisions or mentions "build")
    end
  end
  -- Only some of a tuning's combinations were tried above, so a function may read any knob.
  local has_function = type(plan.server.command) == "function"
    or type(plan.server.config) == "function"
  used = tables.merge(used, tables.set(has_function and plan.tune or {}))
  return tables.map(plan.axes, function(axis) return used[axis.name] and axis.name or nil end)
end

---What experiment.json keeps.
---@class benchlua.StoredServer
---@field command (string|string[])? absent for a function
---@field env string[]? the names of its variables
---@field pid integer?
---@field born integer? tells the process from a later one with its pid

---@param server benchlua.Server
---@return benchlua.StoredServer
function setting.stored(server)
  local process = server.process
  if process then return { pid = process.pid, born = process.born } end
  return {
    command = type(server.command) ~= "function" and server.command or nil,
    env = next(server.env) and tables.keys(server.env),
  }
end

---@param plan benchlua.Plan
---@param params benchlua.Params
---@return string # the server at a point, for --dry-run
function setting.describe(plan, params)
  local process = plan.server.process
  if process then return ("process %d (%s)"):format(process.pid, process.name) end
  return text.command(setting.at(plan, params, "server.conf").command)
end

return setting
