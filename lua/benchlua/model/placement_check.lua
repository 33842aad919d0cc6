-- Whether a run's threads were where they were asked to be, by the CPUs that they were allowed.

local cpulist = require "benchlua.base.cpulist"
local placement = require "benchlua.model.placement"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local placement_check = {}

---A group of threads with less than this share of the mean group's CPU time did none of the work.
local SLIGHT = 0.1

---Threads are crowded if they waited for a CPU this long for each second that they ran.
local CROWDED = 0.25

local MPIRUN_BINDS = "Flags that bind ranks pick their CPUs from the whole machine: "
  .. "use bench.mpirun, or give mpirun --bind-to none."
local NOT_BOUND = "The launcher did not pin the ranks, as where a cluster has binding turned off."
local SOMETHING_PINS = "Look for taskset, numactl, GOMP_CPU_AFFINITY, KMP_AFFINITY, "
  .. "or the program's own pinning."
local OPENMP_PINS = "Look for OMP_PROC_BIND, OMP_PLACES, taskset, or the program's own pinning."

local function on(cpus) return ("%s %s"):format(cpus[2] and "CPUs" or "CPU", cpulist.format(cpus)) end

local function is_within(cpus, set)
  return not tables.find(cpus, function(cpu) return not set[cpu] end)
end

local function union(groups)
  local cpus = {}
  for _, group in ipairs(groups) do
    tables.append(cpus, group.cpus)
  end
  return cpus[1] and cpulist.parse(cpus) or cpus
end

local function time_of(groups)
  return tables.sum(groups, function(group) return group.cpu_time end)
end

---What one `threads` collector saw; nil if it saw no thread.
local function sighting(run, name)
  local details = (run.collectors[name] or {}).details or {}
  local function parsed(group)
    return { cpus = cpulist.parse(group.cpus), cpu_time = group.cpu_time }
  end
  local groups = tables.map(details.allowed or {}, parsed)
  if not groups[1] then return nil end
  local least = SLIGHT * time_of(groups) / #groups
  return {
    groups = groups,
    working = tables.filter(groups, function(group) return group.cpu_time >= least end),
    has_mpirun = tables.find(details.programs or {}, placement.is_mpirun) ~= nil,
    processes = run.metrics[name .. ".processes"] or 0,
    is_crowded = (run.metrics[name .. ".queued"] or 0)
      > CROWDED * (run.metrics[name .. ".running"] or math.huge),
  }
end

---An mpirun whose flags benchlua did not write is the likeliest cause.
local function advice(seen, asked, otherwise)
  return seen.has_mpirun and not asked.ranks and MPIRUN_BINDS or otherwise
end

local function outside(seen, asked, allowed)
  local is_allowed = tables.set(allowed)
  local function is_stray(group) return not is_within(group.cpus, is_allowed) end
  local strays = tables.filter(seen.working, is_stray)
  return strays[1]
    and ("threads were on %s, though the command was given %s. %s"):format(
      on(union(strays)),
      on(allowed),
      advice(seen, asked, SOMETHING_PINS)
    )
end

local function not_free(seen, asked, allowed)
  local pinned = tables.filter(seen.working, function(it) return #it.cpus < #allowed end)
  return asked.name == "free"
    and not asked.may_pin
    and time_of(pinned) > time_of(seen.working) / 2
    and ("threads were pinned, one of them to %s, though they were to be free on %s. %s"):format(
      on(pinned[1].cpus),
      on(allowed),
      advice(seen, asked, OPENMP_PINS)
    )
end

---The launcher keeps all the allowed CPUs, so this only checks that each rank's CPUs had a thread.
local function ranks_elsewhere(seen, asked)
  if not (asked.ranks and asked.cpus) or seen.processes <= asked.ranks then return nil end
  for _, list in ipairs(asked.cpus) do
    local cpus = cpulist.parse(list)
    local is_own = tables.set(cpus)
    if not tables.find(seen.groups, function(it) return is_within(it.cpus, is_own) end) then
      table.sort(seen.working, function(a, b) return a.cpu_time > b.cpu_time end)
      return ("no rank was pinned to %s, and the busiest threads had %s. %s"):format(
        on(cpus),
        on(seen.working[1].cpus),
        "The launcher ignored its flags, or the program pins itself."
      )
    end
  end
end

local function crowded(seen, asked)
  local used, workers = union(seen.working), (asked.ranks or 1) * (asked.threads or 0)
  return asked.cpus
    and seen.is_crowded
    and #used < workers
    and ("threads were crowded on %s, though they were given %d. %s"):format(
      on(used),
      workers,
      "If the program has threads or processes besides OpenMP's, set OMP_PROC_BIND=false. "
        .. "Otherwise, look for its own pinning."
    )
end

local LOCAL_CHECKS = { outside, not_free, ranks_elsewhere, crowded }

local function most_threads_of_a_core(topology)
  local most = 1
  for _, list in ipairs(topology and topology.cores or {}) do
    most = math.max(most, #cpulist.parse(list))
  end
  return most
end

---On a node the launcher chooses the CPUs, so only their number and spread can be judged.
local function on_a_node(seen, asked, topology)
  if asked.name == "free" or not topology then return nil end
  local room = asked.threads * (asked.name == "smt" and 1 or most_threads_of_a_core(topology))
  -- A launcher's daemon is not pinned, and may well be the busiest process.
  local used = union(tables.filter(seen.groups, function(it) return #it.cpus <= room end))
  local workers = math.min(seen.processes, asked.ranks) * asked.threads
  if not used[1] then
    local had = on(seen.working[1].cpus)
    return ("a rank of %s had %s. %s"):format(text.count(asked.threads, "thread"), had, NOT_BOUND)
  elseif seen.is_crowded and #union(seen.working) < workers then
    return ("%d threads were crowded on %s. %s"):format(workers, on(union(seen.working)), NOT_BOUND)
  end
  -- Threads that had no work may not have been seen, or started.
  for _, part in ipairs(#used >= asked.ranks * asked.threads and { "sockets", "cores" } or {}) do
    local touched = placement.touched(topology[part], used)
    if asked[part] and touched ~= asked[part] then
      return ("the ranks were on %s (%s), and not on %d. The launcher chose other CPUs."):format(
        text.count(touched, part:sub(1, -2)),
        on(used),
        asked[part]
      )
    end
  end
end

local function of_nodes(run, asked, machine)
  local is_checked = false
  for _, name in ipairs(asked.ranks and tables.keys(run.collectors) or {}) do
    local seen = name:find "/threads$" and sighting(run, name)
    local problem = seen
      and (ranks_elsewhere(seen, asked) or on_a_node(seen, asked, machine.topology))
    if problem then return ("on %s, %s"):format(name:match "^[^/]*", problem), true end
    if seen then is_checked = true end
  end
  return nil, is_checked
end

---@param run benchlua.Run
---@param machine {cpus: integer[], topology: benchlua.Topology?}
---@return string? problem what was seen instead, and what to look for
---@return boolean is_checked whether the run tells where its threads were
function placement_check.check(run, machine)
  if run.ended_by then return nil, false end -- it was only watched, and asked for nothing
  local asked = run.placement or {}
  local seen = sighting(run, "threads")
  if run.remote or not seen then return of_nodes(run, asked, machine) end
  -- A job of a batch may have had other CPUs than the machine on record.
  local inherited = seen.has_mpirun and not run.host and machine.cpus
  local given = run.cpus or asked.within
  local allowed = given and cpulist.parse(given) or inherited
  for _, check in ipairs(allowed and LOCAL_CHECKS or {}) do
    local problem = check(seen, asked, allowed)
    if problem then return problem, true end
  end
  return nil, allowed and (not asked.ranks or seen.processes > asked.ranks) or false
end

return placement_check
