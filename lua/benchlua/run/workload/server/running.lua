-- A server that runs already. It is only looked at: never signalled, and never started again.

local attached = require "benchlua.run.workload.attached"
local fault = require "benchlua.base.fault"
local interrupts = require "benchlua.base.interrupts"
local readiness = require "benchlua.run.workload.server.readiness"
local setting = require "benchlua.run.workload.server.setting"

local running = {}

---@class benchlua.RunningServer : benchlua.ServerHandle
---@field private plan benchlua.Plan
---@field private process benchlua.Attached
---@field private was_ready boolean?
local Running = {}
Running.__index = Running

function Running:ending(seconds)
  if seconds and attached.is_alive(self.process) then interrupts.pause(seconds) end
  return not attached.is_alive(self.process) and "it is gone" or nil
end

function Running:explain(when)
  return ("the server, process %d (%s), ended %s"):format(self.process.pid, self.process.name, when)
end

function Running:bring_up(trial)
  local server, failure = self.plan.server, nil
  if server.ready and not self.was_ready then
    local at = setting.at(self.plan, trial.params, "")
    local question = { at = at, params = trial.params, dir = trial.dir, timeout = server.timeout }
    failure = readiness.await(question, function() return self:ending() end)
  end
  if interrupts.signal() then return false, "interrupted" end
  if self:ending() then fault.fail { message = self:explain "before all runs were made" } end
  if failure then fault.fail { message = failure } end
  self.was_ready, self.cpus = true, self.tree:cpus()
  return false
end

function Running.close() end

---@param plan benchlua.Plan
---@return benchlua.ServerHandle
function running.new(plan)
  local process = plan.server.process
  return setmetatable({ plan = plan, process = process, tree = attached.tree { process } }, Running)
end

return running
