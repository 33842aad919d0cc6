-- Ruby, whose interpreter does not show which of the program's functions it runs.

---@type benchlua.Runtime
return {
  name = "Ruby",
  glue = { "^ruby[%d.]*$", "^libruby" },
  profiler = "rbspy or stackprof",
  waits = {
    -- A thread hands the lock on when a timer interrupts it, and waits there for its next turn.
    {
      kind = "lock",
      what = "Ruby's global VM lock (GVL)",
      functions = { "pthread_cond_" },
      callers = { "^rb_threadptr_execute_interrupts$" },
      advice = "Only one thread at a time runs Ruby code. Use processes.",
    },
  },
}
