-- A made-up hybrid program on 128 CPUs: ranks pay for messages, and threads for a serial part.

local axes = require "benchlua.plan.axes"
local folder = require "tests.support.folder"
local grid = require "benchlua.model.grid"
local tables = require "benchlua.base.tables"

local hybrid = {}

function hybrid.seconds(p)
  local compute = 3600 / p.ranks * (0.02 + 0.98 / p.threads)
  local crowding = p.place == "compact" and 1 + math.min(p.ranks * p.threads, 32) / 160 or 1
  return (p.size or 1) * (compute * crowding + 0.9 * (p.ranks - 1) + 20)
end

-- options: `axes` to add, `plan` with fields to override, `keep`, and `measure`.
function hybrid.results(options)
  options = options or {}
  local counts = {
    { name = "ranks", values = axes.powers(1, 128) },
    { name = "threads", values = axes.powers(1, 16) },
  }
  local plan = {
    scale = "ranks",
    counts = { "ranks", "threads" },
    command = "mpirun -np {ranks} ./solver -t {threads} mesh.in",
  }
  local results = folder.results {
    name = "solver",
    cpus = 128,
    axes = tables.append(counts, options.axes or {}),
    plan = tables.merge(plan, options.plan or {}),
    measure = options.measure
      or function(p, round) return { wall = hybrid.seconds(p) * (1 + (round - 5.5) / 1000) } end,
  }
  plan = results.experiment.plan
  grid.restrict(plan, options.keep or function(p) return p.ranks * p.threads <= 128 end)
  results.runs = tables.filter(results.runs, function(run) return grid.keeps(plan, run.params) end)
  return results
end

return hybrid
