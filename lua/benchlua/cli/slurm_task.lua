-- `benchlua slurm-task DIR`: what each task of a job array runs. Not for users.

local fault = require "benchlua.base.fault"
local resume = require "benchlua.cli.resume"
local task = require "benchlua.run.slurm.task"

local slurm_task = { summary = "Run one round of an experiment.", define = resume.define_shared }

---@param options table
---@return integer status
function slurm_task.run(options)
  local round = fault.check(
    math.tointeger(os.getenv "SLURM_ARRAY_TASK_ID"),
    "this command is only for the tasks of a Slurm job array"
  )
  local function instead_of_resume(plan, experiment, root)
    return task.run(plan, experiment, root, round) or 0
  end
  return resume.enter(options, { instead_of_resume = instead_of_resume })
end

return slurm_task
