-- Whole experiments with the real schedule, and a formula in place of the workload.

local folder = require "tests.support.folder"
local schedule = require "benchlua.plan.schedule"
local tables = require "benchlua.base.tables"

local simulate = {}

function simulate.threads(...) return { name = "threads", values = { ... } } end

function simulate.search(min, max)
  return { name = "threads", values = {}, search = { min = min, max = max } }
end

-- Takes folder.results's options and `seed`. The rounds are fixed only if `plan.runs` says so.
function simulate.experiment(options)
  local experiment = folder.results(tables.merge(options, { rounds = 0 })).experiment
  experiment.plan.runs = options.plan and options.plan.runs
  experiment.seed = options.seed or 1
  return experiment
end

function simulate.results(options)
  local experiment, runs, elapsed = simulate.experiment(options), {}, 0
  local rounds = schedule.new(experiment)
  for points, round in rounds.next_round, rounds do
    for _, params in ipairs(points) do
      local blank = { status = "ok", metrics = {}, collectors = {}, warnings = {} }
      local run = tables.merge(blank, options.measure(params, round))
      elapsed = elapsed + (run.wall or 0)
      run.run, run.round, run.params, run.elapsed = #runs + 1, round, params, elapsed
      runs[#runs + 1] = run
      rounds:record(run)
    end
  end
  return { experiment = experiment, runs = runs, state = rounds:state(), notes = {} }
end

return simulate
