-- Runs collectors in agents, which are other processes, here or on other machines. The host talks
-- to all agents over one command's standard streams, behind the methods of `group_thread`.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local interrupts = require "benchlua.base.interrupts"
local process = require "benchlua.host.command.process"
local session = require "benchlua.collect.session"
local tables = require "benchlua.base.tables"
local transfer = require "benchlua.base.transfer"
local wire = require "benchlua.collect.wire"

local agents = {}

---A launcher gets so many seconds to start the agents, beyond what the collectors may take.
local PATIENCE = 60

---Even a hurried host gives an agent this long to let go of the threads that it holds.
local PARTING = 1

---@class benchlua.AgentOrder
---@field command string[] starts all of them
---@field count integer
---@field log string the file in the run's folder for their standard error
---@field name string under which their silence is recorded, as a collector's error
---@field silence string that error
---@field grace number? for the command; by default the run's

local Agents = {}
Agents.__index = Agents

---Waits for a message with `key` from each agent, until the deadline or an interrupt.
function Agents:collect(key)
  local deadline, messages, count = core.now() + PATIENCE + 4 * self.run.grace, {}, 0
  local most_interrupts = key == "started" and 1 or 2
  while
    count < self.order.count
    and core.now() < deadline
    and not interrupts.due(most_interrupts)
  do
    local message, sender = self.receive(deadline)
    if message == nil then break end
    if message and message[key] then
      messages[sender], count = message[key], count + 1
    end
  end
  return messages, count == self.order.count
end

function Agents:await_start()
  local _, all = self:collect "started"
  if not all then self.process:stop() end
end

---The clocks of machines differ, so the start is sent as an age. The launcher's delay makes it a
---little late.
function Agents:tell(facts, ended)
  wire.send(self.socket, "host", { age = core.now() - facts.started, facts = facts, ended = ended })
end

function Agents.free_if_stuck() end

function Agents:results()
  local by_sender, all = self:collect "results"
  self.process:wait(all and not interrupts.hurried() and PATIENCE or PARTING)
  self.process:stop()
  self.socket:close()
  local results = {}
  for _, of_one in pairs(by_sender) do
    results = tables.merge(results, of_one)
  end
  if not all then
    local said = table.concat(files.tail(self.log, 2), "; ")
    local cause = said ~= "" and said or self.process:outcome().error or "no reason was given"
    results[self.order.name] = { record = { error = self.order.silence .. ": " .. cause } }
  end
  return results
end

---@param order benchlua.AgentOrder
---@param groups benchlua.CollectorGroup[]
---@param run table the collectors' `self.run`
---@return benchlua.RunningGroup
function agents.start(order, groups, run)
  local near, far = core.socketpair()
  local _ <close> = fault.check(near, far) and far
  local self = { order = order, run = run, socket = near, receive = wire.receiver(near) }
  self.log = run.dir .. "/" .. order.log
  local log <close> = fault.check(core.open(self.log, "a"))
  self.process = process.start {
    command = order.command,
    stdin = far,
    stdout = far,
    stderr = log,
    grace = order.grace or run.grace,
    terminate = true,
  }
  local task = { path = package.path, cpath = package.cpath }
  task.groups, task.run = transfer.pack(groups, "collectors"), transfer.pack(run, "run")
  wire.send(near, "host", task)
  return setmetatable(self, Agents) --[[@as benchlua.RunningGroup]]
end

---An agent knows the workload only by what the host says of its start and its end.
local function reported(receive, is_local)
  local usage = {}
  local function wait(_, deadline)
    local message = receive(deadline)
    if not message then return message == nil end
    local started = usage.started or core.now() - message.age
    usage = is_local and message.facts or { started = started, wall = message.facts.wall }
    return message.ended
  end
  return { wait = wait, usage = function() return usage end, stop = function() end }
end

---Runs an agent. It shuts down cleanly when the host ends, or at a signal.
---@param scope_of fun(run: table): benchlua.Scope one with a name is on another machine
function agents.serve(scope_of)
  local receive = wire.receiver(io.stdin)
  local task = fault.check(receive(), "no task came") --[[@as table]]
  package.path, package.cpath = task.path, task.cpath
  local run = transfer.unpack(task.run)
  local scope = scope_of(run)
  local sender, workload = scope.name or "here", reported(receive, not scope.name)
  local collectors <close> = session.start(transfer.unpack(task.groups), { scope }, run, {})
  wire.send(io.stdout, sender, { started = true })
  collectors:follow(workload)
  wire.send(io.stdout, sender, { results = collectors:finish(workload:usage()) })
end

return agents
