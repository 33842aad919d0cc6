-- HotSpot, as JDK 17 and JDK 25 spell its functions.

-- stylua: ignore
---@type benchlua.Runtime
return {
  name = "the JVM",
  libraries = { "^libjvm%.", "^libjli%." },
  waits = {
    { kind = "lock", what = "a Java monitor",
      functions = { "^ObjectMonitor::[Ee]nter", "^ObjectMonitor::[Rr]eenter", "^ObjectMonitor::[Tt]ry_?[Ss]pin",
        "^ObjectMonitor::spin_enter", "Synchronizer::fast_lock_spin_enter" },
      advice = "Make the `synchronized` code shorter, or use the classes of java.util.concurrent. "
        .. "`jstack` names the monitor and the method." },
    -- Its own mutexes are mostly held through a pause, such as the garbage collector's.
    { kind = "barrier", what = "a pause of the JVM",
      functions = { "^SafepointSynchronize::block$", "^VMThread::execute$", "^Mutex::lock" } },
  },
}
