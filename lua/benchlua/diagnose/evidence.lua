-- Boils one point's runs down to the few numbers that the bottleneck rules look at.

local neighbors = require "benchlua.diagnose.neighbors"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local evidence = {}

local mean = stats.mean

---Most are averages over the run, in CPUs or threads: `queued` 1.5 is one and a half threads.
---@class benchlua.Evidence
---@field samples number of its threads, in a run
---@field allowed number CPUs
---@field used number CPUs
---@field kernel number the part of `used` that is system time
---@field queued number
---@field disk number
---@field futex number
---@field asleep number
---@field locked number the part of `futex` that is contention
---@field kernel_wait number the part of `asleep` that is for the kernel's own locks and pages
---@field napping number the part of `asleep` that belongs to the threads that do the work
---@field busiest number the share of the run in which one thread, the busiest, had work
---@field team number threads seen to have work at the same time
---@field others number CPUs that other tasks used, of those that its threads could use
---@field strangers number the part of `others` that is not the experiment's own load
---@field steal number CPUs that the hypervisor took from it
---@field throttled number CPUs that a quota withheld
---@field quota number?
---@field stalled number the share of time lost to paging and reclaim
---@field major_faults number a second
---@field faults number a second
---@field traffic number bytes a second, to and from storage
---@field wanted number? CPUs that it should keep busy
---@field inflation number? CPU time for the same work, over that at the smallest count
---@field smallest number? that count

---Those that add up over nodes. The others are taken from the node where they are highest.
-- stylua: ignore
local ADDITIVE = tables.set {
  "allowed", "used", "kernel", "queued", "disk", "futex", "asleep", "locked", "napping", "team",
  "others", "steal", "throttled", "quota", "major_faults", "faults", "traffic", "kernel_wait",
  "strangers",
}

---Pages that come back soon after they were reclaimed mean too little memory, not a slow disk.
local function is_thrashing(metric)
  local returning = (metric "memory.refaulted" or 0) + (metric "memory.swapped_in" or 0)
  return (metric "memory.reclaimed" or 0) >= returning / 2
    and returning > (metric "memory.paged_in" or math.huge) / 2
end

---The machine's stalls count only as far as the workload's own threads show them.
local function memory_stall(found, metric)
  local suffered = found.disk + found.kernel
  local own = suffered / math.max(1, found.used + found.disk)
  local thrashing = found.major_faults >= 20 and is_thrashing(metric)
  return thrashing and own or math.min(own, (metric "pressure.memory" or 0) / 100)
end

local function measure_threads(found, metric)
  local running, dozing = metric "threads.running" or 0, (metric "threads.dozing" or 0) / 100
  -- Queueing goes with running, whose true total is known even where samples missed processes.
  local queued = metric "threads.queued" or 0
  found.queued = running >= 0.1 and queued * found.used / running or queued
  found.disk, found.futex = metric "threads.disk" or 0, metric "threads.futex" or 0
  found.asleep, found.kernel_wait = metric "threads.asleep" or 0, metric "threads.kernel_wait" or 0
  found.busiest = (metric "threads.busiest" or 0) / 100
  -- Threads also block in turn when they wait for one that never does, or for a timer.
  local in_turn = found.busiest < 0.9 and found.used >= 0.7 and metric "threads.contended" or 0
  found.locked = (metric "threads.mutex" or 0) + in_turn
  found.napping = math.min(found.asleep, (found.used + found.queued) * dozing / (1.001 - dozing))
  local present = math.ceil(found.used + found.queued + found.locked + found.kernel_wait - 0.3)
  found.team = math.max(1, math.floor((metric "threads.team" or 0) + 0.5), present)
end

---@param runs benchlua.Run[]
---@param machine benchlua.Machine
---@param node string? one of those that `evidence.nodes` names
---@return benchlua.Evidence? # nil if its threads were not sampled
function evidence.gather(runs, machine, node)
  local prefix = node and node .. "/" or ""
  local function metric(name)
    local key = prefix .. name
    return mean(runs, function(run) return run.metrics[key] end)
  end
  local function rate(field)
    return not node
      and mean(runs, function(run) return run[field] and run.wall > 0 and run[field] / run.wall end)
  end
  local wall = mean(runs, function(run) return run.wall end) or 0
  local samples, user, sys = metric "threads.samples", rate "user", rate "sys"
  local used = user and sys and user + sys or metric "threads.running"
  if not samples or not used or wall <= 0 then return nil end

  local cpus = node and machine.cpus or neighbors.cpus(runs[1], machine)
  local allowed = math.max(1, metric "cpu.allowed" or #cpus)
  local found = {
    samples = samples,
    allowed = allowed,
    used = used,
    kernel = sys or used * (metric "threads.kernel" or 0) / 100,
    quota = metric "cgroup.quota" or not node and machine.quota or nil,
    throttled = metric "cgroup.throttled",
    faults = rate "minor_faults" or 0,
    major_faults = rate "major_faults" or (metric "memory.major_faults" or 0) / wall,
    traffic = ((metric "threads.read" or 0) + (metric "threads.written" or 0)) / wall,
  }
  measure_threads(found, metric)
  found.stalled = memory_stall(found, metric)

  local busy, steal = metric "cpu.busy", (metric "cpu.steal" or 0) / 100 * allowed
  local others = metric "cpu.others"
    or busy and math.max(0, busy / 100 * allowed - used - steal)
    or mean(runs, function(run) return neighbors.burner(run, cpus) end)
    or 0
  found.steal = used > 0 and steal * used / (used + others) or 0
  found.others = mean(runs, function(run) return (neighbors.within_reach(run, prefix)) end)
    or others
  local burned = mean(runs, function(run) return neighbors.burner(run, cpus) end) or 0
  found.strangers = math.max(0, found.others - burned)
  -- Without the cgroup's own count, a workload that sits at its quota has queued because of it.
  found.throttled = found.throttled
    or used >= 0.9 * (found.quota or math.huge) and found.queued
    or 0
  return found
end

---The nodes on which a remote workload's threads were sampled.
---@param runs benchlua.Run[]
---@return string[]
function evidence.nodes(runs)
  local nodes = {}
  for _, run in ipairs(runs) do
    for name in pairs(run.collectors) do
      local node = name:match "^(.+)/threads$"
      if node then nodes[node] = true end
    end
  end
  return tables.keys(nodes)
end

---@param parts benchlua.Evidence[] not empty
---@return benchlua.Evidence # of all the nodes together
function evidence.join(parts)
  local whole = {}
  for _, part in ipairs(parts) do
    for key, value in pairs(part) do
      whole[key] = ADDITIVE[key] and (whole[key] or 0) + value or math.max(whole[key] or 0, value)
    end
  end
  return whole
end

---CPU time for one unit of work. A maximized objective tells the work; else it is taken as fixed.
---@param runs benchlua.Run[]
---@param found benchlua.Evidence
---@param value number? the objective's median
---@param objective benchlua.Objective
---@return number?
function evidence.cost(runs, found, value, objective)
  if objective.direction == "maximize" then
    return value and value > 0 and found.used / value or nil
  end
  return found.used * stats.median_of(runs, "wall")
end

---@param found benchlua.Evidence
---@return benchlua.TimeShares?
function evidence.shares(found)
  local total = found.used + found.queued + found.disk + found.futex + found.asleep
  if total <= 0 then return nil end
  return {
    running = (found.used - found.kernel) / total,
    kernel = found.kernel / total,
    queued = found.queued / total,
    disk = found.disk / total,
    futex = found.futex / total,
    asleep = found.asleep / total,
  }
end

return evidence
