-- Provides what a trial needs before its own run: its build, and a reference output to compare
-- with.

local builds = require "benchlua.run.builds"
local check = require "benchlua.run.check"
local core = require "benchlua.core"
local interrupts = require "benchlua.base.interrupts"
local privacy = require "benchlua.run.privacy"
local reference = require "benchlua.model.reference"
local runner = require "benchlua.run.runner"
local same_output = require "benchlua.run.check.same_output"

local prerequisites = {}

---@class benchlua.Makers
---@field own fun(): benchlua.Run the trial's run
---@field reference fun(params: benchlua.Params): benchlua.Run an untimed one

---@return benchlua.CheckResult? # nil if the reference has run as it should
local function run_reference(plan, params, make, is_repeat)
  local run = make.reference(params)
  if run.unchecked then
    return { [run.status == "ok" and "waived" or "unknown"] = run.unchecked }
  end
  -- With no time left to repeat the reference, a point that differs stays ruled out.
  if run.status == "ok" or is_repeat and run.status == "cut-off" then return nil end
  local cause = "there is nothing to compare with, as %s gave no result: %s"
  return { unknown = cause:format(reference.name(plan, params), run.error) }
end

---A point is ruled out only after its reference has given the same output twice.
---@return benchlua.Run
---@return boolean? # whether the reference had to run
local function compared_run(plan, params, make)
  local known, is_reference = same_output.reference(plan, params)
  if is_reference then return make.own() end
  local obstacle = not known.path and run_reference(plan, known.params, make)
  local run = obstacle and obstacle.unknown and runner.not_started(params) or make.own()
  local is_in_doubt = run.ruled_out and not same_output.reference(plan, params).is_repeated
  obstacle = is_in_doubt and run_reference(plan, known.params, make, true) or obstacle
  if obstacle and (obstacle.unknown or is_in_doubt) then check.record(run, obstacle) end
  if obstacle and interrupts.signal() then runner.mark_interrupted(run) end
  return run, is_in_doubt or not known.path
end

---@param plan benchlua.Plan
---@param trial benchlua.Attempt
---@param make benchlua.Makers
---@return benchlua.Run
function prerequisites.run(plan, trial, make)
  local began, own_seconds = core.now(), 0
  local function own()
    local start, run = core.now(), make.own()
    own_seconds = core.now() - start
    return run
  end
  local failure, has_built = builds.provide(plan, trial.params)
  local run, has_compared
  if failure or has_built and interrupts.signal() then
    run = runner.not_started(trial.params)
    run.error, run.ruled_out = failure, "build"
    if not failure then runner.mark_interrupted(run) end
  elseif plan.same_output and not trial.purpose then
    run, has_compared = compared_run(plan, trial.params, { own = own, reference = make.reference })
  else
    run = own()
  end
  if failure or run.unchecked then privacy.notice(plan, { run.error, run.unchecked }) end
  if has_built or has_compared then
    run.set_up = math.floor((core.now() - began - own_seconds) * 1000) / 1000
  end
  return run
end

return prerequisites
