-- How much memory each thread of a memory load goes through, and whether there is that much.

local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local fault = require "benchlua.base.fault"
local format = require "benchlua.base.format"
local machine = require "benchlua.host.proc.machine"
local tables = require "benchlua.base.tables"

local buffers = {}

local MIB = 1 << 20

---The threads that share a last-level cache go through this many times its size together.
local BEYOND = 4

---A virtual machine may show a smaller cache than its host has, or none.
local SMALLEST_CACHE = 32 * MIB

---A buffer is always well beyond the caches that a core has to itself.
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

---Returns the sizes for this machine. It raises unless they fit, since the kernel would grant them
---anyway and kill a process later.
---@param cpus integer[]
---@return table<integer, integer>
function buffers.for_cpus(cpus)
  local sizes = buffers.sizes(cpus, (core.topology()))
  local needed, free, where = 0, machine.free_memory()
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
