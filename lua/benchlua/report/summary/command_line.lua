-- The command that repeats a run, as one line to paste into a shell.

local files = require "benchlua.base.files"
local point = require "benchlua.model.point"
local shell = require "benchlua.base.shell"
local tables = require "benchlua.base.tables"
local template = require "benchlua.model.template"
local text = require "benchlua.base.text"

local command_line = {}

---What {build} stands for, in the user's folder. The results folder's builds do not last.
local BUILD_FOLDER = "benchlua-build"

local function spelled(plan, params, home)
  local folder = plan.build and files.absolute(BUILD_FOLDER, home) or nil
  return tables.merge(point.spelled(params, plan.axes), { build = folder })
end

local function filled(command, params)
  if type(command) == "table" then command = tables.map(command, point.text) end
  local ok, result = pcall(template.command, command, params)
  return ok and result or nil
end

---Of a run's own command, only {build} is left to fill.
local function stored(plan, command, params)
  return command and plan.build and filled(command, { build = params.build }) or command
end

---What stands before the command: its variables and its CPUs.
local function prefix_of(env, cpus)
  local words, names = {}, tables.keys(env)
  for _, name in ipairs(names) do
    words[#words + 1] = text.shell_word(name) .. "=" .. text.shell_word(env[name])
  end
  if tables.find(names, function(name) return not name:find "^[%a_][%w_]*$" end) then
    table.insert(words, 1, "env")
  end
  words[#words + 1] = cpus and "taskset -c " .. cpus or nil
  return words
end

local function line_of(command, around)
  local words = prefix_of(around.env or {}, around.cpus)
  if type(command) == "string" then
    -- A prefix would reach only the first of several programs, and not this line's own $NAME.
    local is_plain = shell.is_one_program(command) and not command:find "[$`#]"
    if around.shell or not is_plain and (words[1] or around.cwd or around.stdin) then
      command = tables.append(tables.merge(around.shell or { "sh" }), { "-c", command })
    end
  end
  words[#words + 1] = text.command(command)
  local line = table.concat(words, " ")
  if around.cwd then line = ("(cd %s && %s)"):format(text.shell_word(around.cwd), line) end
  return around.stdin and ("%s < %s"):format(line, text.shell_word(around.stdin)) or line
end

local function unstored(names, env)
  return tables.filter(names or {}, function(name) return not (env or {})[name] end)
end

---@param plan benchlua.StoredPlan
---@param run benchlua.Run
---@param home string the folder in which benchlua was started
---@return string? command # nil if the folder does not hold it
---@return string? server the command that started its server
---@return string[]? needs the variables that the two lack, as their values are not stored
function command_line.of(plan, run, home)
  local params, server = spelled(plan, run.params, home), run.server or {}
  local command = stored(plan, run.command, params) or plan.command and filled(plan.command, params)
  local function path(value) return value and template.text(value, params) end
  local around = { env = run.env, cpus = not run.remote and run.cpus, shell = plan.shell }
  around.cwd, around.stdin = path(plan.cwd), path(plan.stdin)
  local around_server =
    { env = server.env, cpus = server.pinned and server.cpus, cwd = server.cwd, shell = plan.shell }
  local needs = unstored(command and plan.env, run.env)
  tables.append(needs, unstored(plan.server and plan.server.env, server.env))
  return command and line_of(command, around),
    server.command and line_of(stored(plan, server.command, params), around_server),
    needs[1] and tables.unique(needs)
end

---@param plan benchlua.StoredPlan
---@param params benchlua.Params
---@param home string
---@return string?
function command_line.of_build(plan, params, home)
  local command = plan.build and filled(plan.build, spelled(plan, params, home))
  local making = template.mentions(plan.build, "build") and "mkdir -p " .. BUILD_FOLDER .. " && "
  return command and (making or "") .. line_of(command, { shell = plan.shell })
end

return command_line
