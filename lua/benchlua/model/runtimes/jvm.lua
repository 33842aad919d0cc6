-- HotSpot and the JDK's classes, as JDK 17 to 25 spell them.

local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local JDK = { "^javax?%.", "^jdk%.", "^sun%.", "^com%.sun%." }

---The JVM does not tell where a class came from, so libraries are told by their packages.
local LANGUAGES = { "^kotlinx?%.", "^scala%.", "^clojure%.", "^groovy%.", "^org%.codehaus%." }
local PUBLISHED = { "^org%.", "^com%.", "^net%.", "^io%.", "^it%.", "^akka%.", "^reactor%." }
-- stylua: ignore
local WELL_KNOWN = { "^org%.apache%.", "^org%.eclipse%.", "^org%.springframework%.", "^org%.hibernate%.",
  "^org%.junit%.", "^org%.openjdk%.", "^org%.slf4j%.", "^org%.h2%.", "^com%.google%.", "^com%.fasterxml%.",
  "^com%.zaxxer%.", "^io%.netty%.", "^io%.grpc%.", "^it%.unimi%.", "^akka%.", "^reactor%." }

local function outside(patterns, frames)
  local function is_outside(frame) return not text.matches(patterns, frame.name) end
  return tables.filter(frames, is_outside)
end

---The frames of each kind of library are left out in turn, as long as some frames remain.
local function authors(frames)
  local found =
    outside(JDK, tables.filter(frames, function(each) return each.library == "[java]" end))
  for _, libraries in ipairs { LANGUAGES, WELL_KNOWN, PUBLISHED } do
    local fewer = outside(libraries, found)
    found = fewer[1] and fewer or found
  end
  return found[1] and found
end

---These methods count as waits only in a blocking call. Otherwise they run, and may even do the
---work.
local function is_parked(stack) return stack.call == "futex" or stack.call == "sched_yield" end

local function parked(kind, what, functions, advice)
  return { kind = kind, what = what, functions = functions, applies = is_parked, advice = advice }
end

local MORE_MEMORY = "Allocate less, or reuse the objects. Or give the young generation more room "
  .. "(`-Xmn`, `-Xmx`), and use a collector with several threads (`-XX:+UseParallelGC`)."

local function pause(functions)
  return { kind = "gc", what = "a pause of the JVM", functions = functions, advice = MORE_MEMORY }
end

local JUC = "^java%.util%.concurrent%."

local BYTES = { k = 1 << 10, m = 1 << 20, g = 1 << 30, t = 1 << 40, [""] = 1 }

local function bytes(size)
  local number, unit = size:lower():match "^(%d+)([kmgt]?)$"
  return number and number * BYTES[unit]
end

---The old generation keeps two thirds of the heap, as by default, so that the program still fits.
local function young_sizes(program)
  local function heap_limit(option) return bytes(option:match "^%-Xmx(.*)" or "") end
  local limits = tables.map(program.options, heap_limit)
  local heap = limits[1] and math.min(table.unpack(limits)) or program.free / 4
  local least, most = math.min(heap / 12, program.peak / 2), heap / 3
  local function suits(size) return bytes(size) >= least and bytes(size) <= most end
  return tables.filter({ "64m", "256m", "1g", "4g" }, suits)
end

local function option(form, knob)
  local caveat = "The JVM announces JAVA_TOOL_OPTIONS with a line on standard error. "
    .. "If you give those options to `java` itself, it does not."
  return tables.merge(knob, { sets = { JAVA_TOOL_OPTIONS = form }, caveat = caveat })
end

-- stylua: ignore
---@type benchlua.Runtime
return {
  name = "the JVM",
  libraries = { "^libjvm%.", "^libjli%.", "^libjava%.so$", "^libjimage%.so$", "^libnio%.so$", "^libnet%.so$",
    "^libzip%.so$" },
  functions = JDK,
  glue = { "^libjvm%.", "^libjava%.so$" },
  authors = authors,
  renames = { ["%.lambda%$(.-)%$%d+$"] = ".%1" },
  waits = {
    pause { "^SafepointSynchronize::block$", "^VMThread::execute$", "^GCLocker::stall", "::alloc_page_stall$",
      "^Shenandoah.*::handle_alloc_failure$", "^ShenandoahPacer::wait" },
    { kind = "lock", what = "a Java monitor",
      functions = { "^ObjectMonitor::[Ee]nter", "^ObjectMonitor::[Rr]eenter", "^ObjectMonitor::[Tt]ry_?[Ss]pin",
        "^ObjectMonitor::spin_enter", "Synchronizer::fast_lock_spin_enter" },
      advice = "Make the `synchronized` code shorter, or use the classes of java.util.concurrent." },
    parked("lock", "a Java monitor", { "^ObjectMonitor::exit$" }),
    -- A wait for one of the JVM's own mutexes means a pause, except in these functions.
    { kind = "work", functions = { "^SystemDictionary::", "^CompileBroker::", "^InstanceKlass::",
      "^Threads::create_vm$", "^JVM_StartThread$", "^JavaThread::exit$" } },
    pause { "^Mutex::lock" },

    parked("barrier", "an idle thread pool", { JUC .. "ThreadPoolExecutor%.getTask$", JUC .. "ForkJoinPool%.awaitWork$" }),
    parked("barrier", "a barrier", { JUC .. "CyclicBarrier%.await$", JUC .. "Phaser%.%a*[aA]waitAdvance" }),
    parked("futex", "a queue", { JUC .. "%a*BlockingQueue%.", JUC .. "%a*BlockingDeque%.", JUC .. "SynchronousQueue%.",
      JUC .. "LinkedTransferQueue%.", JUC .. "Exchanger%." }),
    parked("lock", "a lock of java.util.concurrent", { JUC .. "locks%.[%a$]*Lock%.%a*[lL]ock%a*$",
      JUC .. "locks%.StampedLock%.unlock", JUC .. "Semaphore%." },
      "Hold the lock for less of the work, or give each thread its own data and merge at the end."),
    parked("join", "a join", { "^java%.lang%.Thread%.join$", "^Threads::destroy_vm$", JUC .. "FutureTask%.get$",
      JUC .. "ForkJoinTask%.awaitDone$", JUC .. "CompletableFuture%.%a*Get$", JUC .. "CountDownLatch%.await$",
      "%.awaitTermination$" }),
    parked("futex", "a condition", { "%$ConditionObject%.", "^java%.lang%.Object%.wait" }),
    parked("sleep", "a sleep", { "^java%.lang%.Thread%.sleep", JUC .. "locks%.LockSupport%.parkNanos$" }),
  },
  chores = {
    { cause = "gc", what = "garbage collection", advice = MORE_MEMORY,
      threads = { "^VM Thread$", "^GC Thread#", "^G1 ", "^[XZ]Worker", "^[XZ]Driver", "^[XZ]Director$", "^Shenandoah",
        "^Reference Handl" } },
    { cause = "startup", what = "the JIT compiler's warm-up",
      threads = { "^C[12] CompilerThre", "^JVMCI", "^Sweeper thread$" }, functions = { "^CompilationPolicy::" },
      advice = "Give it a longer run, since the JVM compiles the hot methods only once." },
    { cause = "startup", what = "the start of the JVM", encloses = true,
      functions = { "^JNI_CreateJavaVM$", "^CreateExecutionEnvironment$", "^LoadJavaVM$", "^sun%.launcher%.",
        "^com%.sun%.tools%.javac%.launcher%.%a+%.compile" } },
    { cause = "startup", what = "the loading of classes",
      functions = { "^SystemDictionary::resolve", "^InstanceKlass::link_class", "^java%.lang%.ClassLoader%.loadClass$",
        "^java%.lang%.invoke%.MethodHandleNatives%.link" } },
    { cause = "overhead", what = "starting threads", functions = { "^java%.lang%.Thread%.start$" },
      advice = "Keep the threads in a pool, and give each task more work." },
    { cause = "overhead", what = "handing tasks over",
      functions = { JUC .. "ForkJoinTask%.fork$", JUC .. "ForkJoinPool%.signalWork$", JUC .. "AbstractExecutorService%.submit$",
        JUC .. "ThreadPoolExecutor%.execute$", JUC .. "ThreadPoolExecutor%.getTask$", JUC .. "FutureTask%.get$",
        JUC .. "FutureTask%.set$", JUC .. "%a*BlockingQueue%.", JUC .. "SynchronousQueue%." } },
  },
  has_own_heap = true,
  knobs = {
    -- The JVM refuses to start if two collectors are named.
    option("-XX:+Use%sGC", { name = "collector", values = { "Parallel", "Serial" }, helps = { "gc" },
      named = { "%-XX:%+Use%w+GC%f[%W]" } }),
    -- A file of arguments, or these other options, may make the heap smaller than it seems.
    option("-Xmn%s", { name = "young_generation", values = young_sizes, helps = { "gc" },
      named = { "%-Xmn%w+", "%-XX:%a*New[SR]%a+", "%-XX:MaxRAM%a*", "%-XX:MaxHeapSize", " (@[%w_./-]+)" },
      reads = { "%-Xmx%w+" },
      memory = function(size, program) return bytes(size) * program.processes end }),
    option("-XX:+Use%s", { name = "heap_pages", helps = { "kernel" }, named = { "%-XX:.Use%a+Pages" },
      values = function(program) return { program.huge_pages == "madvise" and "TransparentHugePages" or nil } end }),
  },
}
