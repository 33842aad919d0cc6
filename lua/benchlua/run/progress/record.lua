-- Fills in a run that had `progress`: its status, its metrics, and what the user should know.

local files = require "benchlua.base.files"
local patience = require "benchlua.run.progress.patience"
local progress = require "benchlua.model.progress"
local projection = require "benchlua.run.progress.projection"
local steady = require "benchlua.run.progress.steady"
local tables = require "benchlua.base.tables"

local record = {}

local WARNINGS = {
  unsteady = "progress: the rate never settled, so the run is unsteady and has no projection. If "
    .. "it settles later or has a long period, set `skip` and `measure` (--skip, --measure)",
  few = "progress: the program ended early, with too few counts for a rate. It may print them too "
    .. "rarely, or hold them back until it ends",
  early = "progress: the program ended early, by itself, so its rate is less sure and its time is "
    .. "not explained. Give it the input of the whole job",
  whole = "progress: the whole job ended before benchlua would have stopped it, so its time is "
    .. "measured. To see where that time goes, leave out `progress`",
  resumed = "progress: the count did not begin at 0, as if the program went on from the restart "
    .. "file of an earlier run. Remove that in `prepare`, so that all runs do the same work",
  beyond = "progress: the count went past `total`, which should be the units of the whole job",
}

local function write_marks(marks, dir)
  local lines = tables.map(
    marks.times,
    function(time, index) return ("%.4f,%.15g\n"):format(time, marks.works[index]) end
  )
  files.replace(dir .. "/progress.csv", "t,work\n" .. table.concat(lines))
end

---A run that benchlua has stopped is ok, whatever exit status the stop gave the program.
local function settle_status(run, follower)
  local seen, wanted = follower.counter, follower.plan.progress
  local top = seen.works[#seen.works]
  if follower.is_stopped or follower.found and run.status == "timeout" then
    run.status, run.error = follower.failure and "failed" or "ok", follower.failure
    run.exit_code, run.signal, run.progress.stopped = nil, nil, true
  elseif run.status == "ok" and not top then
    run.status, run.error = "failed", patience.no_count(seen, wanted, "by the end of the program")
    run.progress.unmatched = not follower.is_proven or nil
  elseif run.status == "timeout" and top then
    run.error = run.error .. ", before its rate was measured: see `measure` (--measure)"
  elseif run.status ~= "ok" then
    run.error = top and ("%s, at a count of %.15g"):format(run.error, top)
      or run.status == "timeout" and run.error .. "; " .. patience.no_count(seen, wanted)
      or run.error .. ", before its first count"
  end
end

---Whether the count came within one step of `total`, and whether it went over a step beyond.
local function reach(marks, total)
  local top = marks.works[#marks.works]
  local step = top - (marks.works[#marks.works - 1] or top)
  return total and top + step >= total, total and top - step > total
end

local function add_rate(run, marks, found, total)
  local made, kept = projection.of(marks, found, total), run.progress
  run.metrics[progress.RATE], run.metrics[progress.STARTUP] = found.rate, made.startup
  run.metrics[progress.PROJECTED], kept.projected_ci = made.seconds, made.interval
  kept.from, kept.to, kept.period = found.from, found.to, found.period
  kept.unsteady = not found.is_steady or nil
  return made.origin ~= 0
end

---@param run benchlua.Run as the command has filled it in
---@param follower benchlua.Follower
function record.fill(run, follower)
  local marks, total = follower.counter, follower.plan.progress.total
  run.progress = { unmatched = follower.is_unmatched or nil }
  if marks.times[1] then write_marks(marks, follower.trial.dir) end
  -- After a timeout, the window may include the program's reaction to being stopped.
  run.window = run.status ~= "timeout" and follower.window or nil
  if run.status == "timeout" and not (marks.times[1] or follower.is_proven) then
    run.progress.uncounted = patience.no_count(marks, follower.plan.progress)
  end
  settle_status(run, follower)
  if run.status ~= "ok" then return end
  local found = follower.found or steady.conclude(marks, follower.rules)
  local is_resumed = found and add_rate(run, marks, found, total)
  local is_near, is_beyond = reach(marks, total)
  local is_whole = is_near and not (is_beyond or is_resumed or run.progress.stopped)
  if is_whole then
    run.metrics[progress.PROJECTED], run.progress.projected_ci = run.wall, nil
  end
  local function warn(is_due, kind)
    run.warnings[#run.warnings + 1] = is_due and WARNINGS[kind] or nil
  end
  warn(
    not (run.progress.stopped or run.window),
    not found and "few" or is_whole and "whole" or "early"
  )
  warn(run.progress.unsteady and not is_whole, "unsteady")
  warn(is_resumed, "resumed")
  warn(is_beyond, "beyond")
end

return record
