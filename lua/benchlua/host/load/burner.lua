-- bench.burn: a running load, and what it achieved.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local interrupts = require "benchlua.base.interrupts"
local load_options = require "benchlua.host.load.options"
local meter = require "benchlua.host.load.meter"
local owned = require "benchlua.base.owned"
local tables = require "benchlua.base.tables"
local thread = require "benchlua.base.thread"
local values = require "benchlua.base.values"

local burner = {}

---Percent of one CPU. A figure is absent when too little time has passed for its meter.
---@class benchlua.CpuLoad
---@field cpu integer
---@field target number
---@field own number?
---@field total number?
---@field steal number? the part of `total` that the hypervisor took, if the meter counts that
---@field bandwidth number? bytes a second that a memory load read and wrote

---The means over the CPUs, and as a list, each CPU's.
---@class benchlua.LoadStats
---@field kind "cpu"|"memory"
---@field mode "add"|"hold"
---@field source string the meter of `total`
---@field seconds number the span that this covers
---@field target number during a ramp, its mean
---@field own number?
---@field total number?
---@field achieved number? `own` for add, `total` for hold
---@field bandwidth number? of all the CPUs together
---@field is_inexact boolean? `hold` has found its meter to be wrong
---@field [integer] benchlua.CpuLoad

---@class benchlua.Burner
---@field options table
---@field source string
---@field resolution number of the meter, in seconds
---@field package thread benchlua.Thread
---@field package link benchlua.Channel
---@field package since benchlua.LoadReading
---@field package last benchlua.LoadReading? set once stopped
local Burner = {}
Burner.__index = Burner

---@package
function Burner:join()
  owned.remove(self)
  while self.link:await() do
  end
  self.link.socket:close()
  return self.thread:join()
end

---@package
function Burner:ask(message)
  return interrupts.deferred(function()
    if message then self.link:send(message) end
    return self.link:await() or fault.raise(self:join() or "the burner has ended")
  end)
end

---@return benchlua.LoadReading
function Burner:read() return self.last or self:ask {} end

---Changes the target at once, and starts `stats` afresh.
---@param percent number|string
function Burner:set(percent)
  if self.last then error("the burner is stopped", 2) end
  self.since = self:ask { percent = values.percent(percent) }
end

local function sum(rows, key)
  local all = 0
  for _, row in ipairs(rows) do
    if not row[key] then return nil end
    all = all + row[key]
  end
  return all
end

local function mean(rows, key)
  local all = sum(rows, key)
  return all and all / #rows
end

---@param from benchlua.LoadReading
---@param to benchlua.LoadReading
---@return benchlua.LoadStats
function Burner:between(from, to)
  local seconds = to.time - from.time
  local asked = seconds > 0 and (to.asked - from.asked) / seconds or to.target
  -- Steering starts some microseconds after the first reading, which must not show as a lower
  -- target.
  local target = 100 * (math.abs(asked - to.target) * seconds < 0.001 and to.target or asked)
  target = math.floor(target * 1e6 + 0.5) / 1e6
  local streamed = self.options.kind == "memory" and seconds > 0
  local stats = tables.map(self.options.cpus, function(cpu)
    local total = seconds >= 5 * self.resolution and meter.share(from, to, cpu)
    local own = seconds > 0 and math.min(1, (to.own[cpu] - from.own[cpu]) / seconds)
    local stolen = total and to.stolen and to.stolen[cpu] - from.stolen[cpu]
    return {
      cpu = cpu,
      target = target,
      own = own and 100 * own or nil,
      total = total and 100 * total or nil,
      steal = stolen and 100 * stolen / seconds or nil,
      bandwidth = streamed and (to.moved[cpu] - from.moved[cpu]) / seconds or nil,
    }
  end) --[[@as benchlua.LoadStats]]
  stats.mode, stats.source, stats.seconds, stats.target =
    self.options.mode, self.source, seconds, target
  stats.own, stats.total = mean(stats, "own"), mean(stats, "total")
  stats.kind, stats.bandwidth = self.options.kind, sum(stats, "bandwidth")
  stats.is_inexact = to.is_inexact
  stats.achieved = stats[stats.mode == "hold" and "total" or "own"]
  return stats
end

---Since the start, or the last `set`.
---@return benchlua.LoadStats
function Burner:stats() return self:between(self.since, self:read()) end

---Safe to call twice.
---@return benchlua.LoadStats
function Burner:stop()
  interrupts.deferred(function()
    if self.last then return end
    self.last = self:read()
    self.link:send { stop = true }
    self:join()
  end)
  return self:stats()
end
Burner.__close = Burner.stop

---@param given benchlua.BurnOptions
---@return benchlua.Burner
function burner.start(given)
  local defaults = { kind = "cpu", mode = "add", source = "auto", cpus = core.cpus() }
  local options = tables.merge(defaults, values.fields(given, load_options.FIELDS))
  if not options.percent then fault.raise "a burner needs a `percent`" end
  return interrupts.deferred(function()
    local self = setmetatable({ options = options }, Burner)
    self.thread, self.link = thread.start("benchlua.host.load.steering", options)
    local hello = self:ask()
    self.source, self.resolution, self.since = hello.source, hello.resolution, hello.first
    owned.add(self)
    return self
  end)
end

return burner
