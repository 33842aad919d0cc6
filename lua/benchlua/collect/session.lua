-- Drives all the collectors of one run, from before its start to after its end.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local interrupts = require "benchlua.base.interrupts"
local lane = require "benchlua.collect.lane"
local spare = require "benchlua.collect.spare"
local tables = require "benchlua.base.tables"

local session = {}

---Stuck collectors are looked for ever more rarely: each look takes CPU time from the workload.
local FIRST_LOOK, RAREST_LOOK = 0.5, 8

---@class benchlua.Session
---@field package lanes {running: benchlua.RunningLane, prefix: string, scope: benchlua.Scope}[]
local Session = {}
Session.__index = Session

---Sleeps until the workload has ended, and stops it at an interrupt.
---@param workload benchlua.Workload
---@param on_look function? called about twice a second
function Session:follow(workload, on_look)
  local gap, told = FIRST_LOOK, false
  while not interrupts.signal() do
    if workload:wait((self.lanes[1] or on_look) and core.now() + gap or nil) then return end
    gap = on_look and gap or math.min(2 * gap, RAREST_LOOK)
    local started = workload:usage().started
    for _, each in ipairs(started and self.lanes or {}) do
      if not told then each.running:tell { started = started } end
      each.running:watch()
    end
    told = started ~= nil
    if on_look then on_look() end
  end
  workload:stop()
end

---Wakes them all at once, and waits for their results.
---@param usage benchlua.Usage
---@return table<string, benchlua.Harvest>
function Session:finish(usage)
  local lanes, harvests = self.lanes, {}
  self.lanes, usage = {}, tables.merge({ started = core.now() }, usage)
  for _, each in ipairs(lanes) do
    each.running:tell(tables.merge(usage, each.scope.usage and each.scope.usage() or {}), true)
  end
  for _, each in ipairs(lanes) do
    for name, harvest in pairs(each.running:harvest()) do
      harvests[each.prefix .. name] = harvest
    end
  end
  return harvests
end

function Session:__close() self:finish {} end

local function start_scope(started, lanes, scope, run, cpus)
  local prefix = scope.name and scope.name .. "/" or ""
  if scope.name then
    run.dir = run.dir .. "/" .. scope.name
    fault.check(core.mkdir(run.dir))
  end
  for _, members in ipairs(scope.relay and { lanes } or lanes) do
    local running = (scope.relay or lane.start)(members, run, cpus)
    started[#started + 1] = { running = running, prefix = prefix, scope = scope }
  end
end

---Starts the collectors for each scope that takes them, and returns once all have started.
---@param lanes benchlua.Lane[]
---@param scopes benchlua.Scope[]
---@param run table what `self.run` has in every scope
---@param left_out table<string, any> names of collectors
---@return benchlua.Session
function session.start(lanes, scopes, run, left_out)
  if not lanes[1] then return setmetatable({ lanes = {} }, Session) end
  local started, taken = {}, {}
  for _, scope in ipairs(scopes) do
    tables.append(taken, tables.merge(run, scope.run).cpus or {})
  end
  local cpus = spare.cpus(taken)
  local guard <close> = setmetatable({ lanes = started }, Session) -- in case one cannot start
  for _, scope in ipairs(scopes) do
    local function is_wanted(member)
      return not left_out[member.name] and (not scope.takes or scope.takes(member.collector))
    end
    local wanted = tables.map(lanes, function(members)
      members = tables.filter(members, is_wanted)
      return members[1] and members
    end)
    if wanted[1] then start_scope(started, wanted, scope, tables.merge(run, scope.run), cpus) end
  end
  for _, each in ipairs(started) do
    each.running:await_start()
  end
  guard.lanes = {}
  return setmetatable({ lanes = started }, Session)
end

return session
