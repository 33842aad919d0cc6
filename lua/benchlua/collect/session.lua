-- All the collectors of one run, from before its start to after its end.

local core = require "benchlua.core"
local lane = require "benchlua.collect.lane"
local tables = require "benchlua.base.tables"

local session = {}

---@class benchlua.Session
---@field package lanes benchlua.RunningLane[]
---@field private told boolean?
local Session = {}
Session.__index = Session

---Called now and then while the workload runs.
---@param started number
function Session:watch(started)
  for _, each in ipairs(self.lanes) do
    if not self.told then each:tell { started = started } end
    each:watch()
  end
  self.told = true
end

---Wakes them all at once, and waits for their results.
---@param facts {started: number}
---@return table<string, benchlua.Harvest>
function Session:finish(facts)
  local lanes, harvests = self.lanes, {}
  self.lanes = {}
  for _, each in ipairs(lanes) do
    each:tell(facts, true)
  end
  for _, each in ipairs(lanes) do
    harvests = tables.merge(harvests, each:harvest())
  end
  return harvests
end

function Session:__close()
  if self.lanes[1] then self:finish { started = core.now() } end
end

---Starts the lanes, less the collectors in `left_out`, and returns once all have started.
---@param lanes benchlua.Lane[]
---@param run table the collectors' `self.run`
---@param left_out table<string, any>
---@return benchlua.Session
function session.start(lanes, run, left_out)
  local self = setmetatable({ lanes = {} }, Session)
  local guard <close> = setmetatable({ lanes = self.lanes }, Session) -- in case one cannot start
  local remote = {}
  for _, members in ipairs(lanes) do
    members = tables.filter(members, function(each) return not left_out[each.name] end)
    if members[1] and members[1].collector.on_each_node and not run.node then
      remote[#remote + 1] = members
    elseif members[1] then
      table.insert(self.lanes, lane.start(members, run))
    end
  end
  if remote[1] then table.insert(self.lanes, require("benchlua.slurm.nodes").start(remote, run)) end
  for _, each in ipairs(self.lanes) do
    each:await_start()
  end
  guard.lanes = {}
  return self
end

return session
