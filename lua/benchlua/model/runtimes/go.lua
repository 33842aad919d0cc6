-- Go. Goroutines are sampled like threads, so most of these waits are those of goroutines.

local tables = require "benchlua.base.tables"

local function is_standard(frame) return frame.library == "[go]" end

local function is_written(frame) return frame.own and frame.file and frame.library ~= "[go module]" end

---Other people's modules are libraries, unless they have started the goroutine themselves.
local function authors(frames)
  local found = tables.find(frames, is_standard) and tables.filter(frames, is_written) or {}
  return found[1] and found
end

local function is_blocked(stack) return stack.state == "blocked" end

local function is_running(stack) return stack.state == "running" end

local function is_parked(stack) return stack.wait == "parked" or stack.wait == "ready" end

local LESS_GARBAGE = "Allocate less there, or reuse the memory, as with `sync.Pool`. "
  .. "A higher `GOGC`, such as 400, trades memory for fewer collections."

local LARGER_PIECES = "Give each goroutine or message more work: send slices of items, "
  .. "and not single ones."

local SCHEDULER, HANDING = "Go's scheduler", "handing work between goroutines"

---The heap grows to its live size and GOGC percent of that. "off" is as large as can be.
local function added_heap(percent, program)
  local present = program.variables.GOGC or 100
  return program.peak * ((100 + percent) / (100 + (tonumber(present) or math.huge)) - 1)
end

-- stylua: ignore
---@type benchlua.Runtime
return {
  name = "Go",
  libraries = { "^%[go%]$" },
  authors = authors,
  waits = {
    { kind = "lock", what = "a read-write lock", functions = { "^sync%.%(%*RWMutex%)%." } },
    { kind = "lock", what = "a mutex",
      functions = { "^sync%.%(%*Mutex%)%.", "^internal/sync%.%(%*Mutex%)%.", "^internal/poll%.%(%*fdMutex%)%." } },
    { kind = "gc", what = "garbage collection", applies = is_blocked, advice = LESS_GARBAGE,
      functions = { "^runtime%.gcAssistAlloc", "^runtime%.gcStart$", "^runtime%.gcMarkDone$", "^runtime%.GC$" } },
    -- These do not count as background work, as the kernel cannot see the goroutines that wait for
    -- them.
    { kind = "gc", what = "garbage collection", applies = is_running, advice = LESS_GARBAGE,
      functions = { "^runtime%.gcBgMarkWorker", "^runtime%.bgsweep$", "^runtime%.bgscavenge$" } },
    { kind = "join", what = SCHEDULER, applies = is_blocked,
      functions = { "^runtime%.schedule$", "^runtime%.templateThread$", "^os/signal%.loop$" } },
    { kind = "join", what = SCHEDULER, functions = { "^runtime%.sysmon$" } },
    { kind = "futex", what = "a channel", functions = { "^runtime%.chansend", "^runtime%.chanrecv", "^runtime%.selectgo$" } },
    { kind = "futex", what = "a condition variable", applies = is_blocked, functions = { "^sync%.%(%*Cond%)%.Wait$" } },
    { kind = "join", what = "a wait group", applies = is_blocked, functions = { "^sync%.%(%*WaitGroup%)%.Wait$" } },
    { kind = "sleep", functions = { "^time%.Sleep$" } },
    { kind = "io", what = "a socket or a pipe", functions = { "^runtime%.netpollblock$" } },
    { kind = "spin", what = "a spin loop", functions = { "^runtime%.Gosched$", "^runtime%.gosched_m$" } },
    { kind = "join", what = SCHEDULER, applies = is_parked, functions = { "^runtime%." } },
  },
  chores = {
    { cause = "gc", what = "garbage collection", advice = LESS_GARBAGE,
      functions = { "^runtime%.mallocgc", "^runtime%.gcAssistAlloc", "^runtime%.gcStart", "^runtime%.gcMark", "^runtime%.GC$",
        "^runtime%.wbBufFlush", "gcWriteBarrier", "^runtime%.%(%*sweepLocked%)", "^runtime%.sweepone$" } },
    { cause = "overhead", what = HANDING, advice = LARGER_PIECES, background = true,
      functions = { "^runtime%.schedule$" } }, -- a thread looks for a goroutine to run
    { cause = "overhead", what = HANDING, advice = LARGER_PIECES,
      functions = { "^runtime%.chansend", "^runtime%.chanrecv", "^runtime%.selectgo$", "^runtime%.newproc",
        "^runtime%.mcall$", "^sync%.%(%*WaitGroup%)%.%u", "^sync%.%(%*Cond%)%." } },
  },
  has_own_heap = true,
  knobs = {
    { name = "GOGC", sets = { GOGC = "%s" }, values = { 200, 400, 800 }, helps = { "gc" }, memory = added_heap },
  },
}
