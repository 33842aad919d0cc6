-- One task of the job array: runs the script again, and of its experiment only one round.

local core = require "benchlua.core"
local folder = require "benchlua.store.folder"
local journal = require "benchlua.store.journal"
local machine = require "benchlua.host.proc.machine"
local nodes = require "benchlua.run.slurm.nodes"
local reader = require "benchlua.store.reader"
local schedule = require "benchlua.strategy"
local sweep = require "benchlua.run.sweep"

local task = {}

---A task that was requeued or submitted again goes on in the same files, after the runs they hold.
---@param plan benchlua.Plan
---@param experiment benchlua.Experiment
---@param root string
---@param round integer
function task.run(plan, experiment, root, round)
  local dir = ("%s/tasks/%d"):format(root, round)
  core.mkdir(dir)
  local _ <close> = folder.lock(dir)
  folder.write_json(dir, "machine.json", machine.describe(nodes.own_name()))
  local stored = {}
  local torn_at = reader.each_run(dir .. "/runs.jsonl", function(run) stored[#stored + 1] = run end)
  local log <close> = journal.open(root, dir, plan, stored, torn_at)
  sweep.run {
    plan = plan,
    schedule = schedule.of_round(experiment, stored, round),
    journal = log,
    warmup_points = schedule.warmup_points(experiment),
  }
end

return task
