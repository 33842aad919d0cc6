-- The causes of a loss in scaling, in words. docs/causes.md says how each is found.

---@class benchlua.Cause
---@field name string
---@field label string? for the account; by default its name
---@field meaning string
---@field because string? to follow "Why 2 threads give 1.1× and not 2×:"
---@field advice string?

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
  },
  {
    name = "imbalance",
    meaning = "Threads or ranks idle or spin while others finish a larger part of the work.",
    because = "the work is uneven",
    advice = "Spread the work evenly, or hand it out in smaller pieces.",
  },
  {
    name = "communication",
    meaning = "Ranks are in MPI while none of them computes.",
    because = "the ranks spend their time communicating",
    advice = "Send fewer and larger messages, overlap them with work, or give each rank more to do.",
  },
  {
    name = "lock",
    meaning = "Threads wait for a lock, asleep or spinning.",
    because = "the threads take turns at a lock",
    advice = "Hold the lock for less time, take it less often, or split it.",
  },
  {
    name = "bandwidth",
    meaning = "The same code runs slower because memory or a shared cache is the limit.",
    because = "memory cannot keep up",
    advice = "Move less data: work on blocks that fit the cache, or use smaller types. "
      .. "On several sockets, spread the threads over all of them.",
  },
  {
    name = "core",
    label = "shared core",
    meaning = "The same code runs slower because threads share a core, or the clock drops.",
    because = "each CPU is slower while the others are busy",
    advice = "Use one thread for each core. If they have one each, the clock drops under load, "
      .. "or the host shares the cores out.",
  },
  {
    name = "sharing",
    meaning = "The same code takes more CPU time, and the hardware is not the reason: "
      .. "threads write to shared cache lines, or repeat each other's work.",
    because = "the threads share cache lines, or repeat each other's work",
    advice = "Give each thread its own data, at least 64 bytes from the others', "
      .. "and do what they all need only once.",
  },
  {
    name = "inflation",
    label = "more CPU time",
    meaning = "The same work takes more CPU time, and no control run has told why.",
    because = "the same work takes more CPU time",
    advice = "Look for memory bandwidth, shared cores or cache lines, and repeated work.",
  },
  {
    name = "pinning",
    meaning = "The threads are confined to fewer CPUs than they need.",
    because = "they are pinned to too few CPUs",
    advice = "Let them use more CPUs: look for `taskset`, `numactl`, `OMP_PLACES`, "
      .. "or the program's own pinning.",
  },
  {
    name = "oversubscribed",
    label = "too few CPUs",
    meaning = "There are more threads than CPUs.",
    because = "there are more of them than CPUs",
    advice = "Use no more threads than CPUs.",
  },
  {
    name = "neighbor",
    label = "other load",
    meaning = "Threads wait for CPUs that other tasks or the hypervisor hold.",
    because = "other load takes the CPUs",
    advice = "Give it CPUs of its own, or use no more threads than the other load leaves free.",
  },
  {
    name = "throttled",
    label = "CPU quota",
    meaning = "A cgroup's CPU quota holds the threads back.",
    because = "a CPU quota holds them back",
    advice = "Raise the quota of the container or service, or use no more threads than it allows.",
  },
  {
    name = "disk",
    label = "storage",
    meaning = "Threads wait for storage.",
    because = "they wait for storage",
    advice = "Use faster storage, fewer syncs or larger requests.",
  },
  {
    name = "memory",
    label = "paging",
    meaning = "Threads stall on paging or reclaim.",
    because = "it runs short of memory",
    advice = "Give it more memory, or shrink what it keeps in use. Fewer threads often need less.",
  },
  {
    name = "kernel",
    meaning = "The same work takes more time in the kernel.",
    because = "it spends more time in the kernel",
    advice = "Make fewer and larger system calls, and reuse memory instead of mapping it anew.",
  },
  {
    name = "waiting",
    meaning = "Threads sleep, or wait for something outside the program.",
    because = "it waits, and more threads do not shorten that",
    advice = "It waits for a timer, a pipe or a socket: look at what is on the other end.",
  },
  {
    name = "competition",
    meaning = "A server's workers wait for CPUs that they share with the client.",
  },
  { name = "idle", meaning = "A server's workers wait for a socket, as for the next request." },
  { name = "other", meaning = "Time that the evidence does not attribute to any cause." },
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
