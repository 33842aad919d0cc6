-- What is known of parallel runtimes: which code is theirs, and where in it a thread waits.
-- An experiment's `runtimes` come before these. docs/explain.md describes the fields.

---All texts but `name`, `what` and `advice` are Lua patterns.
---@class benchlua.Runtime
---@field name string
---@field libraries string[]? its code, by the file's base name
---@field functions string[]? and by name, for when it is linked into the program
---@field sources string[]? and by the path of its source file
---@field waits benchlua.RuntimeWait[]? the first that matches counts
---@field otherwise benchlua.RuntimeWait? for a thread that is elsewhere in its code
---@field regions boolean? the program's code that it calls is parallel code
---@field opaque boolean? whatever it calls is its own doing

---@class benchlua.RuntimeWait
---@field kind benchlua.WaitKind
---@field functions string[]?
---@field callers string[]? the code that calls them, or its nearest named caller, must match too
---@field what string? in words; default: the function's name
---@field advice string? for when this wait is the cause, as a lock or as imbalance

local OPENMP_BARRIER = {
  kind = "barrier",
  what = "an OpenMP barrier",
  advice = "Spread the work evenly: try `schedule(dynamic)` on that loop.",
}

local function gil(wait)
  wait.kind, wait.what = "lock", "Python's global interpreter lock (GIL)"
  wait.advice = "Only one thread at a time runs Python code. "
    .. "Use processes (`multiprocessing`), or move the work into code that releases the GIL."
  return wait
end

-- stylua: ignore
---@type benchlua.Runtime[]
return {
  {
    name = "MPI", -- Open MPI, MPICH and their relatives
    libraries = { "^libmpi[._]", "^libmpich", "^libmpifort", "^libmpicxx" },
    functions = { "^P?MPI_%u", "^p?mpi_[%l%d_]+_$" },
    waits = {
      { kind = "startup", functions = { "^P?MPI_Init", "^P?MPI_Finalize$", "^p?mpi_init", "^p?mpi_finalize_", "^ompi_mpi_init$", "^ompi_mpi_finalize$" } },
      { kind = "mpi", functions = { "^P?MPI_%u", "^p?mpi_[%l%d_]+_$" } },
    },
    otherwise = { kind = "mpi", what = "MPI" },
    opaque = true,
  },
  {
    name = "MPI's helpers",
    libraries = { "^libopen%-pal", "^libopen%-rte", "^libprrte", "^libpmix", "^mca_", "^libuc[mpst]%.", "^libfabric", "^libhwloc", "^orte", "^prte", "^hydra_", "^mpiexec" },
  },
  {
    name = "libgomp",
    libraries = { "^libgomp" },
    functions = { "^GOMP_", "^gomp_", "^omp_%l+_.*lock" },
    waits = {
      { kind = "lock", what = "an OpenMP critical section", functions = { "^GOMP_critical", "^GOMP_atomic" } },
      { kind = "lock", what = "an OpenMP lock", functions = { "^g?omp_%l+_.*lock", "^gomp_mutex_lock" } },
      { kind = "lock", what = "an OpenMP ordered section", functions = { "^GOMP_ordered", "^GOMP_doacross" } },
      { kind = "work", functions = { "^GOMP_loop_.*_next$", "^GOMP_loop_.*_start$", "^GOMP_task$", "^omp_get_" } },
    },
    otherwise = OPENMP_BARRIER,
    regions = true,
  },
  {
    name = "libomp", -- LLVM's and Intel's, which also take libgomp's calls
    libraries = { "^libi?omp5?[.-]" },
    functions = { "^__kmpc?_" },
    waits = {
      { kind = "lock", what = "an OpenMP critical section", functions = { "^__kmpc_.*critical", "^__kmpc_atomic" } },
      { kind = "lock", what = "an OpenMP lock", functions = { "^__kmpc_%l+_.*lock" } },
      { kind = "lock", what = "an OpenMP ordered section", functions = { "^__kmpc_.*ordered", "^__kmpc_doacross" } },
      { kind = "work", functions = { "^__kmpc_dispatch_next", "^__kmpc_for_static", "^__kmpc_omp_task_alloc" } },
    },
    otherwise = OPENMP_BARRIER,
    regions = true,
  },
  {
    name = "TBB",
    libraries = { "^libtbb%." },
    functions = { "^tbb::" },
    waits = {
      { kind = "lock", what = "a TBB mutex", functions = { "^tbb::.*mutex::", "^tbb::.*scoped_lock" } },
      { kind = "work", functions = { "^tbb::.*::spawn", "^tbb::.*allocate" } },
    },
    otherwise = { kind = "barrier", what = "TBB's scheduler" },
    regions = true,
  },
  {
    name = "OpenBLAS", -- it works too, so only its places of waiting are named
    waits = {
      { kind = "barrier", what = "OpenBLAS", functions = { "^sched_yield$", "^__sched_yield$" }, callers = { "^libopenblas", "^exec_blas", "^blas_thread_server$", "^inner_thread$" } },
    },
  },
  {
    name = "Python",
    functions = { "^take_gil", "^drop_gil", "^PyCOND_", "^_?PyMUTEX_" },
    waits = {
      gil { functions = { "^take_gil", "^drop_gil" } },
      gil { functions = { "pthread_cond_", "pthread_mutex_" }, -- where those two have no names
        callers = { "^_PyEval_EvalFrame", "^_?PyEval_%a+Thread$", "^_PyEval_%a+Lock$", "^PyGILState_", "^_Py_HandlePending$", "^_PyThreadState_Attach$" } },
    },
  },
  {
    name = "the JVM",
    libraries = { "^libjvm%.", "^libjli%." },
    waits = {
      { kind = "lock", what = "a Java monitor", -- as JDK 17 and JDK 25 spell them
        functions = { "^ObjectMonitor::[Ee]nter", "^ObjectMonitor::[Rr]eenter", "^ObjectMonitor::[Tt]ry_?[Ss]pin", "^ObjectMonitor::spin_enter", "Synchronizer::fast_lock_spin_enter" },
        advice = "Make the `synchronized` code shorter, or use the classes of java.util.concurrent. `jstack` names the monitor and the method." },
      -- Its own mutexes are mostly held through a pause, such as the garbage collector's.
      { kind = "barrier", what = "a pause of the JVM", functions = { "^SafepointSynchronize::block$", "^VMThread::execute$", "^Mutex::lock" } },
    },
  },
  {
    name = "Rust's standard library",
    sources = { "^/rustc/" },
    waits = {
      { kind = "lock", what = "a mutex", functions = { "Mutex.*lock_contended" } },
      { kind = "lock", what = "a read-write lock", functions = { "RwLock.*_contended" } },
    },
  },
  {
    name = "pthreads and the system's libraries",
    libraries = { "^libc[.-]", "^libpthread", "^libm[.-]", "^libmvec", "^libdl[.-]", "^librt[.-]", "^ld%-", "^libgcc_s", "^libstdc%+%+", "^libc%+%+", "^libatomic", "^libgfortran", "^%[vdso%]$" },
    functions = { "^_*pthread_", "^_*lll_lock", "^std::", "^__gnu_cxx::", "^__gthread_", "^_start$", "^__libc_" },
    waits = {
      { kind = "lock", what = "a spin lock", functions = { "^_*pthread_spin_" } },
      { kind = "lock", what = "a mutex", functions = { "^_*pthread_mutex_%a*lock", "^_*lll_lock_w", "^_*lll_mutex_" } },
      { kind = "lock", what = "a read-write lock", functions = { "^_*pthread_rwlock_%a*lock" } },
      { kind = "lock", what = "a file lock", functions = { "^_*flock$", "^_*lockf" } },
      { kind = "barrier", what = "a barrier", functions = { "^_*pthread_barrier_wait" } },
      { kind = "join", what = "a join", functions = { "^_*pthread_%a*join", "^std::thread::join" } },
    },
  },
}
