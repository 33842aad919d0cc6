-- `benchlua slurm-task DIR`: what each task of a job array runs. Not for users.

local fault = require "benchlua.base.fault"
local nodes = require "benchlua.run.slurm.nodes"
local resume = require "benchlua.cli.resume"
local sweep = require "benchlua.app.sweep"

local slurm_task = { summary = "Run one round of an experiment.", define = resume.define_shared }

---@param options table
---@return integer status
function slurm_task.run(options)
  local round = fault.check(
    math.tointeger(os.getenv "SLURM_ARRAY_TASK_ID"),
    "this command is only for the tasks of a Slurm job array"
  )
  local function action(plan, visit)
    sweep.one_round(plan, visit, round, nodes.own_name())
    return 0
  end
  return resume.enter(options, { action = action })
end

return slurm_task
