-- Drives all the collectors of one run, from before its start to after its end.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local interrupts = require "benchlua.base.interrupts"
local group_thread = require "benchlua.collect.group_thread"
local spare = require "benchlua.collect.spare"
local tables = require "benchlua.base.tables"

local session = {}

---Stuck collectors are looked for ever more rarely: each look takes CPU time from the workload.
local FIRST_LOOK, RAREST_LOOK = 0.5, 8

---@class benchlua.Session
---@field package groups {running: benchlua.RunningGroup, prefix: string, scope: benchlua.Scope}[]
local Session = {}
Session.__index = Session

---Sleeps until the workload has ended, and stops it at an interrupt.
---@param workload benchlua.Workload
---@param on_look function? called about twice a second
function Session:follow(workload, on_look)
  local gap, told = FIRST_LOOK, false
  while not interrupts.signal() do
    if workload:wait((self.groups[1] or on_look) and core.now() + gap or nil) then return end
    gap = on_look and gap or math.min(2 * gap, RAREST_LOOK)
    local started = workload:usage().started
    for _, each in ipairs(started and self.groups or {}) do
      if not told then each.running:tell { started = started } end
      each.running:free_if_stuck()
    end
    told = started ~= nil
    if on_look then on_look() end
  end
  workload:stop()
end

---Wakes all the collectors at once, and waits for their results.
---@param usage benchlua.Usage
---@return table<string, benchlua.CollectorResult>
function Session:finish(usage)
  local groups, results = self.groups, {}
  self.groups, usage = {}, tables.merge({ started = core.now() }, usage)
  for _, each in ipairs(groups) do
    each.running:tell(tables.merge(usage, each.scope.usage and each.scope.usage() or {}), true)
  end
  for _, each in ipairs(groups) do
    for name, result in pairs(each.running:results()) do
      results[each.prefix .. name] = result
    end
  end
  return results
end

function Session:__close() self:finish {} end

local function start_scope(started, groups, scope, run, cpus)
  local prefix = scope.name and scope.name .. "/" or ""
  if scope.name then
    run.dir = run.dir .. "/" .. scope.name
    fault.check(core.mkdir(run.dir))
  end
  for _, members in ipairs(scope.relay and { groups } or groups) do
    local running = (scope.relay or group_thread.start)(members, run, cpus)
    started[#started + 1] = { running = running, prefix = prefix, scope = scope }
  end
end

---Starts the collectors for each scope that takes them, and returns once all have started.
---@param groups benchlua.CollectorGroup[]
---@param scopes benchlua.Scope[]
---@param run table what `self.run` has in every scope
---@param left_out table<string, any> names of collectors
---@return benchlua.Session
function session.start(groups, scopes, run, left_out)
  if not groups[1] then return setmetatable({ groups = {} }, Session) end
  local started, taken = {}, {}
  for _, scope in ipairs(scopes) do
    tables.append(taken, tables.merge(run, scope.run).cpus or {})
  end
  local cpus = spare.cpus(taken)
  local guard <close> = setmetatable({ groups = started }, Session) -- in case one cannot start
  for _, scope in ipairs(scopes) do
    local function is_wanted(member)
      return not left_out[member.name] and (not scope.takes or scope.takes(member.collector))
    end
    local wanted = tables.map(groups, function(members)
      members = tables.filter(members, is_wanted)
      return members[1] and members
    end)
    if wanted[1] then start_scope(started, wanted, scope, tables.merge(run, scope.run), cpus) end
  end
  for _, each in ipairs(started) do
    each.running:await_start()
  end
  guard.groups = {}
  return setmetatable({ groups = started }, Session)
end

return session
