-- `benchlua slurm-task DIR`: what each task of a job array runs. Not for users.

local fault = require "benchlua.base.fault"
local invocation = require "benchlua.base.invocation"
local resume = require "benchlua.cli.resume"

local slurm_task = { summary = "Run one round of an experiment.", define = resume.define }

---@param options table
---@return integer status
function slurm_task.run(options)
  invocation.task =
    fault.check(math.tointeger(os.getenv "SLURM_ARRAY_TASK_ID"), "this is no task of a job array")
  return resume.run(options)
end

return slurm_task
