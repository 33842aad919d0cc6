-- How many MPI ranks should the stencil solver use? Needs Open MPI.
local bench = require "benchlua"

local source = arg[0]:gsub("[^/]*$", "stencil.c", 1)
local solver = "results/stencil"
local size, steps = os.getenv "STENCIL_SIZE" or 600, os.getenv "STENCIL_STEPS" or 3000

bench.experiment {
  name = "mpi",
  setup = { "sh", "-c", 'mkdir -p results && mpicc -O2 -o "$0" "$1"', solver, source },
  cleanup = { "rm", "-f", solver },

  -- With two ranks or fewer mpirun would bind each to a core, and not with more.
  command = {
    "mpirun",
    "--bind-to",
    "none",
    "--oversubscribe",
    "-n",
    "{ranks}",
    solver,
    size,
    steps,
  },
  env = { OMPI_ALLOW_RUN_AS_ROOT = 1, OMPI_ALLOW_RUN_AS_ROOT_CONFIRM = 1 },
  sweep = { ranks = bench.powers(1, math.min(2 * #bench.cpus(), 128)) },
  scale = "ranks",

  -- The solver's own time. `minimize = "solve"` would judge by it, without mpirun's start-up.
  metrics = { solve = "solved in (%S+) s", heat = "heat (%S+)" },
  budget = "40s",
}
