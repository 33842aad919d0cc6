-- What the summary says of runs that `progress` has stopped.

local format = require "benchlua.base.format"
local progress = require "benchlua.model.progress"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local words = require "benchlua.report.words"

local long_job = {}

---A shorter set-up is not worth a sentence.
local NOTABLE_SETUP = 1

local function median(runs, of_run) return stats.median(tables.map(runs, of_run)) end

---@param results benchlua.Results
---@return string? # how the runs were measured
function long_job.note(results)
  local wanted = results.experiment.plan.progress
  local runs = tables.filter(results.runs, function(run)
    local own = run.status == "ok" and run.progress or {}
    return own.stopped and own.from and own.to and not own.unsteady
  end)
  if not (wanted and runs[1]) then return nil end
  local measured = median(runs, function(run) return run.progress.to - run.progress.from end)
  local is_periodic = tables.find(runs, function(run) return run.progress.period end)
  local setup = median(runs, function(run) return run.metrics[progress.STARTUP] end) or 0
  local sentence = ("Each run was stopped after about %s of steady %s%s."):format(
    format.span(measured),
    progress.noun(wanted),
    is_periodic and ", in whole periods where something recurs" or ""
  )
  if setup < NOTABLE_SETUP then return sentence end
  local where = wanted.total and "is in the totals" or "is not in the rate"
  return ("%s Set-up takes %s, and %s."):format(sentence, format.time(setup), where)
end

---@param result benchlua.Point that an answer recommends
---@param plan benchlua.StoredPlan
---@return string?
function long_job.projection(result, plan)
  if result.projected then return ("The whole job takes %s."):format(words.whole_job(result)) end
  local has_total = plan.progress and plan.progress.total
  if plan.progress and not (has_total or result.unsteady) then
    return "Set `total` (--total) to get the time of the whole job."
  end
  local lack = has_total and ", so it has no projection" or ""
  return result.unsteady and ("Its rate is unsteady%s."):format(lack) or nil
end

return long_job
