-- CPython and its one lock.

local function gil(wait)
  wait.kind, wait.what = "lock", "Python's global interpreter lock (GIL)"
  wait.advice = "Only one thread at a time runs Python code. "
    .. "Use processes (`multiprocessing`), or move the work into code that releases the GIL."
  return wait
end

-- stylua: ignore
---@type benchlua.Runtime
return {
  name = "Python",
  functions = { "^take_gil", "^drop_gil", "^PyCOND_", "^_?PyMUTEX_" },
  waits = {
    gil { functions = { "^take_gil", "^drop_gil" } },
    gil { functions = { "pthread_cond_", "pthread_mutex_" }, -- where those two have no names
      callers = { "^_PyEval_EvalFrame", "^_?PyEval_%a+Thread$", "^_PyEval_%a+Lock$", "^PyGILState_",
        "^_Py_HandlePending$", "^_PyThreadState_Attach$" } },
  },
}
