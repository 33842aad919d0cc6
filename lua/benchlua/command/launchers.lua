-- The programs that start MPI ranks: which one a command names, and the flags that it takes.

local cpulist = require "benchlua.base.cpulist"
local fault = require "benchlua.base.fault"
local placement = require "benchlua.model.placement"
local process = require "benchlua.command.process"
local tables = require "benchlua.base.tables"

local launchers = {}

---What is asked of a launcher.
---@class benchlua.Job
---@field placement string
---@field ranks integer
---@field threads integer of each rank
---@field env table<string, string> for the ranks
---@field site benchlua.Site? absent if the ranks run on other machines
---@field topology benchlua.Topology?
---@field layout benchlua.Layout? absent with no site, and for `free`
---@field is_managed boolean? a scheduler has granted the CPUs, and may count them otherwise
---@field as_root boolean?

---@class benchlua.Launcher
---@field name string
---@field says string? a pattern for what `--version` prints
---@field program string? or else the name by which it is known
---@field ranks string the flag for their number
---@field is_remote boolean? it is the scheduler's own, which starts the ranks wherever it likes
---@field flags fun(job: benchlua.Job): string[], benchlua.Layout? the words before the program,
---and the CPUs that they give each rank, if that is known

local PATIENCE = 60

local function each_variable(env, words_of)
  local words = {}
  for _, name in ipairs(tables.keys(env)) do
    tables.append(words, words_of(name, env[name]))
  end
  return words
end

local function slice(cpus, taken, count)
  local part = table.move(cpus, taken + 1, taken + count, 1, {})
  table.sort(part)
  return part
end

---What Open MPI makes of mapping by slot: each rank gets the next cores, or hardware threads.
local function mapped_in_order(job)
  local layout, in_order = {}, {}
  for _, cpus in ipairs((placement.parts(job.topology.cores))) do
    tables.append(in_order, job.placement == "smt" and cpus or { cpus[1] })
  end
  for rank = 1, job.ranks do
    local cpus = slice(in_order, (rank - 1) * job.threads, job.threads)
    -- Version 5 skips to the next socket where version 4 lets a rank lie on two.
    layout[rank] = placement.touched(job.topology.sockets, cpus) == 1 and cpus or {}
  end
  return layout
end

---What it makes of mapping to sockets or NUMA nodes: each in turn gives a rank its next cores.
local function mapped_in_turn(job, lists)
  local layout, is_first = {}, {}
  for _, core in ipairs(job.site.cores) do
    is_first[core[1]] = true
  end
  local parts = tables.map(placement.parts(lists), function(cpus)
    return tables.filter(cpus, function(cpu) return is_first[cpu] end)
  end)
  for rank = 0, parts[1] and job.ranks - 1 or -1 do
    layout[rank + 1] = slice(parts[rank % #parts + 1], rank // #parts * job.threads, job.threads)
  end
  return layout
end

---The object to map by, if Open MPI's own mapping gives the layout. It looks at the whole machine,
---whatever CPUs it inherits, and takes no list of CPUs together with PE.
local function mapping_of(job, socket)
  if not job.site then return job.placement == "spread" and socket or "slot" end
  if not job.site.is_whole then return nil end
  local wanted = placement.key(job.layout)
  if placement.key(mapped_in_order(job)) == wanted then return "slot" end
  if job.placement == "smt" then return nil end
  if placement.key(mapped_in_turn(job, job.topology.sockets)) == wanted then return socket end
  return placement.key(mapped_in_turn(job, job.topology.numa)) == wanted and "numa" or nil
end

---Words before the program, with which each rank takes its own CPUs.
local function self_pinning(layout)
  local lists = tables.map(layout, cpulist.format)
  if not lists[2] then return { "taskset", "-c", lists[1] } end
  local script = "pick() { shift $OMPI_COMM_WORLD_LOCAL_RANK; cpus=$1; }; pick %s; "
    .. 'exec taskset -c $cpus "$@"'
  return { "sh", "-c", script:format(table.concat(lists, " ")), "sh" }
end

local function open_mpi(version, job)
  local words = { job.as_root and "--allow-run-as-root" or nil }
  local is_pinned, is_smt = job.placement ~= "free", job.placement == "smt"
  local mapping = is_pinned and mapping_of(job, version < 5 and "socket" or "package")
  local outnumber_cores = job.site and job.ranks > #job.site.cores
  -- Ranks that it takes for too many would yield their CPU whenever they wait.
  if version < 5 and (outnumber_cores or mapping and is_smt) then
    words[#words + 1] = "--use-hwthread-cpus"
  end
  if outnumber_cores or job.is_managed then words[#words + 1] = "--oversubscribe" end
  if mapping then
    local unit = is_smt and version >= 5 and ":HWTCPUS" or ""
    tables.append(words, { "--map-by", ("%s:PE=%d%s"):format(mapping, job.threads, unit) })
  end
  tables.append(words, { "--bind-to", not mapping and "none" or is_smt and "hwthread" or "core" })
  local function export(name, value) return { "-x", name .. "=" .. value } end
  tables.append(words, each_variable(job.env, export))
  if is_pinned and not mapping then tables.append(words, self_pinning(job.layout)) end
  local by_core = mapping and job.layout and not is_smt
  return words, by_core and placement.whole_cores(job.layout, job.site) or job.layout
end

local function mpich_binding(job)
  if job.placement == "free" then return { "-bind-to", "none" } end
  if job.layout then
    local sets = tables.map(job.layout, function(cpus) return table.concat(cpus, "+") end)
    return { "-bind-to", "user:" .. table.concat(sets, ",") }
  end
  local unit = job.placement == "smt" and "hwthread" or "core"
  local words = { "-bind-to", ("%s:%d"):format(unit, job.threads) }
  return tables.append(words, job.placement == "spread" and { "-map-by", "socket" } or {})
end

local function mpich(job)
  -- It would start them through the scheduler, out of the collectors' sight.
  local words = job.is_managed and job.site and { "-launcher", "fork" } or {}
  local function export(name, value) return { "-genv", name, value } end
  tables.append(words, mpich_binding(job))
  return tables.append(words, each_variable(job.env, export)), job.layout
end

---@type benchlua.Launcher[]
local KNOWN = {
  {
    name = "Open MPI 4",
    says = "%(Open ?%u+%) 4%.", -- as mpiexec, it is OpenRTE
    ranks = "-np",
    flags = function(job) return open_mpi(4, job) end,
  },
  {
    name = "Open MPI 5",
    says = "%(Open MPI%) 5%.",
    ranks = "-np",
    flags = function(job) return open_mpi(5, job) end,
  },
  { name = "MPICH", says = "HYDRA build details", ranks = "-np", flags = mpich },
}

local function version_of(program, launch)
  local outcome, output, errors = process.capture {
    command = { program, "--version" },
    env = launch.env,
    cwd = program:find "/" and launch.cwd or nil,
    user = launch.user,
    timeout = PATIENCE,
  }
  if outcome.status == "not-started" then return nil, outcome.error end
  return output .. errors
end

local versions = {}

---@param program string
---@param launch table the variables, folder and user that it will have
---@param others benchlua.Launcher[] beside Open MPI and MPICH
---@return benchlua.Launcher? # nil if it cannot be started. Raises if it is of no known kind.
---@return string? problem
function launchers.identify(program, launch, others)
  local named = tables.find(others, function(it) return it.program == program:match "[^/]*$" end)
  if named then return named end
  local key = table.concat({ program, launch.env.PATH or "", launch.cwd or "" }, "\0")
  versions[key] = versions[key] or { version_of(program, launch) }
  local said, problem = versions[key][1], versions[key][2]
  if not said then return nil, problem end
  local all = tables.append(tables.merge(KNOWN), others)
  local found = tables.find(all, function(it) return it.says and said:find(it.says) end)
  if found then return found end
  local names = tables.map(all, function(it) return it.name end)
  return fault.raise(
    "the launcher %s is not recognised: its --version says %s. benchlua knows the flags of %s",
    program,
    said:find "%S" and fault.show(said:match "%S[^\n]*") or "nothing",
    table.concat(names, ", "):gsub(", ([^,]*)$", " and %1")
  )
end

return launchers
