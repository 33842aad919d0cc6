-- How much memory each thread of a memory load goes through, and whether there is that much.

local cgroup = require "benchlua.host.proc.cgroup"
local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local format = require "benchlua.base.format"
local tables = require "benchlua.base.tables"

local buffers = {}

local MIB = 1 << 20

---The threads that share a last-level cache go through this many times its size together.
local BEYOND = 4

---A virtual machine may show a smaller cache than its host has, or none.
local SMALLEST_CACHE = 32 * MIB

---Well beyond the caches that a core has to itself.
local SMALLEST_BUFFER = 8 * MIB

---@param cpus integer[]
---@param topology benchlua.Topology?
---@return table<integer, integer> # bytes, by CPU
function buffers.sizes(cpus, topology)
  local together = BEYOND * math.max(SMALLEST_CACHE, topology and topology.cache_size or 0)
  local loaded, sharers, sizes = tables.set(cpus), {}, {}
  for _, cache in ipairs(topology and topology.caches or {}) do
    local members = tables.filter(cpulist.parse(cache), function(cpu) return loaded[cpu] end)
    for _, cpu in ipairs(members) do
      sharers[cpu] = #members
    end
  end
  for _, cpu in ipairs(cpus) do
    sizes[cpu] = math.max(SMALLEST_BUFFER, together // (sharers[cpu] or #cpus))
  end
  return sizes
end

local function free_memory()
  local kibibytes = core.scan(files.read "/proc/meminfo" or "", "MemAvailable")
  local machine, group = kibibytes and kibibytes * 1024 or math.huge, cgroup.free_memory()
  if group and group < machine then return group, "under its cgroup's limit" end
  return machine, "on this machine"
end

---The sizes on this machine. Raises unless they fit: the kernel would grant them anyway, and kill
---a process later.
---@param cpus integer[]
---@return table<integer, integer>
function buffers.for_cpus(cpus)
  local sizes = buffers.sizes(cpus, (core.topology()))
  local needed, free, where = 0, free_memory()
  for _, size in pairs(sizes) do
    needed = needed + size
  end
  if needed <= free / 2 then return sizes end
  return fault.raise(
    "a memory load needs %s to get past the caches, and may take half of the %s that is free %s",
    format.bytes(needed),
    format.bytes(free),
    where
  )
end

return buffers
