-- GCC's OpenMP.

local tables = require "benchlua.base.tables"

local function has_team(program) return program.team > 1 end

---A thread that spins on a crowded CPU keeps the one that it waits for from running.
local function policies(program) return { "passive", not program.is_crowded and "active" or nil } end

---Binding is not tried for several processes, as they would all take the same CPUs, unless a
---launcher has given each its own.
local function bindings(program)
  local ways = { "close", program.team < program.cpus and "spread" or nil }
  if program.variables.OMP_PROC_BIND then return tables.append({ "false" }, ways) end
  return (program.processes == 1 or program.is_pinned) and ways or {}
end

-- stylua: ignore
---@type benchlua.Runtime
return {
  name = "libgomp",
  libraries = { "^libgomp" },
  functions = { "^GOMP_", "^gomp_", "^omp_%l+_.*lock" },
  waits = {
    { kind = "lock", what = "an OpenMP critical section", functions = { "^GOMP_critical", "^GOMP_atomic" } },
    { kind = "lock", what = "an OpenMP lock", functions = { "^g?omp_%l+_.*lock", "^gomp_mutex_lock" } },
    { kind = "lock", what = "an OpenMP ordered section", functions = { "^GOMP_ordered", "^GOMP_doacross" } },
    { kind = "work", functions = { "^GOMP_loop_.*_next$", "^GOMP_loop_.*_start$", "^GOMP_task$", "^omp_get_" } },
  },
  chores = {
    { cause = "overhead", what = "handing out the iterations of an OpenMP loop",
      functions = { "^GOMP_loop_.*_next$", "^__kmpc_dispatch_next" },
      advice = "Hand out many iterations at once, as `schedule(dynamic, 1000)` or `schedule(static)` does." },
    { cause = "overhead", what = "making OpenMP tasks", functions = { "^GOMP_task$", "^__kmpc_omp_task$", "^__kmpc_omp_task_alloc" },
      advice = "Make fewer and larger tasks: below some size, do the work directly." },
  },
  otherwise = { kind = "barrier", what = "an OpenMP barrier", ends_a_loop = true,
    advice = "Spread the work evenly: try `schedule(dynamic)` on that loop." },
  renames = { ["(.)%._omp_fn%.%d+"] = "%1" },
  regions = true,
  knobs = {
    { name = "OMP_WAIT_POLICY", sets = { OMP_WAIT_POLICY = "%s" }, values = policies, needs = has_team,
      helps = { "overhead", "oversubscribed", "neighbor", "throttled", "work" } },
    -- It may help "work" too, since at a single count slow memory cannot be told from work.
    { name = "OMP_PROC_BIND", sets = { OMP_PROC_BIND = "%s" }, values = bindings, needs = has_team,
      helps = { "pinning", "work" },
      caveat = "Two jobs that bind their threads take the same CPUs, so run one at a time." },
  },
}
