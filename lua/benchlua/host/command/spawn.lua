-- bench.spawn: a supervised command for scripts and collectors.

local fault = require "benchlua.base.fault"
local interrupts = require "benchlua.base.interrupts"
local process = require "benchlua.host.command.process"
local tables = require "benchlua.base.tables"
local values = require "benchlua.base.values"

local spawn = {}

---The list part is the program and its arguments; or give `command`.
---@class benchlua.SpawnOptions
---@field command (string|string[])? a string goes through /bin/sh
---@field env table<string, string|number>?
---@field cwd string?
---@field cpus (string|integer[])?
---@field user (string|integer)?
---@field stdin (string|file*)? default /dev/null
---@field stdout (string|file*)? a path is appended to; default benchlua's own
---@field stderr (string|file*)?
---@field timeout (number|string)?
---@field grace (number|string)?

local function stream(value) return io.type(value) == "file" and value or values.text(value) end

local FIELDS = {
  command = values.command,
  cpus = values.cpus,
  cwd = values.text,
  env = values.environment,
  grace = values.duration,
  stderr = stream,
  stdin = stream,
  stdout = stream,
  timeout = values.interval,
  user = values.user,
}

local function check(given)
  if type(given) == "string" then return { command = values.command(given) } end
  if type(given) ~= "table" then values.refuse("a command, or a table", given) end
  local named, words = tables.merge(given), {}
  for index, word in ipairs(given) do
    words[index], named[index] = word, nil
  end
  if (named.command ~= nil) == (#words > 0) then
    fault.raise "give the program and its arguments either as a list or as `command`"
  end
  named.command = named.command or words
  return values.fields(named, FIELDS)
end

local function opened(launch, name, mode)
  if type(launch[name]) ~= "string" then return nil end
  launch[name] = fault.check(io.open(launch[name], mode))
  return launch[name]
end

local running = setmetatable({}, { __mode = "k" })

---Raises if the program cannot be started.
---@param given string|benchlua.SpawnOptions
---@return benchlua.Process
function spawn.start(given)
  local launch = tables.merge({ stdout = io.stdout, stderr = io.stderr }, check(given))
  launch.linger, launch.announce = true, true
  local _ <close> = opened(launch, "stdin", "r")
  local _ <close> = opened(launch, "stdout", "a")
  local _ <close> = opened(launch, "stderr", "a")
  launch.stdout:flush()
  -- This frees the descriptors of commands that have ended while nobody waited for them.
  for earlier in pairs(running) do
    earlier:advance(0)
  end
  local child = interrupts.deferred(process.start, launch)
  if child.report.error then fault.raise(child:outcome().error) end
  running[child] = true
  return child
end

return spawn
