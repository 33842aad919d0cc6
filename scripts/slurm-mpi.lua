-- The stencil solver over the nodes of a Slurm allocation, with collectors on each node.
-- From a folder that the nodes share:
--   sbatch --nodes=2 --exclusive --wrap 'benchlua slurm-mpi.lua'
-- or with a job for each round:
--   benchlua slurm-mpi.lua --slurm
local bench = require "benchlua"

local source = arg[0]:gsub("[^/]*$", "stencil.c", 1)
local solver = "results/stencil-" .. (os.getenv "SLURM_JOB_ID" or "job")
local size, steps = os.getenv "STENCIL_SIZE" or 600, os.getenv "STENCIL_STEPS" or 3000

bench.experiment {
  name = "slurm-mpi",
  setup = { "sh", "-c", 'mkdir -p results && mpicc -O2 -o "$0" "$1"', solver, source },
  cleanup = { "rm", "-f", solver },
  command = function(params)
    local nodes = "--nodes=" .. math.min(params.ranks, 2)
    return {
      "srun",
      "--overlap",
      "--overcommit",
      "--mpi=pmix",
      nodes,
      "--ntasks={ranks}",
      solver,
      size,
      steps,
    }
  end,
  sweep = { ranks = { 1, 2, 4 } },
  scale = "ranks",
  runs = 6,
  metrics = { solve = "solved in (%S+) s", heat = "heat (%S+)" },
  collectors = { bench.on_each_node "system", bench.on_each_node "threads" },
  slurm = { nodes = 2, time = "10m" },
}
