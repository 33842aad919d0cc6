-- Which CPUs each rank's threads get under a placement. It reads nothing, so any topology will do.

local cpulist = require "benchlua.base.cpulist"
local tables = require "benchlua.base.tables"

local placement = {}

local MPIRUN_NAMES = tables.set { "mpirun", "mpiexec", "orterun", "prterun" }

placement.NAMES = { "free", "compact", "spread", "smt" }

---A machine, a socket or a NUMA node, as far as it is allowed.
---@class benchlua.Domain
---@field cores integer[][] the allowed CPUs of each core
---@field parts benchlua.Domain[] the one with the most cores first

---@class benchlua.Site : benchlua.Domain
---@field cpus integer[] the allowed ones
---@field is_whole boolean whether all of the machine is allowed

---@alias benchlua.Layout integer[][] the CPUs of each rank

---Every point of a sweep asks about the same few lists, and 512 CPUs take a while to parse.
local parsed = setmetatable({}, { __mode = "k" })

---@param lists string[]? a topology's sockets, NUMA nodes or cores
---@return integer[][] parts the CPUs of each
---@return table<integer, integer> owner each CPU's part; of NUMA nodes that share it, the smallest
function placement.parts(lists)
  if not lists then return {}, {} end
  if not parsed[lists] then
    local parts, owner = tables.map(lists, cpulist.parse), {}
    for index, cpus in ipairs(parts) do
      for _, cpu in ipairs(cpus) do
        if not owner[cpu] or #cpus < #parts[owner[cpu]] then owner[cpu] = index end
      end
    end
    parsed[lists] = { parts, owner }
  end
  return parsed[lists][1], parsed[lists][2]
end

local function owners(lists) return select(2, placement.parts(lists)) end

---The items in groups of equal key: the largest group first, and equal ones in the keys' order.
local function grouped(items, key_of)
  local groups = tables.groups(items, key_of)
  table.sort(groups, function(a, b)
    if #a ~= #b then return #a > #b end
    return key_of(a[1]) < key_of(b[1])
  end)
  return groups
end

local function domain_of(cores, owner, ...)
  if not owner then return { cores = cores, parts = {} } end
  local groups = grouped(cores, function(core) return owner[core[1]] or 0 end)
  if not groups[2] then return domain_of(cores, ...) end
  local domain = { cores = {}, parts = {} }
  for index, group in ipairs(groups) do
    domain.parts[index] = domain_of(group, ...)
    tables.append(domain.cores, domain.parts[index].cores)
  end
  return domain
end

---A CPU that the topology does not know is a core of its own.
---@param topology benchlua.Topology?
---@param cpus integer[] the allowed ones
---@return benchlua.Site
function placement.site(topology, cpus)
  topology = topology or {}
  local core_of, known = owners(topology.cores), #(topology.cores or {})
  local cores = grouped(cpus, function(cpu) return core_of[cpu] or known + 1 + cpu end)
  local site = domain_of(cores, owners(topology.sockets), owners(topology.numa))
  site.cpus = cpus
  site.is_whole = #tables.keys(core_of) == #cpus
    and not tables.find(cpus, function(cpu) return not core_of[cpu] end)
  return site --[[@as benchlua.Site]]
end

local function first_threads(cores)
  return tables.map(cores, function(core) return core[1] end)
end

local function all_threads(cores) return tables.chain(table.unpack(cores)) end

---How many of `ranks` each part gets when they are dealt out in turn; nil if they do not fit.
local function dealt(parts, ranks, threads)
  local shares, left = {}, ranks
  repeat
    local before = left
    for index, part in ipairs(parts) do
      local fits = left > 0 and ((shares[index] or 0) + 1) * threads <= #part.cores
      shares[index] = (shares[index] or 0) + (fits and 1 or 0)
      left = left - (fits and 1 or 0)
    end
  until left == before
  return left == 0 and shares or nil
end

---A rank stays within one part, unless that would leave a part empty or a rank without room.
local function spread(domain, ranks, threads)
  if not domain.parts[1] then return tables.first(first_threads(domain.cores), ranks * threads) end
  local shares = (threads == 1 or ranks >= #domain.parts) and dealt(domain.parts, ranks, threads)
  if not shares then return spread(domain, ranks * threads, 1) end
  local cpus = {}
  for index, part in ipairs(domain.parts) do
    tables.append(cpus, spread(part, shares[index], threads))
  end
  return cpus
end

---The CPUs in the order in which ranks take them.
local ORDERS = {
  compact = function(site) return first_threads(site.cores) end,
  spread = spread,
  smt = function(site) return all_threads(site.cores) end,
}

---The most workers that a placement holds.
---@param name string
---@param site benchlua.Site
---@return number
function placement.capacity(name, site)
  return name == "free" and math.huge or name == "smt" and #site.cpus or #site.cores
end

---@param name string
---@param site benchlua.Site
---@param ranks integer 1 for a program that is only threaded
---@param threads integer of each rank
---@return benchlua.Layout? # nil for `free`, and for more workers than its capacity
function placement.layout(name, site, ranks, threads)
  if not ORDERS[name] or ranks * threads > placement.capacity(name, site) then return nil end
  local order, layout = ORDERS[name](site, ranks, threads), {}
  for rank = 1, ranks do
    layout[rank] = table.move(order, (rank - 1) * threads + 1, rank * threads, 1, {})
    table.sort(layout[rank])
  end
  return layout
end

---A key that is equal for layouts that differ only in the numbering of the ranks.
---@param layout benchlua.Layout
---@return string
function placement.key(layout)
  local lists = tables.map(layout, cpulist.format)
  table.sort(lists)
  return table.concat(lists, " ")
end

---The layout in which each rank has all the hardware threads of its cores.
---@param layout benchlua.Layout
---@param site benchlua.Site
---@return benchlua.Layout
function placement.whole_cores(layout, site)
  local cores = {}
  for _, core in ipairs(site.cores) do
    cores[core[1]] = core
  end
  return tables.map(layout, function(cpus)
    return cpulist.parse(all_threads(tables.map(cpus, function(cpu) return cores[cpu] end)))
  end)
end

---How many of a machine's sockets, NUMA nodes or cores hold one of `cpus`.
---@param parts string[]? the CPU list of each
---@param cpus integer[]
---@return integer
function placement.touched(parts, cpus)
  local owner = owners(parts)
  return #tables.unique(tables.map(cpus, function(cpu) return owner[cpu] or 0 end))
end

---Whether a program's name is one that MPI libraries give their launcher.
---@param name string a base name
---@return boolean
function placement.is_mpirun(name)
  local is_script = name:find "%.sh$" or name:find "%.py$"
  return MPIRUN_NAMES[name:match "^[^.]*"] == true and not is_script
end

return placement
