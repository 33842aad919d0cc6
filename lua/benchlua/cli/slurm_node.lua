-- `benchlua slurm-node`: the agent that runs one run's collectors on one node. Not for users.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local nodes = require "benchlua.slurm.nodes"
local session = require "benchlua.collect.session"
local text = require "benchlua.base.text"
local transfer = require "benchlua.base.transfer"
local tree = require "benchlua.slurm.tree"
local wire = require "benchlua.slurm.wire"

local slurm_node = { summary = "Run collectors on this node.", define = function() end }

---The workload as a node knows it: by what the host says of its start and its end.
local function reported(receive)
  local usage = {}
  local function wait(_, deadline)
    local message = receive(deadline)
    if not message then return message == nil end
    usage = { started = usage.started or core.now() - message.age, wall = message.wall }
    return message.ended
  end
  return { wait = wait, usage = function() return usage end, stop = function() end }
end

---@return integer status
function slurm_node.run()
  local node, receive = text.file_name(fault.check(nodes.own_name())), wire.receiver(io.stdin)
  local task = fault.check(receive(), "no task came") --[[@as table]]
  package.path, package.cpath = task.path, task.cpath
  local here = { node = node, run_dir = task.run.dir, cpus = core.cpus(), find = tree.finder }
  local scopes, workload = { { name = node, run = here } }, reported(receive)
  local collectors <close> = session.start(transfer.unpack(task.lanes), scopes, task.run, {})
  wire.send(io.stdout, node, { started = true })
  collectors:follow(workload)
  wire.send(io.stdout, node, { harvests = collectors:finish(workload:usage()) })
  return 0
end

return slurm_node
