-- The causes of a loss in scaling: their words, and how each behaves in an explanation.
-- analysis/why/account.lua gives each its share, in the way that docs/causes.md describes.

local cpulist = require "benchlua.base.cpulist"
local format = require "benchlua.base.format"
local text = require "benchlua.base.text"

---@class benchlua.Cause
---@field name string
---@field label string? for the account; by default its name
---@field meaning string
---@field because string? to follow "Why 2 threads give 1.1× and not 2×:"
---@field hedged string? in place of `because` without stacks, which alone tell it from a like one
---@field advice string?
---@field blames ("runners"|"waiters"|"growth"|"kernel")? whose code is named
---@field waits_as string? the cause under which the stacks book its waits, if that is another
---@field evidence (fun(e: benchlua.Evidence, found: benchlua.Finding): string?)? without stacks
---@field is_guess boolean? the collectors give it to spinning or idle threads; stacks know better
---@field is_common boolean? all counts may suffer it alike, and then no account shows it
---@field delays boolean? it keeps a thread from its CPU, so waiting for that thread is its loss too
---@field idles_anyway boolean? its CPUs would stand idle however many were allowed

local function threads(count) return ("on average %.1f threads"):format(count) end

---@type benchlua.Cause[]|table<string, benchlua.Cause>
local causes = {
  {
    name = "work",
    label = "useful work",
    meaning = "The time that the smallest count needs for the same work.",
  },
  {
    name = "serial",
    meaning = "Threads idle or spin while one runs code that is not parallel.",
    because = "part of the work is serial",
    advice = "Make that part parallel, shorten it, or let it overlap the rest.",
    hedged = "too few threads have work, as it is serial or uneven",
    blames = "runners",
    evidence = function(e) return ("it keeps only %.2f CPUs busy"):format(e.used) end,
    is_guess = true,
    idles_anyway = true,
  },
  {
    name = "imbalance",
    meaning = "Threads or ranks idle or spin while others finish a larger part of the work.",
    because = "the work is uneven",
    advice = "Spread the work evenly, or hand it out in smaller pieces.",
    blames = "runners",
  },
  {
    name = "communication",
    meaning = "Ranks are in MPI while none of them computes.",
    because = "the ranks spend their time communicating",
    advice = "Send fewer and larger messages, overlap them with work, or give each rank more to do.",
    blames = "waiters",
    idles_anyway = true,
  },
  {
    name = "lock",
    meaning = "Threads wait for a lock, asleep or spinning.",
    because = "the threads take turns at a lock",
    advice = "Hold the lock for less time, take it less often, or split it.",
    blames = "waiters",
    evidence = function(e) return threads(e.locked) .. " wait for a lock" end,
    is_guess = true,
  },
  {
    name = "bandwidth",
    meaning = "The same code runs slower because memory or a shared cache is the limit.",
    because = "memory cannot keep up",
    advice = "Move less data: work on blocks that fit the cache, or use smaller types. "
      .. "On several sockets, spread the threads over all of them.",
    blames = "growth",
  },
  {
    name = "core",
    label = "shared core",
    meaning = "The same code runs slower because threads share a core, or the clock drops.",
    because = "each CPU is slower while the others are busy",
    advice = "Use one thread for each core. If they have one each, the clock drops under load, "
      .. "or the host shares the cores out.",
    blames = "growth",
  },
  {
    name = "sharing",
    meaning = "The same code takes more CPU time, and the hardware is not the reason: "
      .. "threads write to shared cache lines, or repeat each other's work.",
    because = "the threads share cache lines, or repeat each other's work",
    advice = "Give each thread its own data, at least 64 bytes from the others', "
      .. "and do what they all need only once.",
    blames = "growth",
  },
  {
    name = "inflation",
    label = "more CPU time",
    meaning = "The same work takes more CPU time, and no control run has told why.",
    because = "the same work takes more CPU time",
    advice = "Look for memory bandwidth, shared cores or cache lines, and repeated work.",
    hedged = "it takes more CPU time, by spinning or by running slower",
    blames = "growth",
    evidence = function(_, found)
      return found.slowdown and ("it needs %.2f× the CPU time"):format(found.slowdown)
    end,
    is_guess = true,
  },
  {
    name = "pinning",
    meaning = "The threads are confined to fewer CPUs than they need.",
    because = "they are pinned to too few CPUs",
    advice = "Let them use more CPUs: look for `taskset`, `numactl`, `OMP_PLACES`, "
      .. "or the program's own pinning.",
    evidence = function(e, found)
      return ("its threads may run only on CPU %s, though %s allowed"):format(
        cpulist.format(assert(found.observed.confined)),
        text.count(e.allowed // 1 | 0, "CPU is", "CPUs are")
      )
    end,
    delays = true,
  },
  {
    name = "oversubscribed",
    label = "too few CPUs",
    meaning = "There are more threads than CPUs.",
    because = "there are more of them than CPUs",
    advice = "Use no more threads than CPUs.",
    evidence = function(e)
      return ("%s share %s"):format(
        threads(e.used + e.queued),
        text.count(e.allowed // 1 | 0, "CPU")
      )
    end,
    delays = true,
  },
  {
    name = "neighbor",
    label = "other load",
    meaning = "Threads wait for CPUs that other tasks or the hypervisor hold.",
    because = "other load takes the CPUs",
    advice = "Give it CPUs of its own, or use no more threads than the other load leaves free.",
    evidence = function(e)
      if e.steal > math.min(e.queued, e.others) then
        return ("the hypervisor takes %.2f CPUs"):format(e.steal)
      end
      return ("%s wait for a CPU, while other tasks use %.2f"):format(threads(e.queued), e.others)
    end,
    is_common = true,
    delays = true,
  },
  {
    name = "throttled",
    label = "CPU quota",
    meaning = "A cgroup's CPU quota holds the threads back.",
    because = "a CPU quota holds them back",
    advice = "Raise the quota of the container or service, or use no more threads than it allows.",
    evidence = function(e)
      return e.quota and ("its cgroup allows %s CPUs"):format(format.number(e.quota))
    end,
    is_common = true,
    delays = true,
  },
  {
    name = "disk",
    label = "storage",
    meaning = "Threads wait for storage.",
    because = "they wait for storage",
    advice = "Use faster storage, fewer syncs or larger requests.",
    blames = "waiters",
    evidence = function(e) return threads(e.disk) .. " wait for storage" end,
    is_common = true,
    idles_anyway = true,
  },
  {
    name = "memory",
    label = "paging",
    meaning = "Threads stall on paging or reclaim.",
    because = "it runs short of memory",
    advice = "Give it more memory, or shrink what it keeps in use. Fewer threads often need less.",
    blames = "waiters",
    waits_as = "disk",
    evidence = function(e) return ("%.0f major faults a second"):format(e.major_faults) end,
    is_common = true,
  },
  {
    name = "kernel",
    meaning = "The same work takes more time in the kernel.",
    because = "it spends more time in the kernel",
    advice = "Make fewer and larger system calls, and reuse memory instead of mapping it anew.",
    blames = "kernel",
    evidence = function(e)
      if e.kernel_wait > e.kernel then
        return threads(e.kernel_wait) .. " wait for locks in the kernel"
      end
      return format.percent(e.kernel / e.used) .. " of its CPU time is system time"
    end,
    is_common = true,
  },
  {
    name = "waiting",
    meaning = "Threads sleep, or wait for something outside the program.",
    because = "it waits, and more threads do not shorten that",
    advice = "It waits for a timer, a pipe or a socket: look at what is on the other end.",
    blames = "waiters",
    is_common = true,
    idles_anyway = true,
  },
  {
    name = "competition",
    meaning = "A server's workers wait for CPUs that they share with the client.",
  },
  { name = "idle", meaning = "A server's workers wait for a socket, as for the next request." },
  {
    name = "other",
    meaning = "Time that the evidence does not attribute to any cause.",
    blames = "waiters",
  },
  {
    name = "none",
    meaning = "Less than 15% is lost.",
    advice = "To go faster, it needs less work or more CPUs.",
  },
  {
    name = "unknown",
    meaning = "The evidence does not point to a cause.",
    because = "the evidence does not tell",
  },
}

for _, cause in ipairs(causes) do
  causes[cause.name], cause.label = cause, cause.label or cause.name
end

return causes
