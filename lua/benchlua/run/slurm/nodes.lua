-- Starts the collectors of bench.on_each_node. For each run, one srun starts an agent on every
-- node.

local agents = require "benchlua.collect.agents"
local client = require "benchlua.run.slurm.client"
local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local nodes = {}

---Before Slurm 22.05, --overlap shares only the CPUs. --mem=0 takes no memory from other steps.
local SRUN = "srun --overlap --whole --mem=0 --nodes=%d --ntasks=%d --ntasks-per-node=1 "
  .. "--cpu-bind=none --mpi=none --input=all --job-name=benchlua-collectors"

---These variables are meant for the workload's steps. They would confine an agent to a part of its
---node, conflict with its single task, or change its output.
-- stylua: ignore
local NOT_FOR_AGENTS = {
  "^S%u+_CPUS_PER_TASK$", "^S%u+_TRES_PER_TASK$", "^SLURM_NTASKS_PER_", "^SLURM_%u+_PER_GPU$",
  "^SLURM_GPUS_PER_", "^SLURM_THREADS_PER_CORE$", "^SLURM_HINT$", "^SLURM_DISTRIBUTION$",
  "^SLURM_EXACT$", "^SLURM_EXCLUSIVE$", "^SLURM_LABELIO$", "^SLURM_STD%u+MODE$",
}

---@return integer # the nodes of the allocation, or 1 outside one
function nodes.count() return math.tointeger(os.getenv "SLURM_JOB_NUM_NODES") or 1 end

---Slurm's name for this node, or else the host name. Several nodes can share a host name.
---@return string?
function nodes.own_name()
  return os.getenv "SLURMD_NODENAME"
    or (files.read "/proc/sys/kernel/hostname" or ""):match "[^\n]+"
end

---@param groups benchlua.CollectorGroup[]
---@param run table the collectors' `self.run`
---@return benchlua.RunningGroup
function nodes.start(groups, run)
  local count = nodes.count()
  local agent = { fault.check(core.realpath "/proc/self/exe"), "slurm-node" }
  local command = tables.append(text.split(SRUN:format(count, count), " "), agent)
  local order = {
    command = client.without_variables(command, NOT_FOR_AGENTS),
    count = count,
    log = "srun.log",
    name = "on_each_node",
    silence = "not every node answered",
  }
  return agents.start(order, groups, run)
end

return nodes
