-- bench.statcmd: a program as a collector.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local spawn = require "benchlua.command.spawn"
local tables = require "benchlua.base.tables"
local template = require "benchlua.command.template"
local values = require "benchlua.base.values"

local statcmd = {}

---A program such as `date` gets this long to do its work before it is signalled.
local HEAD_START = 0.02

local Statcmd = {}
Statcmd.__index = Statcmd

function Statcmd:getinfo() return self.interval, self.runonce end

function Statcmd:start()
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
