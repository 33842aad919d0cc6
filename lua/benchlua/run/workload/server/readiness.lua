-- Asks a server's `ready`, once or until it succeeds.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local format = require "benchlua.base.format"
local interrupts = require "benchlua.base.interrupts"
local process = require "benchlua.host.command.process"
local tables = require "benchlua.base.tables"

local readiness = {}

---Seconds between two tries: a quick server is not kept waiting, and a slow one is not pestered.
local FIRST_PAUSE, LONGEST_PAUSE = 0.005, 0.25

---What a shell exits with when the program is not executable, or is missing.
local CANNOT_RUN = tables.set { 126, 127 }

---@class benchlua.Question
---@field at benchlua.ServerSetting
---@field params benchlua.Params
---@field dir string for the command's output
---@field timeout number

local function ask_function(question)
  local ok, result = core.pcall(1, question.at.ready, tables.merge(question.params))
  if ok and result then return nil end
  return ok and "it returned " .. tostring(result) or tostring(result)
end

local function ask_command(question, deadline, is_hopeless)
  local at, path = question.at, question.dir .. "/ready.log"
  local log <close> = fault.check(core.open(path, "w"))
  local launch =
    { command = at.ready, shell = at.shell, env = at.env, cwd = at.cwd, user = at.user }
  launch.stdout, launch.stderr, launch.grace = log, log, at.grace
  local child <close> = process.start(launch)
  while not (child:ended() or interrupts.signal() or core.now() > deadline or is_hopeless()) do
    child:advance(core.now() + LONGEST_PAUSE)
  end
  local outcome = child:ended() and child:outcome() or { error = "it did not end" }
  local said = files.tail(path, 1)[1]
  core.remove(path)
  local failure = outcome.error and outcome.error .. (said and ": " .. said or "")
  if outcome.status == "not-started" or CANNOT_RUN[outcome.exit_code or 0] then
    fault.raise("server: `ready` cannot be run: %s", failure)
  end
  return failure
end

local function ask(question, deadline, is_hopeless)
  if type(question.at.ready) == "function" then return ask_function(question) end
  return ask_command(question, deadline, is_hopeless)
end

---@param question benchlua.Question
---@return boolean
function readiness.holds(question)
  return not ask(question, core.now() + question.timeout, function() return false end)
end

---@param question benchlua.Question
---@param is_hopeless fun(): any whether the server has ended
---@return string? problem unless a try succeeded
function readiness.await(question, is_hopeless)
  local deadline, pause = core.now() + question.timeout, FIRST_PAUSE
  local failure = ask(question, deadline, is_hopeless)
  while failure and not (interrupts.signal() or is_hopeless()) and core.now() + pause < deadline do
    interrupts.pause(pause)
    pause = math.min(2 * pause, LONGEST_PAUSE)
    -- The last try gets the time to say what is wrong.
    failure = ask(question, deadline + LONGEST_PAUSE, is_hopeless)
  end
  local late = "the server was not ready after %s (`ready`: %s)"
  return failure and late:format(format.span(question.timeout), failure)
end

return readiness
