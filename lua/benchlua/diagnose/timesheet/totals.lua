-- What /proc says of one scope on one machine: its threads by state, and what surrounded them.

local neighbors = require "benchlua.diagnose.neighbors"
local placement = require "benchlua.model.placement"
local scopes = require "benchlua.model.scopes"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local totals = {}

---A thread that has work for this share of a run sets the pace, whatever the others do.
totals.SATURATED = 0.85

---From this many CPUs in use, some thread has work for most of the time.
totals.SOME_WORK = 0.7

---Less than this fraction of a thread is a helper's work, and does not enlarge the team.
local HELPER = 0.3

---With fewer major faults a second, the machine's paging is not this scope's.
local PAGING_FAULTS = 20

---Threads, CPUs and rates are means over the runs: `queued` 1.5 is one and a half threads.
---@class benchlua.Totals
---@field seconds number of one run
---@field samples number of its threads, in one run
---@field threads table<benchlua.WaitKind, number> in each state
---@field used number CPUs: `work` and `system`
---@field busiest number the share of the time in which one thread, the busiest, had work
---@field team number threads seen to have work at the same time
---@field allowed number CPUs
---@field cpus integer[]? those that its working threads were allowed
---@field others number CPUs that other tasks used, of those
---@field strangers number the part of `others` that is not the experiment's own load
---@field steal number CPUs that the hypervisor took from it
---@field throttled number CPUs that a quota withheld
---@field quota number?
---@field stalled number the share of time lost to paging
---@field faults number a second, as is `major_faults`
---@field major_faults number
---@field waits number a second: the times that a thread went to sleep
---@field traffic number bytes a second, to and from storage
---@field mpirun string? the MPI launcher that was among its programs

---These totals add up over nodes. The others are taken from the node where they are highest.
-- stylua: ignore
local ADDITIVE = tables.set {
  "used", "team", "allowed", "others", "strangers", "steal", "throttled", "quota", "faults",
  "major_faults", "waits", "traffic",
}

local function threads_by_state(found, system, metric)
  local function of(name) return metric("threads." .. name) or 0 end
  local queued = of "queued"
  -- Blocking in turn shows a lock only while a thread works, since waits for a timer look alike.
  local in_turn = found.used >= totals.SOME_WORK and of "contended" or 0
  local lock, asleep = of "mutex" + in_turn, math.max(0, of "asleep" - of "kernel_wait")
  -- Only the sleep of threads that do the work is a wait. That of idle helpers costs nothing.
  local dozing = of "dozing" / 100
  local sleep = math.min(asleep, (found.used + queued) * dozing / math.max(1e-3, 1 - dozing))
  return {
    work = found.used - system,
    system = system,
    queued = queued,
    disk = of "disk",
    kernel = of "kernel_wait",
    lock = lock,
    futex = math.max(0, of "futex" - lock),
    sleep = sleep,
    io = asleep - sleep,
  }
end

---The machine's paging counts only as far as the scope's own threads show it. Pages that come
---back soon after they were reclaimed mean too little memory, and not a slow disk.
local function stall(found, metric)
  local threads = found.threads
  local own = (threads.disk + threads.system) / math.max(1, found.used + threads.disk)
  local returning = (metric "memory.refaulted" or 0) + (metric "memory.swapped_in" or 0)
  local is_thrashing = found.major_faults >= PAGING_FAULTS
    and (metric "memory.reclaimed" or 0) >= returning / 2
    and returning > (metric "memory.paged_in" or math.huge) / 2
  return is_thrashing and own or 0
end

local function add_cpus(found, scope, runs, machine, metric)
  local cpus, used = neighbors.cpus(runs[1], scope, machine), found.used
  found.allowed = math.max(1, metric "cpu.allowed" or #cpus)
  local steal = (metric "cpu.steal" or 0) / 100 * found.allowed
  local burned = stats.mean(runs, function(run) return neighbors.burner(run, cpus) end) or 0
  local others = metric "cpu.others" or burned
  found.steal = used > 0 and steal * used / (used + others) or 0
  found.others = stats.mean(runs, function(run)
    found.cpus = found.cpus or neighbors.reach(run, scope)
    return (neighbors.within_reach(run, scope))
  end) or others
  found.strangers = math.max(0, found.others - burned)
  found.quota = metric "cgroup.quota" or scope.host == "" and machine.quota or nil
  found.throttled = metric "cgroup.throttled" or 0
end

---@param scope benchlua.RecordedScope
---@param runs benchlua.Run[]
---@param machine benchlua.Machine
---@return benchlua.Totals? # nil if its threads were not sampled
function totals.of(scope, runs, machine)
  local function metric(name)
    return stats.mean(runs, function(run) return scopes.metric(scope, run, name) end)
  end
  local function rate(field)
    return stats.mean(runs, function(run)
      local amount = scope.used(run)[field]
      return amount and run.wall > 0 and amount / run.wall
    end)
  end
  local wall, user, sys = stats.median_of(runs, "wall") or 0, rate "user", rate "sys"
  local samples, used =
    metric "threads.samples", user and sys and user + sys or metric "threads.running"
  if not samples or not used or wall <= 0 then return nil end
  local found = {
    seconds = wall,
    samples = samples,
    used = used,
    busiest = (metric "threads.busiest" or 0) / 100,
    faults = rate "minor_faults" or 0,
    major_faults = rate "major_faults" or (metric "memory.major_faults" or 0) / wall,
    waits = rate "waits" or 0,
    traffic = ((metric "threads.read" or 0) + (metric "threads.written" or 0)) / wall,
  }
  local threads =
    threads_by_state(found, sys or used * (metric "threads.kernel" or 0) / 100, metric)
  local held = threads.queued + threads.lock + threads.kernel + threads.disk
  local present = math.ceil(used + held - HELPER)
  found.threads = threads
  found.team = math.max(1, math.floor((metric "threads.team" or 0) + 0.5), present)
  local details = (runs[1].collectors[scope.prefix .. "threads"] or {}).details or {}
  found.mpirun = tables.find(details.programs or {}, placement.is_mpirun)
  found.stalled = stall(found, metric)
  add_cpus(found, scope, runs, machine, metric)
  return found
end

---@param parts benchlua.Totals[] not empty
---@return benchlua.Totals # of all those nodes together
function totals.join(parts)
  local whole = { threads = {} }
  for _, part in ipairs(parts) do
    for key, value in pairs(part) do
      if type(value) == "number" then
        whole[key] = ADDITIVE[key] and (whole[key] or 0) + value or math.max(whole[key] or 0, value)
      end
    end
    for state, count in pairs(part.threads) do
      tables.add(whole.threads, state, count)
    end
  end
  return whole
end

return totals
