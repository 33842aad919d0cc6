-- The workload that is a command on this machine: its processes are the supervisor's tree.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local interrupts = require "benchlua.base.interrupts"
local mpirun = require "benchlua.plan.placing.mpirun"
local process = require "benchlua.host.command.process"
local programs = require "benchlua.host.command.programs"
local text = require "benchlua.base.text"
local values = require "benchlua.base.values"

local Command = {}
Command.__index = Command

---A shell takes about a millisecond to start, which is over a tenth of a run this short.
local TOO_SHORT_FOR_A_SHELL = 0.01

---A command that keeps this many CPUs busy is not just a launcher for work that is done elsewhere.
local LAUNCHER_CPUS = 0.25

---At a shutdown every process gets a signal, and the workload may get it these seconds before
---benchlua.
local SIGNAL_LAG = 0.2

---These counts are stored only with collectors, because they are used only beside their samples.
local EVIDENCE = { "minor_faults", "major_faults", "waits", "preemptions" }

local WARNINGS = {
  leftovers = "the command left processes running, which were stopped; their time is not in `wall`",
  shell = "the command takes under 10 ms, and the shell's start-up is part of that: "
    .. "give it as a list (or -N) to run it without one",
  memory = "the kernel killed a process for memory during the run, perhaps one of the command's",
}

---Counts them for the whole machine, because a command may move to a cgroup of its own.
function Command:kills_for_memory()
  self.vmstat = self.vmstat or io.open "/proc/vmstat"
  local counters = self.vmstat and core.reread(self.vmstat) or ""
  local at = counters:find("\noom_kill ", 1, true)
  return at and tonumber(counters:match("%d+", at)) or 0
end

function Command:prepare(launch)
  if not self.supervisor then
    local supervisor, root = core.supervisor()
    self.supervisor, self.root = fault.check(supervisor, root), root
  end
  self.launch, self.earlier_kills = launch, self:kills_for_memory()
  return { { run = { pid = self.root, cpus = launch.cpus or core.cpus() } } }
end

function Command:start() self.process = process.start(self.launch, self.supervisor) end

function Command:wait(deadline)
  self.process:advance(deadline)
  self.was_interrupted = interrupts.signal() -- a command that got the signal too may exit with 0
  return self.process:ended()
end

function Command:stop()
  self.was_interrupted = interrupts.signal()
  self.process:stop()
end

function Command:usage()
  local report = self.process.report
  return { started = report.started, wall = report.wall, user = report.user, sys = report.sys }
end

---A shell exits with 128 + N if its child was killed by signal N.
function Command:look_for_memory_kill(run)
  if self:kills_for_memory() == self.earlier_kills then return end
  local killed = run.signal == core.SIGKILL or run.exit_code == 128 + core.SIGKILL
  if killed and not self.process.report.timed_out and not self.process.report.stopped then
    run.out_of_memory = true
    run.error = run.error .. ", a kill for memory"
  else
    table.insert(run.warnings, WARNINGS.memory)
  end
end

function Command:settle_status(run)
  local report, accept = self.process.report, self.accept
  if run.status == "failed" and accept and (accept == "any" or accept[run.exit_code]) then
    run.status, run.error = "ok", nil
  end
  if report.stopped or run.signal == core.SIGTERM then interrupts.pause(SIGNAL_LAG) end
  if self.was_interrupted or interrupts.signal() and (report.stopped or run.status ~= "ok") then
    run.status, run.error = "interrupted", "interrupted"
  elseif report.stopped and run.status == "ok" then
    run.status, run.error = "signaled", "stopped from outside"
  end
end

---A command such as `docker run` has its work done elsewhere, so its own usage says nothing.
function Command:look_for_launcher(run)
  local is_idle = run.status == "ok" and run.user + run.sys < LAUNCHER_CPUS * run.wall
  if not is_idle or run.wall < TOO_SHORT_FOR_A_SHELL then return end
  run.launcher = programs.delegate(programs.seen(run))
    or programs.delegate(programs.of(self.launch.command))
  run.remote = run.launcher and true
end

function Command:finish(run)
  self.process:drain()
  local report = self.process.report
  for key, value in pairs(self.process:outcome()) do
    run[key] = value
  end
  for _, key in ipairs(next(run.collectors) and EVIDENCE or {}) do
    run[key] = report[key]
  end
  self:look_for_memory_kill(run)
  if not self.process:left_clean() then self:close() end
  self:settle_status(run)
  self:look_for_launcher(run)
  if (report.leftovers or 0) > 0 and not report.stopped and not report.timed_out then
    table.insert(run.warnings, WARNINGS.leftovers)
  end
  if (report.survivors or 0) > 0 then
    local survivors = text.count(report.survivors, "process", "processes")
    table.insert(run.warnings, survivors .. " did not end even by SIGKILL")
  end
  local through_shell = type(self.launch.command) == "string"
  if through_shell and run.status == "ok" and run.wall < TOO_SHORT_FOR_A_SHELL then
    table.insert(run.warnings, WARNINGS.shell)
  end
end

function Command:close()
  if self.supervisor then self.supervisor:close() end
  if self.vmstat then self.vmstat:close() end
  self.supervisor, self.vmstat = nil, nil
end

---@type benchlua.WorkloadKind
return {
  fields = { command = values.or_function(mpirun.or_command) },
  new = function(plan) return setmetatable({ accept = plan.accept }, Command) end,
}
