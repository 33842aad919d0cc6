-- Finds the CPUs on which collectors take no time from the workload.

local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local tables = require "benchlua.base.tables"

local spare = {}

---Reading the topology of a large machine takes a while, so it is done once.
---@type integer[][]?
local cores

local function without(cpus, is_taken)
  local rest = tables.filter(cpus, function(cpu) return not is_taken[cpu] end)
  return rest[1] and rest
end

---The allowed CPUs on cores that the workload does not use, or else any that it does not use.
---@param taken integer[] the workload's CPUs
---@return integer[]? # nil if it has them all
function spare.cpus(taken)
  local is_taken = tables.set(taken)
  local free = without(core.cpus(), is_taken)
  if not (free and taken[1]) then return nil end
  cores = cores or tables.map((core.topology() or {}).cores or {}, cpulist.parse)
  local shares_a_core = {}
  for _, threads in ipairs(cores) do
    local is_used = tables.find(threads, function(cpu) return is_taken[cpu] end)
    for _, cpu in ipairs(threads) do
      shares_a_core[cpu] = is_used
    end
  end
  return without(free, shares_a_core) or free
end

return spare
