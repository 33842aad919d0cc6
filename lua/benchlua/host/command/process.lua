-- A supervised command: the one way in which benchlua starts anything.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local format = require "benchlua.base.format"
local interrupts = require "benchlua.base.interrupts"
local owned = require "benchlua.base.owned"
local patience = require "benchlua.base.patience"
local shell = require "benchlua.base.shell"
local tables = require "benchlua.base.tables"

local process = {}

---@class benchlua.Launch : benchlua.Conditions
---@field command string|string[]
---@field shell string[]? in place of /bin/sh
---@field env table<string, string>?
---@field cwd string?

---@class benchlua.Outcome
---@field status benchlua.Status
---@field error string? in words, unless it is ok
---@field exit_code integer?
---@field signal integer?
---@field wall number?
---@field user number?
---@field sys number?
---@field max_rss integer?

---@class benchlua.Process
---@field pid integer?
---@field report benchlua.Report the latest
---@field package launch benchlua.Launch
---@field package supervisor benchlua.Supervisor?
---@field package borrowed boolean
---@field package lost boolean?
local Process = {}
Process.__index = Process

---Takes in the next report. False if none came before the deadline or an interrupt.
---@param deadline number?
---@return boolean
function Process:advance(deadline)
  if self.report.done then return false end
  local report = self.supervisor:next(deadline)
  if report == false then return false end
  self.lost = not report
  self.report = report or tables.merge(self.report, { done = true })
  self.pid = self.report.pid
  if self.report.done then
    owned.remove(self)
    if not self.borrowed then self.supervisor:close() end
  end
  return true
end

---Whether the main process has ended, as far as was reported.
---@return boolean
function Process:ended() return self.report.done or self.report.wall ~= nil end

---Whether its supervisor can take another command.
---@return boolean
function Process:left_clean() return not self.lost and (self.report.survivors or 0) == 0 end

---Begins the stopping sequence, and returns at once.
function Process:request_stop()
  if not self.report.done then self.supervisor:stop() end
end

---Waits until nothing of the tree is left.
function Process:drain()
  while not self.report.done do
    if interrupts.hurried() then self.supervisor:kill() end
    self:advance()
  end
end

---Waits for the main process to end.
---@param seconds number? at most
---@return benchlua.Outcome? # nil if it still runs
function Process:wait(seconds)
  local deadline = seconds and core.now() + seconds
  while not self:ended() do
    if not self:advance(deadline) and deadline and core.now() >= deadline then return nil end
  end
  return self:outcome()
end

---@return boolean
function Process:alive() return self:wait(0) == nil end

---Sends SIGINT, SIGTERM and SIGKILL in turn, until the whole tree is gone. It is safe to call
---twice.
---@return benchlua.Outcome
function Process:stop()
  if not self.report.done then
    patience.ask(2 * self.launch.grace)
    self:request_stop()
    interrupts.deferred(self.drain, self)
  end
  return self:outcome()
end
Process.__close = Process.stop

local function start_failure(launch, report)
  local program = type(launch.command) == "table" and launch.command[1]
    or (launch.shell or { "/bin/sh" })[1]
  local attempts = {
    exec = "run " .. program,
    cwd = "enter " .. tostring(launch.cwd),
    cpus = "set its CPUs",
    user = "switch user",
  }
  local cause = report.error
  -- One folder of the PATH that is closed to the user makes every missing program "denied".
  if report.step == "exec" and report.errno == core.EACCES and not program:find "/" then
    cause = "It is not on the PATH, or permission to run it was denied"
  end
  return ("cannot %s: %s"):format(attempts[report.step] or "start a process", cause)
end

---@package
---@return benchlua.Status, string?
function Process:verdict()
  local report = self.report
  if report.error then return "not-started", start_failure(self.launch, report) end
  if report.timed_out then
    return "timeout", "timed out after " .. format.time(self.launch.timeout)
  end
  if report.signal then
    local name = report.signal_name
    return "signaled", "killed by " .. (name and "SIG" .. name or "signal " .. report.signal)
  end
  if not report.exit_code then return "signaled", "its supervisor was killed" end
  if report.exit_code ~= 0 then return "failed", "exit status " .. report.exit_code end
  return "ok"
end

local MEASURES = { "exit_code", "signal", "wall", "user", "sys", "max_rss" }

---@return benchlua.Outcome
function Process:outcome()
  local outcome = {}
  outcome.status, outcome.error = self:verdict()
  for _, key in ipairs(MEASURES) do
    outcome[key] = self.report[key]
  end
  return outcome
end

local function argv_of(launch)
  local command = launch.command
  if type(command) == "table" then return command end
  if launch.shell then return tables.chain(launch.shell, { "-c", command }) end
  return { "/bin/sh", "-c", shell.is_one_program(command) and "exec " .. command or command }
end

local function variables_of(launch)
  local user = launch.user
  local identity = user and { HOME = user.home, USER = user.name, LOGNAME = user.name } or {}
  local variables = {}
  for name, value in pairs(tables.merge(identity, launch.env or {})) do
    variables[#variables + 1] = name .. "=" .. value
  end
  return variables
end

---@param launch benchlua.Launch it is kept, and filled in
---@param supervisor benchlua.Supervisor? an idle one to use, and leave open
---@return benchlua.Process
function process.start(launch, supervisor)
  local order = launch --[[@as benchlua.Order]]
  order.argv, order.variables, order.grace =
    argv_of(launch), variables_of(launch), launch.grace or 2
  -- A borrowed supervisor would not follow a script that changes its folder.
  order.folder = files.absolute(launch.cwd or ".")
  local self = { launch = launch, report = { done = false }, borrowed = supervisor ~= nil }
  self.supervisor = supervisor or fault.check(core.supervisor())
  fault.check(self.supervisor:start(order))
  owned.add(setmetatable(self, Process))
  while launch.announce and not self:advance() do
  end
  return self
end

---Runs a program to its end, and keeps its output in memory.
---@param launch table a benchlua.Launch, with no streams
---@return benchlua.Outcome
---@return string output
---@return string errors its standard error
function process.capture(launch)
  local out <close> = fault.check(core.memory_file())
  local err <close> = fault.check(core.memory_file())
  local child <close> = process.start(tables.merge(launch, { stdout = out, stderr = err }))
  return fault.check(child:wait()), core.reread(out) or "", core.reread(err) or ""
end

return process
