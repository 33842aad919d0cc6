-- A server that benchlua starts: under a supervisor, and again when its setting changes or it dies.

local attached = require "benchlua.run.workload.attached"
local build = require "benchlua.plan.build"
local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local inputs = require "benchlua.run.copies.inputs"
local interrupts = require "benchlua.base.interrupts"
local kept = require "benchlua.host.command.kept"
local owned = require "benchlua.base.owned"
local point = require "benchlua.model.point"
local process = require "benchlua.host.command.process"
local readiness = require "benchlua.run.workload.server.readiness"
local setting = require "benchlua.run.workload.server.setting"
local surroundings = require "benchlua.host.command.surroundings"
local tables = require "benchlua.base.tables"

local started = {}

local LINES_SHOWN = 8

local ANSWERS_ALREADY = "server: `ready` succeeds before the server is started, so something else "
  .. "would be measured. Stop what answers there, choose another port, or make `ready` ask the "
  .. "server itself. To measure a server that runs already, give its `pid`."

---@class benchlua.StartedServer : benchlua.ServerHandle
---@field private plan benchlua.Plan
---@field private supervisor benchlua.Supervisor?
---@field private process benchlua.Process?
---@field private key string? identifies the setting of its last start
---@field private failed {round: integer?, problem: string}? set if that start went wrong
---@field private has_served boolean?
local Started = {}
Started.__index = Started

---@private
function Started:with_output(problem)
  local lines = files.tail(self.log, LINES_SHOWN)
  if not lines[1] then return problem .. ", and printed nothing" end
  return ("%s. Its output ends:\n  | %s"):format(problem, table.concat(lines, "\n  | "))
end

---A command that exits with 0 and leaves processes behind has started a daemon, and has not ended.
function Started:ending(seconds)
  local child, deadline = assert(self.process), core.now() + (seconds or 0)
  repeat
    local failure = child:ended() and child:outcome().error
    if failure then return failure end
    if child.report.done then return "its processes ended by themselves" end
  until not child:advance(deadline)
end

function Started:explain(when)
  return self:with_output(("the server ended %s (%s)"):format(when, self:ending()))
end

local function write_config(at, copy, mode)
  files.replace(copy, at.config, { mode = not at.user and mode or nil })
  if at.config_path == copy then return end
  local file <close>, problem = io.open(at.config_path, "wb")
  if not (file and file:write(at.config) and file:flush()) then
    fault.raise("server: cannot write its configuration: %s", problem or at.config_path)
  end
end

---@private
function Started:launch(at, params)
  local log <close> = fault.check(kept.open(self.plan, self.log))
  local supervisor, root = core.supervisor()
  self.supervisor = fault.check(supervisor, root)
  local streams = { stdout = log, stderr = log, linger = true, announce = true }
  streams.trim = kept.trim(self.plan, self.log)
  self.process = process.start(tables.merge(at, streams), supervisor)
  owned.remove(self.process) -- it outlives the run that started it
  self.tree = attached.tree({ attached.process(root) }, { supervised = true })
  local env = surroundings.harmless_env(at.env, self.plan.server.env, self.plan.axes)
  self.cpus = at.cpus or core.cpus()
  local command = build.unfilled(self.plan, params, at.command)
  self.started_with = { command = command, env = env, cwd = at.cwd, pinned = at.cpus and true }
end

---@private
---@return string? problem
function Started:start(params, dir)
  local server, config = self.plan.server, dir .. "/server.conf"
  local at = interrupts.exposed(fault.within, "server", setting.at, self.plan, params, config)
  if self.plan.revisions then
    inputs.lend(self.plan, params, at)
    inputs.check_program(self.plan, params, at)
  end
  local question = { at = at, params = params, dir = dir, timeout = server.timeout }
  if readiness.holds(question) then fault.raise(ANSWERS_ALREADY) end
  if interrupts.signal() then return "interrupted" end
  if at.config then write_config(at, config, self.plan.file_mode) end
  self.log = dir .. "/server.log"
  self:launch(at, params)
  if self.process.report.error then return "the server did not start: " .. self:ending() end
  local failure = readiness.await(question, function() return self:ending() end)
  if self:ending() then return self:explain "before it was ready" end
  return failure and self:with_output(failure)
end

function Started:bring_up(trial)
  local key = point.key_on(trial.params, self.plan.restart_axes)
  if key == self.key then
    if self.process and not self:ending() then return false end
    if self.failed and self.failed.round == trial.round then return false, self.failed.problem end
  end
  self:close()
  self.key, self.failed = key, nil
  local problem = self:start(trial.params, trial.dir)
  self.has_served = self.has_served or not problem
  if not problem then return true end
  self:close()
  -- With no other setting to try, every run would fail alike.
  if not (self.has_served or self.plan.restart_axes[1] or interrupts.signal()) then
    fault.fail { message = problem }
  end
  self.failed = { round = trial.round, problem = problem }
  return false, problem
end

function Started:close()
  if self.process then
    self.process:stop()
    pcall(kept.shorten, self.plan, self.log) -- an error here must not hide an earlier one
  end
  if self.supervisor then self.supervisor:close() end
  self.process, self.supervisor = nil, nil
end

---@param plan benchlua.Plan
---@return benchlua.ServerHandle
function started.new(plan) return setmetatable({ plan = plan }, Started) end

return started
