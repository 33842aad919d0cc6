-- Checks the result of a run that went well, before `conclude` can remove it.

local core = require "benchlua.core"
local files = require "benchlua.base.files"
local hooks = require "benchlua.run.hooks"
local metrics = require "benchlua.run.metrics"
local same_output = require "benchlua.run.check.same_output"
local tables = require "benchlua.base.tables"

local check = {}

---What a check has found, if the run did not pass. Exactly one field is set.
---@class benchlua.CheckResult
---@field wrong string? how the result is wrong
---@field unknown string? why the check cannot tell; the experiment stops
---@field waived string? the same, where the experiment is to go on

local SHOWN = 5

local DROPPED = "the output outgrew the disk's free space, so its middle was dropped: print less, "
  .. "or name a larger disk with --out or TMPDIR"

---Only a true value passes, so that a function with no `return` does not pass every run.
local function by_function(plan, trial, about, run)
  local own = { params = hooks.params(plan, run.params), metrics = tables.merge(run.metrics) }
  local paths = { stdout = about.output[1], stderr = about.output[2] }
  local view = metrics.view(tables.merge(run, own), trial.dir, paths)
  local ok, result, reason = core.pcall(1, plan.check, view)
  if ok and result then return nil end
  local name, doubt = next(run.ambiguous or {})
  if doubt then
    return { unknown = ("metric '%s': %s; %s"):format(name, doubt.cause, doubt.advice) }
  end
  return { wrong = tostring(not ok and result or reason or "it returned " .. tostring(result)) }
end

local function by_command(plan, trial, about)
  local stdin <close> = io.open(about.output[1], "rb")
  local job =
    { params = trial.params, log = trial.dir .. "/check.log", dir = trial.dir, stdin = stdin }
  local outcome = hooks.command(plan, "check", job)
  if not outcome.error then return nil end
  local lines = files.tail(job.log, SHOWN)
  local said = outcome.error .. (lines[1] and ": " .. table.concat(lines, "\n  | ") or "")
  if hooks.could_not_run(outcome) then return { unknown = "its command cannot run: " .. said } end
  return { wrong = said }
end

---Warm-ups and extra runs are not checked, because no result rests on their output.
local function is_due(plan, trial)
  return (plan.check or plan.same_output) ~= nil and (trial.purpose or "reference") == "reference"
end

---Whether a check needs all of the run's output.
---@param plan benchlua.Plan
---@param trial benchlua.Trial
---@return boolean
function check.reads_output(plan, trial)
  return is_due(plan, trial) and not (plan.same_output and plan.same_output.file)
end

---A run that could not be checked is stored as interrupted, so that `resume` makes it again.
---@param run benchlua.Run
---@param verdict benchlua.CheckResult
function check.record(run, verdict)
  run.ruled_out, run.unchecked = verdict.wrong and "check", verdict.unknown or verdict.waived
  run.status = verdict.wrong and "failed" or verdict.unknown and "interrupted" or "ok"
  run.error = verdict.wrong and "check failed: " .. verdict.wrong
    or verdict.unknown and "not checked"
end

---Call it just before the workload starts.
---@param plan benchlua.Plan
---@param trial benchlua.Attempt
---@param about {cwd: string, output: string[]}
---@return fun(run: benchlua.Run, is_whole: boolean)? # checks the run, if it has ended well
function check.begin(plan, trial, about)
  if not is_due(plan, trial) then return nil end
  local by_action = type(plan.check) == "function" and by_function or by_command
  local judge = plan.same_output and same_output.begin(plan, trial, about)
    or function(run) return by_action(plan, trial, about, run) end
  return function(run, is_whole)
    local is_lacking = not is_whole and check.reads_output(plan, trial)
    check.record(run, is_lacking and { unknown = DROPPED } or judge(run) or {})
  end
end

return check
