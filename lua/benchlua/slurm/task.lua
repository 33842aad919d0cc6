-- One task of the job array: runs the script again, and of its experiment only one round.

local analysis = require "benchlua.analysis"
local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local folder = require "benchlua.results.folder"
local interrupts = require "benchlua.base.interrupts"
local invocation = require "benchlua.base.invocation"
local journal = require "benchlua.results.journal"
local machine = require "benchlua.run.machine"
local origin = require "benchlua.results.origin"
local planning = require "benchlua.plan"
local reader = require "benchlua.results.reader"
local schedule = require "benchlua.plan.schedule"
local sweep = require "benchlua.run.sweep"
local tables = require "benchlua.base.tables"

local task = {}

local function one_round(points, round)
  local left, given = #points, false
  return {
    next_round = function()
      if given then return nil end
      given = true
      return points, round
    end,
    record = function() left = left - 1 end,
    outlook = function() return left, true end,
  }
end

---A task that was requeued or submitted again goes on in the same files, after the runs they hold.
local function run_round(plan, experiment, root, round)
  origin.adopt_plan(experiment, planning.stored(plan))
  local dir = ("%s/tasks/%d"):format(root, round)
  core.mkdir(dir)
  local _ <close> = folder.lock(dir)
  folder.write_json(dir, "machine.json", machine.describe())
  local stored = {}
  local torn_at = reader.each_run(dir .. "/runs.jsonl", function(run) stored[#stored + 1] = run end)
  local log <close> = journal.open(root, dir, plan, stored, torn_at)
  local points = schedule.round(experiment, round)
  sweep.run {
    plan = plan,
    schedule = one_round(points, round),
    journal = log,
    warmup_points = points,
  }
end

---Earlier experiments of the script give their stored results. After its own, the task exits.
---@param plan benchlua.Plan
---@return benchlua.Returned
function task.run(plan)
  local resume = fault.check(invocation.resume)
  if invocation.experiments < resume.experiment.script.index then
    local results = reader.open(fault.check(origin.find(resume, invocation.experiments)))
    return tables.merge(analysis.summarize(results), { runs = results.runs, dir = results.dir })
  end
  run_round(plan, resume.experiment, resume.dir, invocation.task)
  local signal = interrupts.signal()
  return core.exit(signal and 128 + signal or 0) --[[@as any]]
end

return task
