-- The workload that is a long job: it is stopped once its rate is measured.

local fault = require "benchlua.base.fault"
local followers = require "benchlua.run.progress.follower"
local format = require "benchlua.base.format"
local interrupts = require "benchlua.base.interrupts"
local later = require "benchlua.run.progress.later"
local objective = require "benchlua.model.objective"
local output = require "benchlua.run.output"
local progress = require "benchlua.model.progress"
local record = require "benchlua.run.progress.record"
local wrap = require "benchlua.run.workload.wrap"

local long_job = { fields = { progress = progress.field } }

---This key is put in the ledger once the pattern has matched in some run.
local PROVEN = "progress"

---Runs with these purposes get no later window, because the explanation does not use them.
local NO_WINDOW = { ["warm-up"] = true, recheck = true, reference = true, plain = true }

---@param plan benchlua.Plan
function long_job.check(plan)
  if not plan.progress then return end
  local goal = plan.objective
  if plan.server then fault.about("progress", "it cannot be combined with a `server`") end
  if plan.output == "inherit" and not plan.progress.file then
    fault.about("output", "with inherit no output is kept, so `progress` would find nothing")
  end
  if objective.FIELDS[goal.name] == "seconds" then
    local cause = "`progress` stops each run, so its %s says nothing: judge by %s or %s"
    fault.about(goal.direction, cause, goal.name, progress.RATE, progress.PROJECTED)
  end
end

---@param plan benchlua.Plan
---@return table
function long_job.stored(plan) return { progress = plan.progress } end

---@param plan benchlua.Plan
---@return string? label
---@return string? text
function long_job.describe(plan)
  local wanted = plan.progress
  if not wanted then return nil end
  return "progress",
    ("stopped once %s in %s has given a rate%s"):format(
      fault.show(wanted.pattern),
      wanted.file or "the output",
      wanted.measure and " over " .. format.span(wanted.measure) or ""
    )
end

---@param plan benchlua.Plan
---@param inner benchlua.Workload
---@return benchlua.Workload
function long_job.new(plan, inner)
  if not plan.progress then return inner end
  local workload, ledger = wrap(inner), assert(plan.ledger)
  local follower, launch, streams

  function workload.prepare(_, given, params, context)
    launch, streams = given, context.streams
    follower = followers.new(plan, inner, context)
    follower.scopes = inner:prepare(launch, params, context)
    launch.announce = true
    follower.is_proven = ledger:update(function() return ledger.entries[PROVEN] ~= nil end)
    return follower.scopes
  end

  function workload.start()
    inner:start()
    follower:begin(inner:usage().started or 0, launch.timeout)
  end

  function workload.wait(_, deadline)
    if not follower:follow(deadline, follower.judge) then return false end
    if follower.found and not NO_WINDOW[follower.trial.purpose] then
      follower.window = later.observe(follower, function() streams:show() end)
    end
    follower.is_stopped = not (inner:wait(0) or interrupts.signal())
    if follower.is_stopped then inner:stop() end
    return inner:wait(0)
  end

  function workload.finish(_, run)
    inner:finish(run)
    streams:pump()
    if run.status == "interrupted" or not run.wall then return end
    -- It was stopped only because it printed too much for a terminal, so it runs again without one.
    if follower.is_stopped and not (follower.found or follower.failure) then
      run.is_discarded = true
      return output.give_up_terminal(plan)
    end
    if not follower.is_stopped then follower:look_last(run.wall) end
    record.fill(run, follower)
    if follower.counter.times[1] and not follower.is_proven then
      ledger:update(function() ledger:put(PROVEN, "matched") end)
    end
  end

  return workload
end

return long_job
