-- The names of axes that count workers, and so are scaled along without being named as `scale`.

local counts = {}

---The first that an experiment has is its scale axis.
-- stylua: ignore
counts.NAMES = {
  "threads", "ranks", "np", "j", "jobs", "workers", "procs", "processes", "nthreads", "nprocs",
}

---What those that are no plain plural count.
---@type table<string, string>
counts.NOUNS =
  { np = "ranks", j = "jobs", nthreads = "threads", procs = "processes", nprocs = "processes" }

return counts
