-- The bottleneck rules, in order: the first that matches wins. docs/explain.md mirrors them.

local causes = require "benchlua.diagnose.causes"
local format = require "benchlua.base.format"

local percent = format.percent

local function cpus(count) return ("%g %s"):format(count, count == 1 and "CPU" or "CPUs") end

local function threads(count) return ("on average %.1f of its threads"):format(count) end

local function usage(e)
  if e.wanted <= 1 and e.used < 1.05 then
    return ("%s of one CPU"):format(percent(math.min(1, e.used)))
  end
  if e.used > 1.02 * e.wanted then return ("%.2f CPUs"):format(e.used) end
  return ("%.2f of its %s"):format(e.used, cpus(e.wanted))
end

---It hardly computes, and its threads sleep more than they queue. A starved program does not.
local function is_sleeper(e)
  return e.used < 0.1 and e.busiest < 0.5 and (e.used + e.queued < 0.5 or e.napping > e.queued)
end

---A sleeper queues after each wake-up on a busy machine, but that is not what holds it back.
local function queued(e) return is_sleeper(e) and 0 or e.queued end

---CPUs that it lost to other tasks: no more than it waited, and no more than they used.
local function taken(e) return math.min(queued(e), e.others) + e.steal end

---Threads that wait for a CPU which nobody else holds or withholds.
local function crowded(e) return queued(e) - e.others - e.throttled end

---A loss, as a share of what it would have had without it; a sleeper has little to lose.
local function loss(e, lost) return lost / math.max(1, e.used + lost) end

---CPUs that it could have had, and had no work for.
local function idle(e) return math.max(0, e.wanted - e.used - taken(e) - e.throttled) end

local function is_busy(e) return idle(e) <= 0.2 * e.wanted end

---A waiter that was woken takes a while to reach even an idle CPU, which counts as queueing.
local function is_locked(e)
  local waking = math.min(math.max(0, crowded(e)), e.locked)
  return not is_busy(e) and e.locked + waking >= 0.3 * math.min(idle(e), e.team)
end

local function waits_in_kernel(e) return not is_busy(e) and loss(e, e.kernel_wait) >= 0.2 end

---@class benchlua.Rule
---@field kind string
---@field limit string the kind in words
---@field when string the test in words
---@field matches fun(e: benchlua.Evidence): any
---@field evidence fun(e: benchlua.Evidence): string
---@field advice string
---@field outside boolean? the cause may lie with one node, and not with the program
---@field fallback boolean? it says only that nothing above matched, so it is never a second

---@type benchlua.Rule[]
return {
  {
    kind = "throttled",
    limit = "a CPU quota",
    when = "a cgroup withholds 10% of the CPU time that it would use",
    outside = true,
    matches = function(e) return e.quota and loss(e, e.throttled) >= 0.1 end,
    evidence = function(e)
      return ("its cgroup allows %s and holds it back %s of the time"):format(
        cpus(tonumber(("%.2f"):format(e.quota))),
        percent(e.throttled / (e.used + e.throttled))
      )
    end,
    advice = causes.throttled.advice,
  },
  {
    kind = "memory",
    limit = "memory",
    when = "it stalls on paging or reclaim for 10% of the time",
    outside = true,
    matches = function(e) return e.stalled >= 0.1 end,
    evidence = function(e)
      return ("it stalls on paging %s of the time, with %.0f major faults a second"):format(
        percent(e.stalled),
        e.major_faults
      )
    end,
    advice = causes.memory.advice,
  },
  {
    kind = "disk",
    limit = "storage",
    when = "CPUs stand idle, and waits for storage are 20% of its threads' active time",
    outside = true,
    matches = function(e) return not is_busy(e) and loss(e, e.disk) >= 0.2 end,
    evidence = function(e)
      local traffic = e.traffic >= 1024 and (", which moves %s/s"):format(format.bytes(e.traffic))
      return ("%s wait for storage%s"):format(threads(e.disk), traffic or "")
    end,
    advice = "Use faster storage, fewer syncs or larger requests. "
      .. "More threads help only while the device has room for more requests at once.",
  },
  {
    kind = "neighbor",
    limit = "other load",
    when = "other tasks or the hypervisor take 15% of the CPU time that it would use, "
      .. "and a lock does not cost it three times as much",
    outside = true,
    matches = function(e)
      return loss(e, taken(e)) >= 0.15 and not (is_locked(e) and e.locked >= 3 * taken(e))
    end,
    evidence = function(e)
      if e.steal > taken(e) / 2 then
        return ("the hypervisor takes %s of its CPU time"):format(percent(loss(e, e.steal)))
      end
      return ("%s wait for a CPU, while other tasks use %.2f of its %s"):format(
        threads(e.queued),
        e.others,
        cpus(e.allowed)
      )
    end,
    advice = causes.neighbor.advice,
  },
  {
    kind = "oversubscribed",
    limit = "too many threads",
    when = "its threads queue behind each other for 30% as long as they run "
      .. "(75% if there are CPUs enough), and not because a lock keeps waking them",
    outside = true,
    matches = function(e)
      -- Some queueing is only the delay of waking up, unless the threads outnumber the CPUs.
      local outnumber = e.used + e.queued > 1.1 * e.allowed
      if is_locked(e) and e.locked >= crowded(e) / 2 then return false end
      return crowded(e) >= (outnumber and 0.3 or 0.75) * math.max(1, e.used)
    end,
    evidence = function(e)
      return ("%s are ready to run, and share %.2f of %s"):format(
        threads(e.used + e.queued),
        e.used,
        cpus(e.allowed)
      )
    end,
    advice = "Use no more threads than CPUs. If there are CPUs enough, check their pinning.",
  },
  {
    kind = "kernel",
    limit = "the kernel",
    when = "it uses half a CPU, and system time is 35% of that and outweighs waits for locks"
      .. "; or CPUs stand idle, and waits for the kernel's own "
      .. "locks are 20% of its threads' active time",
    matches = function(e)
      if waits_in_kernel(e) then return true end
      return e.used >= 0.5
        and e.kernel >= 0.35 * e.used
        and not (is_locked(e) and e.locked > e.kernel)
    end,
    evidence = function(e)
      local faults = e.faults >= 5e4 and (", with %.0f page faults a second"):format(e.faults)
      if waits_in_kernel(e) then
        return ("%s wait for locks in the kernel%s"):format(threads(e.kernel_wait), faults or "")
      end
      return ("%s of its CPU time is system time%s"):format(
        percent(e.kernel / e.used),
        faults or ""
      )
    end,
    advice = "Make fewer and larger system calls, and reuse memory instead of mapping it anew. "
      .. "`benchlua explain` shows which calls cost the time.",
  },
  {
    kind = "inflation",
    limit = "wasted CPU time",
    when = "the CPUs are busy, and the same work takes 1.4× the CPU time of the smallest count",
    matches = function(e) return is_busy(e) and (e.inflation or 0) >= 1.4 end,
    evidence = function(e)
      return ("it keeps %s busy, but needs %.2f× the CPU time that it does with %g"):format(
        usage(e),
        e.inflation,
        e.smallest
      )
    end,
    advice = "Look for spinning or busy waits, shared cache lines, memory bandwidth, or threads "
      .. "that share a core. If the work grows with the count, maximize a rate instead.",
  },
  {
    kind = "lock",
    limit = "a lock",
    when = "CPUs stand idle, and threads that keep blocking on futexes explain 30% of that",
    matches = is_locked,
    evidence = function(e)
      return ("%s wait for a lock, and it keeps only %s busy"):format(threads(e.locked), usage(e))
    end,
    advice = "Hold the lock for less time, or split it. More threads will only wait longer.",
  },
  {
    kind = "serial",
    limit = "serial work",
    when = "CPUs stand idle while one thread or more has work, and sleep does not explain it",
    matches = function(e)
      local sleepy = e.busiest < 0.85 and e.napping >= idle(e) / 2
      return e.wanted > 1 and not is_busy(e) and e.used + taken(e) >= 0.7 and not sleepy
    end,
    evidence = function(e)
      local one = e.busiest >= 0.85
        and (", though one thread works %s of the time"):format(percent(math.min(1, e.busiest)))
      return ("it keeps only %s busy%s"):format(usage(e), one or ", as too few threads have work")
    end,
    advice = "Look for a phase that one thread does alone, or for work that is split unevenly or "
      .. "into too few pieces.",
    fallback = true,
  },
  {
    kind = "cpu",
    limit = "CPU",
    when = "it keeps busy 80% of the CPUs that it asked for, or is allowed",
    matches = is_busy,
    evidence = function(e) return ("the program keeps %s busy"):format(usage(e)) end,
    advice = "It needs less work or more CPUs. `benchlua explain` shows where the time goes.",
    fallback = true,
  },
  {
    kind = "waiting",
    limit = "waiting",
    when = "none of the above: its threads are asleep",
    matches = function() return true end,
    evidence = function(e)
      local others = is_sleeper(e)
        and e.strangers >= 0.5
        and (", while other tasks, which may be doing its work, use %.2f CPUs"):format(e.strangers)
      return ("it sleeps, and keeps only %s busy%s"):format(usage(e), others or "")
    end,
    advice = "It waits for a timer, a pipe or a socket: look at what is on the other end. "
      .. "More threads than CPUs may help.",
    fallback = true,
  },
}
