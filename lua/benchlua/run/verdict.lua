-- What the end of a workload means for its run: the status, and warnings.

local interrupts = require "benchlua.base.interrupts"
local text = require "benchlua.base.text"

local verdict = {}

local TOO_SHORT_FOR_A_SHELL = 0.01
local SIGTERM = 15

---A signal to everyone (a shutdown, scancel) may reach the workload a moment before benchlua.
local SIGNAL_LAG = 0.2

local WARNINGS = {
  leftovers = "the command left processes running, which were stopped; their time is not in `wall`",
  shell = "the command takes under 10 ms, and the shell's start-up is part of that: "
    .. "give it as a list (or -N) to run it without one",
}

---Marks a run as one to be measured again.
---@param run benchlua.Run
function verdict.interrupted(run)
  run.status, run.error = "interrupted", "interrupted"
end

local function settle_status(run, report, accept)
  if run.status == "failed" and accept and (accept == "any" or accept[run.exit_code]) then
    run.status, run.error = "ok", nil
  end
  if report.stopped or run.signal == SIGTERM then interrupts.pause(SIGNAL_LAG) end
  if interrupts.signal() and (report.stopped or run.status ~= "ok") then
    verdict.interrupted(run)
  elseif report.stopped and run.status == "ok" then
    run.status, run.error = "signaled", "stopped from outside"
  end
end

---@param run benchlua.Run
---@param workload benchlua.Process that is done
---@param through_shell boolean
---@param accept ("any"|table<integer, true>)? exit codes that count as ok
function verdict.record(run, workload, through_shell, accept)
  local report = workload.report
  for key, value in pairs(workload:outcome()) do
    run[key] = value
  end
  settle_status(run, report, accept)
  if (report.leftovers or 0) > 0 and not report.stopped and not report.timed_out then
    table.insert(run.warnings, WARNINGS.leftovers)
  end
  if (report.survivors or 0) > 0 then
    local survivors = text.count(report.survivors, "process", "processes")
    table.insert(run.warnings, survivors .. " did not end even by SIGKILL")
  end
  if through_shell and run.status == "ok" and run.wall < TOO_SHORT_FOR_A_SHELL then
    table.insert(run.warnings, WARNINGS.shell)
  end
end

return verdict
