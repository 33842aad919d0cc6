-- Asks a server's `ready`, once or until it succeeds.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local format = require "benchlua.base.format"
local hooks = require "benchlua.run.hooks"
local interrupts = require "benchlua.base.interrupts"
local process = require "benchlua.host.command.process"
local tables = require "benchlua.base.tables"

local readiness = {}

---The pause between two tries doubles, so that a quick server is found soon and a slow one is not
---flooded.
local FIRST_PAUSE, LONGEST_PAUSE = 0.005, 0.25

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
  if hooks.could_not_run(outcome) then fault.raise("server: `ready` cannot be run: %s", failure) end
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
---@return string? problem nil if a try succeeded
function readiness.await(question, is_hopeless)
  local deadline, pause = core.now() + question.timeout, FIRST_PAUSE
  local failure = ask(question, deadline, is_hopeless)
  while failure and not (interrupts.signal() or is_hopeless()) and core.now() + pause < deadline do
    interrupts.pause(pause)
    pause = math.min(2 * pause, LONGEST_PAUSE)
    -- The last try may pass the deadline, so that its real error can be reported.
    failure = ask(question, deadline + LONGEST_PAUSE, is_hopeless)
  end
  local late = "the server was not ready after %s (`ready`: %s)"
  return failure and late:format(format.span(question.timeout), failure)
end

return readiness
