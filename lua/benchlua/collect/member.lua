-- Takes one collector through the protocol, inside its thread. After a fault only `stop` is called.

local caps = require "benchlua.model.caps"
local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local interrupts = require "benchlua.base.interrupts"
local json = require "benchlua.base.json"
local samples = require "benchlua.collect.samples"
local tables = require "benchlua.base.tables"
local values = require "benchlua.base.values"

local member = {}

---The thread's mark tells the host which member is running. It is calls * MARKS + the member's
---index, or 0 for none.
member.MARKS = caps.collectors + 1

local calls = 0

---@class benchlua.Member
---@field name string
---@field due number? the next tick; nil after a fault
---@field [any] any
local Member = {}
Member.__index = Member

---@private
function Member:fail(problem)
  self.error, self.due = self.error or tostring(problem), nil
end

---Runs benchlua's own code, and records an error such as a bad sample or a full disk as this
---collector's.
---@private
function Member:guard(action, ...)
  local ok, problem = pcall(action, ...)
  if not ok then self:fail(problem) end
end

---@private
function Member:call(method, ...)
  local action = self.collector[method]
  if action == nil or self.abandoned then return nil end
  calls = calls + 1
  local threshold = interrupts.next()
  core.mark(calls * member.MARKS + self.index)
  local ok, first, second = core.pcall(threshold, action, self.collector, ...)
  core.mark(0)
  if interrupts.due(threshold) then
    self.abandoned = true
    return self:fail(("stuck in %s()"):format(method))
  end
  if not ok then return self:fail(("%s() raised: %s"):format(method, tostring(first))) end
  return first, second
end

local function interval_of(value)
  return fault.within("getinfo() gave a bad interval", values.interval, value)
end

---@private
function Member:read_info()
  local interval, runonce = self:call "getinfo"
  self.interval = self.collector.fixed_interval or interval_of(interval or 1)
  self.runonce = runonce ~= false and runonce ~= 0
  self.samples = samples.new(("%s/%s.csv"):format(self.dir, self.name), self.collector.columns)
end

function Member:start()
  self:call("setoutdir", self.dir)
  if not self.error then self:guard(self.read_info, self) end
  if self.error then return end
  self.started = true
  self:call "start"
end

---@private
function Member:keep(time, sample)
  if type(sample) == "table" then self:guard(self.samples.add, self.samples, time, sample) end
end

---@private
---@return boolean alive
function Member:poll()
  if self.collector.poll == nil then return true end
  local time = core.now()
  local sample = self:call "poll"
  if self.error then return true end
  self.polls = self.polls + 1
  self.gave_nil = self.gave_nil or sample == nil
  self:keep(time, sample)
  if type(sample) ~= "table" and type(sample) ~= "number" and sample and sample ~= true then
    self:fail(("poll() returned %s: return a table of values, or true"):format(fault.show(sample)))
  elseif type(sample) == "number" and sample ~= 0 and sample ~= 1 then
    self:fail "poll() returned a bare number: return { name = value }"
  end
  return sample and sample ~= 0 or false
end

---@private
function Member:stop()
  local time = core.now()
  self.started = false
  self:keep(time, (self:call "stop"))
end

---@private
function Member:set_pace()
  if self.collector.fixed_interval then return end
  local interval = self:call("pace", self.polls)
  if interval and interval ~= self.interval then self.interval = interval_of(interval) end
end

---Moves to the next tick of the grid that is still ahead.
---@private
function Member:schedule()
  if self.error then return end
  local passed = math.floor((core.now() - self.due) / self.interval)
  self.missed = self.missed + passed
  self.due = self.due + (passed + 1) * self.interval
end

---Makes the first poll, and starts the grid of ticks.
---@param epoch number
function Member:begin(epoch)
  if self.error then return end
  self.due = epoch
  if self.runonce then self:poll() end -- if dead, it is started again at the next tick
  self:schedule()
end

function Member:tick()
  if not self.runonce then
    self:stop()
    self.started = not self.error
    if self.started then self:call "start" end
  elseif not self:poll() then
    self.restarts = self.restarts + 1
    self:call "start"
  elseif self.collector.pace and not self.error then
    self:guard(self.set_pace, self)
  end
  self:schedule()
end

---@param facts table what has become known of the run
function Member:learn(facts)
  for key, value in pairs(facts) do
    self.run[key] = value
  end
  if self.samples then self:guard(self.samples.begin, self.samples, facts.started) end
end

function Member:last_poll()
  if self.runonce and not self.error then self:poll() end
end

local function entries(map, kind)
  local kept, count = {}, 0
  for key, value in next, type(map) == "table" and map or {} do
    local finite = kind ~= "number" or type(value) == "number" and value - value == 0
    if type(key) == "string" and type(value) == kind and finite then
      kept[key], count = value, count + 1
    end
  end
  if count > caps.columns then
    fault.raise("more than %d metrics or units, which is the limit", caps.columns)
  end
  return kept
end

---@private
function Member:gather()
  local collector = self.collector
  self.units, self.metrics =
    entries(collector.units, "string"), entries(collector.metrics, "number")
  self.notes = tables.map(type(collector.notes) == "table" and collector.notes or {}, tostring)
  if type(collector.details) == "table" then
    self.details = json.decode(fault.within("details", json.encode, collector.details))
  end
  if self.gave_nil then
    table.insert(
      self.notes,
      "poll() returned nil, which means that the collector has died: is a `return` missing?"
    )
  end
end

function Member:finish()
  if self.started then self:stop() end
  if self.samples then self:guard(self.samples.close, self.samples) end
  self:guard(self.gather, self)
end

---@class benchlua.CollectorResult
---@field record benchlua.CollectorRecord
---@field metrics table<string, number>?
---@field units table<string, string>?
---@field abandoned boolean?

---@return benchlua.CollectorResult
function Member:result()
  return {
    record = {
      samples = self.samples and self.samples.count or 0,
      restarts = self.restarts,
      missed = self.missed,
      cpu = math.floor(self.cpu * 1e6 + 0.5) / 1e6,
      error = self.error and self.error:sub(1, 1000),
      notes = self.notes and self.notes[1] and self.notes,
      details = not self.error and self.details or nil,
    },
    metrics = not self.error and self.metrics or nil, -- half-made totals would mislead
    units = self.units,
    abandoned = self.abandoned,
  }
end

---@param index integer
---@param name string
---@param collector benchlua.Collector
---@param run table becomes `self.run`
---@return benchlua.Member
function member.new(index, name, collector, run)
  run = tables.merge(run, { name = name, params = tables.merge(run.params) })
  rawset(collector, "run", run)
  rawset(collector, "outdir", run.dir)
  if collector.metrics == nil then rawset(collector, "metrics", {}) end
  local self = { index = index, name = name, collector = collector, run = run, dir = run.dir }
  self.polls, self.restarts, self.missed, self.cpu = 0, 0, 0, 0
  return setmetatable(self, Member)
end

return member
