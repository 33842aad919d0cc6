-- Describes this machine, for the record. What it does not tell is absent.

local cgroup = require "benchlua.host.proc.cgroup"
local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local files = require "benchlua.base.files"
local tables = require "benchlua.base.tables"

local machine = {}

local CPU = "/sys/devices/system/cpu/"

local function line(path) return (files.read(path) or ""):match "[^\n]+" end

---How many of these parts of the machine hold one of `cpus`.
local function count_with(cpus, parts)
  local allowed = tables.set(cpus)
  local function holds(part)
    return tables.find(cpulist.parse(part), function(cpu) return allowed[cpu] end)
  end
  return parts and parts[1] and #tables.filter(parts, holds)
end

---Arm's processors tell only two numbers. These are the ones of common servers.
local ARM_MODELS = {
  ["0x41 0xd0c"] = "Arm Neoverse N1",
  ["0x41 0xd49"] = "Arm Neoverse N2",
  ["0x41 0xd40"] = "Arm Neoverse V1",
  ["0x41 0xd4f"] = "Arm Neoverse V2",
  ["0x46 0x001"] = "Fujitsu A64FX",
}

---@param cpuinfo string
---@return string?
function machine.cpu_model(cpuinfo)
  local maker, part = cpuinfo:match "CPU implementer%s*: (%w+).-CPU part%s*: (%w+)"
  if not maker then return cpuinfo:match "model name%s*: ([^\n]+)" end
  return ARM_MODELS[maker .. " " .. part] or ("Arm, implementer %s, part %s"):format(maker, part)
end

---@param host string? its name, if that is not the kernel's
---@return benchlua.Machine
function machine.describe(host)
  local cpus, online, topology = core.cpus(), line(CPU .. "online"), core.topology() or {}
  local function governor(cpu) return line(("%scpu%d/cpufreq/scaling_governor"):format(CPU, cpu)) end
  local governors = tables.unique(tables.map(cpus, governor))
  local memory = (files.read "/proc/meminfo" or ""):match "MemTotal:%s*(%d+)"
  return {
    host = host or line "/proc/sys/kernel/hostname",
    kernel = line "/proc/sys/kernel/osrelease",
    cpu_model = machine.cpu_model(files.read "/proc/cpuinfo" or ""),
    cpus = cpus,
    cores = count_with(cpus, topology.cores),
    sockets = count_with(cpus, topology.sockets),
    topology = next(topology) and topology,
    online = online and #cpulist.parse(online),
    memory = memory and memory * 1024,
    quota = cgroup.quota(),
    governor = governors[1] and table.concat(governors, ", "),
  }
end

---@return number bytes
---@return string where that limit is, in words
function machine.free_memory()
  local kibibytes = core.scan(files.read "/proc/meminfo" or "", "MemAvailable")
  local whole, group = kibibytes and kibibytes * 1024 or math.huge, cgroup.free_memory()
  if group and group < whole then return group, "under its cgroup's limit" end
  return whole, "on this machine"
end

return machine
