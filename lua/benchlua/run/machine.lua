-- Describes this machine, for the record. What it does not tell is absent.

local cgroup = require "benchlua.proc.cgroup"
local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local files = require "benchlua.base.files"
local tables = require "benchlua.base.tables"

local machine = {}

local CPU = "/sys/devices/system/cpu/"

local function line(path) return (files.read(path) or ""):match "[^\n]+" end

---Slurm's name for the node, where there is one: several nodes can share a host name.
---@return string?
function machine.host() return os.getenv "SLURMD_NODENAME" or line "/proc/sys/kernel/hostname" end

local function distinct(cpus, file)
  local seen = {}
  for _, cpu in ipairs(cpus) do
    seen[line(("%scpu%d/%s"):format(CPU, cpu, file)) or ""] = true
  end
  seen[""] = nil
  return next(seen) and tables.keys(seen)
end

---@return benchlua.Machine
function machine.describe()
  local cpus, online = core.cpus(), line(CPU .. "online")
  local cores = distinct(cpus, "topology/thread_siblings_list")
  local sockets = distinct(cpus, "topology/physical_package_id")
  local governors = distinct(cpus, "cpufreq/scaling_governor")
  local memory = (files.read "/proc/meminfo" or ""):match "MemTotal:%s*(%d+)"
  return {
    host = machine.host(),
    kernel = line "/proc/sys/kernel/osrelease",
    cpu_model = (files.read "/proc/cpuinfo" or ""):match "model name%s*: ([^\n]+)",
    cpus = cpus,
    cores = cores and #cores,
    sockets = sockets and #sockets,
    online = online and #cpulist.parse(online),
    memory = memory and memory * 1024,
    quota = cgroup.quota(),
    governor = governors and table.concat(governors, ", "),
  }
end

return machine
