-- The flags of Open MPI's mpirun.

local placement = require "benchlua.model.placement"
local rank_words = require "benchlua.host.command.rank_words"
local tables = require "benchlua.base.tables"

local open_mpi = { LOCAL_RANK = "OMPI_COMM_WORLD_LOCAL_RANK" }

local function slice(cpus, taken, count)
  local part = table.move(cpus, taken + 1, taken + count, 1, {})
  table.sort(part)
  return part
end

---Predicts Open MPI's mapping by slot: each rank gets the next cores, or hardware threads.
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

---Predicts its mapping by socket or NUMA node: each of those in turn gives a rank its next cores.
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

---Returns the object to map by, if Open MPI's own mapping gives the layout. Open MPI looks at the
---whole machine, whatever CPUs it inherits, and accepts no list of CPUs together with PE.
local function mapping_of(job, socket)
  if not job.site then return job.placement == "spread" and socket or "slot" end
  if not job.site.is_whole then return nil end
  local wanted = placement.key(job.layout)
  if placement.key(mapped_in_order(job)) == wanted then return "slot" end
  if job.placement == "smt" then return nil end
  if placement.key(mapped_in_turn(job, job.topology.sockets)) == wanted then return socket end
  return placement.key(mapped_in_turn(job, job.topology.numa)) == wanted and "numa" or nil
end

---Open MPI counts the cores of the whole machine, so it does not notice when ranks must share the
---allowed CPUs. A waiting rank would then spin, and keep the CPU from the rank that it waits for.
---@param ranks integer?
---@param site benchlua.Site?
---@return string[]
function open_mpi.yielding(ranks, site)
  local must_share = ranks and site and ranks > #site.cpus
  return must_share and { "--mca", "mpi_yield_when_idle", "1" } or {}
end

---@param version integer
---@param job benchlua.Job
---@return string[], benchlua.Layout?
function open_mpi.flags(version, job)
  local words = { job.as_root and "--allow-run-as-root" or nil }
  local is_pinned, is_smt = job.placement ~= "free", job.placement == "smt"
  local mapping = is_pinned and mapping_of(job, version < 5 and "socket" or "package")
  local outnumber_cores = job.site and job.ranks > #job.site.cores
  -- If Open MPI thinks that there are too many ranks, they yield their CPU whenever they wait.
  if outnumber_cores or version < 5 and mapping and is_smt then
    words[#words + 1] = "--use-hwthread-cpus"
  end
  if outnumber_cores or job.is_managed then words[#words + 1] = "--oversubscribe" end
  tables.append(words, open_mpi.yielding(job.ranks, job.site))
  if mapping then
    local unit = is_smt and version >= 5 and ":HWTCPUS" or ""
    tables.append(words, { "--map-by", ("%s:PE=%d%s"):format(mapping, job.threads, unit) })
  end
  if not job.is_bound then
    tables.append(words, { "--bind-to", not mapping and "none" or is_smt and "hwthread" or "core" })
  end
  local function export(name, value) return { "-x", name .. "=" .. value } end
  tables.append(words, rank_words.variables(job.env, export))
  if is_pinned and not mapping then
    tables.append(words, rank_words.self_pinning(job.layout, open_mpi.LOCAL_RANK))
  end
  local by_core = mapping and job.layout and not is_smt
  return words, by_core and placement.whole_cores(job.layout, job.site) or job.layout
end

return open_mpi
