-- `benchlua slurm-node`: the agent that runs one run's collectors on one node. Not for users.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local interrupts = require "benchlua.base.interrupts"
local machine = require "benchlua.run.machine"
local session = require "benchlua.collect.session"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local transfer = require "benchlua.base.transfer"
local wire = require "benchlua.slurm.wire"

local slurm_node = { summary = "Run collectors on this node.", define = function() end }

local GLANCE = 0.5

---@return integer status
function slurm_node.run()
  local node, receive = text.file_name(fault.check(machine.host())), wire.receiver(io.stdin)
  local task = fault.check(receive(), "no task came") --[[@as table]]
  package.path, package.cpath = task.path, task.cpath
  local run = tables.merge(task.run, { node = node, run_dir = task.run.dir, cpus = core.cpus() })
  run.dir, run.pid = run.dir .. "/" .. node, nil -- the workload's tree has no root here
  fault.check(core.mkdir(run.dir))
  local collectors <close> = session.start(transfer.unpack(task.lanes), run, {})
  wire.send(io.stdout, node, { started = true })
  local started
  while not interrupts.signal() do
    local message = receive(core.now() + GLANCE)
    if message == nil then break end
    started = started or message and core.now() - message.age
    if message and message.ended then
      wire.send(
        io.stdout,
        node,
        { harvests = collectors:finish { started = started, wall = message.wall } }
      )
      return 0
    end
    if started then collectors:watch(started) end
  end
  return 1
end

return slurm_node
