-- The host's side of bench.on_each_node: one srun for each run, with an agent on every node.
-- It has the methods of a local lane.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local interrupts = require "benchlua.base.interrupts"
local process = require "benchlua.command.process"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local transfer = require "benchlua.base.transfer"
local wire = require "benchlua.slurm.wire"

local nodes = {}

---For Slurm to start a step, on top of what the collectors themselves may take.
local PATIENCE = 60

local SRUN = "srun --overlap --whole --nodes=%d --ntasks=%d --ntasks-per-node=1 --cpu-bind=none "
  .. "--mpi=none --input=all --job-name=benchlua-collectors"

local Nodes = {}
Nodes.__index = Nodes

---Returns each node's message with `key`, once all have sent one or there is no hope.
function Nodes:collect(key)
  local deadline, messages, count = core.now() + PATIENCE + 4 * self.run.grace, {}, 0
  local give_up = key == "started" and 1 or 2 -- interrupts
  while count < self.count and core.now() < deadline and not interrupts.due(give_up) do
    local message, node = self.receive(deadline)
    if message == nil then break end
    if message and message[key] then
      messages[node], count = message[key], count + 1
    end
  end
  return messages, count == self.count
end

function Nodes:await_start()
  local _, all = self:collect "started"
  if not all then self.srun:stop() end
end

---Clocks of nodes differ, so the start is told as an age. It is late by srun's delay.
function Nodes:tell(facts, ended)
  local age = core.now() - facts.started
  wire.send(self.socket, "host", { age = age, wall = facts.wall, ended = ended })
end

function Nodes.watch() end

function Nodes:harvest()
  local by_node, all = self:collect "harvests"
  self.srun:wait(all and not interrupts.hurried() and PATIENCE or 0)
  self.srun:stop()
  self.socket:close()
  local harvests = {}
  for _, of_node in pairs(by_node) do
    harvests = tables.merge(harvests, of_node)
  end
  if not all then
    local said = table.concat(files.tail(self.log, 2), "; ")
    local cause = said ~= "" and said or self.srun:outcome().error or "srun said nothing"
    harvests.on_each_node = { record = { error = "not every node answered: " .. cause } }
  end
  return harvests
end

---@return integer # of the allocation; 1 outside any
function nodes.count() return math.tointeger(os.getenv "SLURM_JOB_NUM_NODES") or 1 end

---Slurm's name for this node, where there is one: several nodes can share a host name.
---@return string?
function nodes.own_name()
  return os.getenv "SLURMD_NODENAME"
    or (files.read "/proc/sys/kernel/hostname" or ""):match "[^\n]+"
end

---@param lanes benchlua.Lane[]
---@param run table the collectors' `self.run`
---@return benchlua.RunningLane
function nodes.start(lanes, run)
  local count = nodes.count()
  local near, far = core.socketpair()
  local _ <close> = fault.check(near, far) and far
  local self = { run = run, count = count, socket = near, receive = wire.receiver(near) }
  self.log = run.dir .. "/srun.log"
  local log <close> = fault.check(core.open(self.log, "a"))
  local command = SRUN:format(count, count)
  local agent = { fault.check(core.realpath "/proc/self/exe"), "slurm-node" }
  self.srun = process.start {
    command = tables.append(text.split(command, " "), agent),
    stdin = far,
    stdout = far,
    stderr = log,
    grace = run.grace,
    terminate = true,
  }
  local task = { run = run, path = package.path, cpath = package.cpath }
  task.lanes = transfer.pack(lanes, "collectors")
  wire.send(near, "host", task)
  return setmetatable(self, Nodes) --[[@as benchlua.RunningLane]]
end

return nodes
