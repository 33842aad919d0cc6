-- How many MPI ranks, how many OpenMP threads in each, and where? Needs Open MPI or MPICH.
local bench = require "benchlua"

local source = arg[0]:gsub("[^/]*$", "stencil.c", 1)
local solver = "results/stencil-hybrid" -- it stays, so that the answer's command can be run
local size, steps = os.getenv "STENCIL_SIZE" or 600, os.getenv "STENCIL_STEPS" or 3000
local cpus = #bench.cpus()

bench.experiment {
  name = "hybrid",
  setup = { "sh", "-c", 'mkdir -p results && mpicc -O2 -fopenmp -o "$0" "$1"', solver, source },

  command = bench.mpirun { solver, size, steps },
  sweep = {
    ranks = bench.powers(1, math.min(cpus, 128)),
    threads = bench.powers(1, math.min(cpus, 8)),
    place = bench.placements { "compact", "spread", "smt" },
  },
  scale = { "ranks", "threads" },
  where = function(p) return p.ranks * p.threads <= cpus end,

  -- Judged by the solver's own time, without the launcher's start-up.
  metrics = { solve = "solved in (%S+) s", heat = "heat (%S+)" },
  minimize = "solve",
  min_efficiency = "60%",
  budget = 30 * cpus,
}
