-- OpenBLAS does the program's work too, so only its places of waiting are named.

-- stylua: ignore
---@type benchlua.Runtime
return {
  name = "OpenBLAS",
  waits = {
    { kind = "barrier", what = "OpenBLAS", functions = { "^sched_yield$", "^__sched_yield$" },
      callers = { "^libopenblas", "^exec_blas", "^blas_thread_server$", "^inner_thread$" } },
  },
}
