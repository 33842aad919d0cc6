-- bench.statcmd: a program as a collector.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local patience = require "benchlua.base.patience"
local procfs = require "benchlua.host.proc.procfs"
local spawn = require "benchlua.host.command.spawn"
local tables = require "benchlua.base.tables"
local task = require "benchlua.host.proc.task"
local template = require "benchlua.model.template"
local values = require "benchlua.base.values"

local statcmd = {}

---A program such as `date` gets this long to do its work before it is signalled.
local HEAD_START = 0.02

---A tool has attached once it has been asleep at this many looks in a row, so many seconds apart.
local QUIET_LOOKS, LOOK_GAP = 3, 0.002

---A tool gets `grace` to attach, and at least so many seconds.
local LEAST_WAIT = 0.5

local function is_asleep(root)
  for _, pid in ipairs(core.pids(root)) do
    for _, tid in ipairs(procfs.tids(pid)) do
      local stat = task.stat(files.read(("/proc/%d/task/%d/stat"):format(pid, tid)) or "")
      if not stat or stat.state == "R" or stat.state == "D" then return false end
    end
  end
  return true
end

local Statcmd = {}
Statcmd.__index = Statcmd

function Statcmd:getinfo() return self.interval, self.runonce end

---Holds the workload back until the tool has attached. A tool runs or waits for the kernel while it
---loads and attaches, and first sleeps when it is ready to measure.
function Statcmd:await_attached()
  local limit, quiet = math.max(self.run.grace, LEAST_WAIT), 0
  patience.ask(limit)
  while quiet < QUIET_LOOKS and not self.child:wait(LOOK_GAP) do
    quiet = is_asleep(self.child.pid) and quiet + 1 or 0
    if core.now() > self.started + limit then
      self.notes = { "it was still busy after `grace`, so it may have missed the workload's start" }
      return
    end
  end
end

function Statcmd:start()
  local is_first = not self.child
  if self.child then self.child:stop() end -- what the dead one left behind
  local params = tables.merge(self.run.params, { pid = self.run.pid })
  local stem = self.outdir .. "/" .. self.run.name
  self.started = core.now()
  self.child = spawn.start {
    command = template.command(self.command, params),
    stdout = stem .. ".out",
    stderr = stem .. ".err",
    grace = self.run.grace,
  }
  if is_first then self:await_attached() end
end

function Statcmd:poll()
  local outcome = self.child:wait(0)
  if outcome and outcome.error then
    self.notes = { ("it ended by itself (%s); see %s.err"):format(outcome.error, self.run.name) }
  end
  return outcome == nil
end

function Statcmd:stop()
  if not self.child then return end
  self.child:wait(self.started + HEAD_START - core.now())
  self:poll()
  self.child:stop()
end

---@param program string
---@param args (string|number)[]? `{pid}` and `{axis}` are filled in
---@param interval (number|string)? 1
---@param runonce boolean? true
---@return benchlua.Collector
function statcmd.new(program, args, interval, runonce)
  args = fault.within("args", values.list_of(values.word), args or {})
  return setmetatable({
    name = values.text(program):match "([^/]*)$",
    command = tables.append({ program }, args),
    interval = fault.within("interval", values.interval, interval or 1),
    runonce = runonce == nil
      or runonce ~= 0 and fault.within("runonce", values.boolean, runonce == 1 or runonce),
  }, Statcmd)
end

return statcmd
