-- Keeps MPI ranks within the allowed CPUs when no placement pins them. A launcher that binds ranks
-- picks from all the CPUs of its cgroup, and ignores the affinity that it has inherited.

local cgroup = require "benchlua.host.proc.cgroup"
local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local fault = require "benchlua.base.fault"
local launch_line = require "benchlua.host.command.launch_line"
local launchers = require "benchlua.host.command.launchers"
local open_mpi = require "benchlua.host.command.open_mpi"
local placement = require "benchlua.model.placement"
local placing = require "benchlua.plan.placing"
local programs = require "benchlua.host.command.programs"
local rank_words = require "benchlua.host.command.rank_words"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local confinement = {}

---Open MPI 4 and 5 bind ranks by default. These variables stop that, even inside a script.
local UNBOUND = {
  OMPI_MCA_hwloc_base_binding_policy = "none",
  PRTE_MCA_hwloc_default_binding_policy = "none",
}

---The launchers' names for the parts of a machine, and the topology's field for each.
local PARTS = { socket = "sockets", package = "sockets", numa = "numa", l3cache = "caches" }

---By default, Open MPI binds up to this many ranks to cores, and more to NUMA nodes.
local MOST_RANKS_ON_CORES = 2

local reachable

local function can_escape(cpus)
  reachable = reachable or cpulist.parse(cgroup.reachable_cpus() or cpus)
  return #cpus < #reachable
end

local function round_robin(lists, site, ranks)
  local is_allowed, layout = tables.set(site.cpus), {}
  local parts = tables.map(placement.parts(lists), function(part)
    local cpus = tables.filter(part, function(cpu) return is_allowed[cpu] end)
    return cpus[1] and cpus or nil
  end)
  for rank = 1, parts[1] and ranks or 0 do
    layout[rank] = parts[(rank - 1) % #parts + 1]
  end
  return layout[1] and layout
end

---What a binding would give on a machine that had only the allowed CPUs; nil if they are too few.
local function layout_of(binding, ranks, cpus)
  local site, topology = placing.site(cpus)
  if PARTS[binding.unit] then return round_robin(topology[PARTS[binding.unit]], site, ranks) end
  if binding.unit == "hwthread" then return placement.layout("smt", site, ranks, binding.width) end
  local layout =
    placement.layout(binding.part and "spread" or "compact", site, ranks, binding.width)
  return layout and placement.whole_cores(layout, site)
end

---What the launcher binds each rank to. Nil if it binds none, or to CPUs that the user has listed.
local function binding_of(flags, launcher, ranks)
  local typed, mapping = (flags["bind-to"] or ""):lower(), (flags["map-by"] or ""):lower()
  local width = tonumber(mapping:match ":pe=(%d+)" or typed:match ":(%d+)")
  local part = tables.find(text.split(mapping, ":"), function(word) return PARTS[word] end)
  local unit = typed:match "^%w+" or width and "core"
  if launcher.is_open_mpi and not launch_line.pins(flags) then
    unit = part or (ranks or math.huge) <= MOST_RANKS_ON_CORES and "core" or "numa"
  end
  local is_listed = unit == "user" or flags["cpu-set"] or flags["cpu-list"]
  if not unit or unit == "none" or is_listed then return nil end
  return { unit = unit, width = width or 1, part = part }
end

---The words to insert between the launcher's flags and the program.
local function words_for(line, launcher, cpus)
  local flags, ranks = line.flags, math.tointeger(line.ranks)
  local binding, words = binding_of(flags, launcher, ranks), {}
  if launcher.is_open_mpi and flags.mca ~= "mpi_yield_when_idle" then
    words = open_mpi.yielding(ranks, (placing.site(cpus)))
  end
  if not binding then return words end
  -- With UNBOUND set, Open MPI 5 refuses a mapping with PE=N unless a binding is given too.
  if flags.binding and not flags["bind-to"] then tables.append(words, { "--bind-to", "core" }) end
  local layout = ranks and ranks > 0 and layout_of(binding, ranks, cpus)
  return tables.append(words, rank_words.self_pinning(layout or { cpus }, launcher.local_rank))
end

local function refuse_binding(command)
  if not tables.find(programs.of(command), placement.is_mpirun) then return end
  for flag, unit in text.command(command):gmatch "(%-+bind%-to)[ =]+(%a+)" do
    if unit ~= "none" then
      local cause = "%s %s picks CPUs outside `cpus`, and benchlua cannot correct that in this "
        .. "command: take it out, or use bench.mpirun with a placement"
      fault.raise(cause, flag, unit)
    end
  end
end

---@param plan benchlua.Plan
---@param launch table with its command, which may gain words, and its variables
function confinement.apply(plan, launch)
  local cpus, asked = launch.cpus or core.cpus(), launch.placement
  local is_elsewhere = plan.is_batch or plan.allocation == "elsewhere"
  local is_placed = asked and asked.ranks and not asked.may_pin
  if is_elsewhere or is_placed or launch.problem or not can_escape(cpus) then return end
  launch.env = tables.merge(launch.env, UNBOUND)
  if launch.env.HYDRA_BINDING or os.getenv "HYDRA_BINDING" then
    launch.env.HYDRA_BINDING = "none"
  end
  local is_parsed, line = pcall(launch_line.find, launch.command, placement.is_mpirun, true)
  if not (is_parsed and line) then return launch.cpus and refuse_binding(launch.command) end
  local is_known, launcher = pcall(launchers.identify, line.launcher, launch, {})
  local words = is_known and launcher and words_for(line, launcher, cpus) or {}
  if not words[1] then return end
  launch.command = launch_line.insert(launch.command, line, words)
  launch.placement = asked or { name = "free", within = cpulist.format(cpus), may_pin = true }
end

return confinement
