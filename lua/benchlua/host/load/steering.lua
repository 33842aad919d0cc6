-- Runs on the thread that owns the burn threads. It ramps and holds them, and reports their
-- readings.

local audit = require "benchlua.host.load.audit"
local buffers = require "benchlua.host.load.buffers"
local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local gauge = require "benchlua.host.load.gauge"
local hold = require "benchlua.host.load.hold"
local meter = require "benchlua.host.load.meter"

local steering = {}

local STEP = 0.025

---Running totals at one moment, in seconds.
---@class benchlua.LoadReading : benchlua.Reading
---@field time number
---@field own table<integer, number> CPU time of each burn thread
---@field moved table<integer, integer> bytes that each has read and written
---@field is_inexact boolean? the meter has contradicted a burn thread's clock
---@field asked number what one burn thread's target adds up to
---@field target number the present target, from 0 to 1

local function start_burner(cpu, options, buffer_size, source)
  local burner, problem, errno = core.burner(cpu, options.period, options.nice, buffer_size, source)
  if errno == core.EACCES then
    fault.raise("nice: a priority of %d needs root or CAP_SYS_NICE", options.nice)
  end
  return fault.check(burner, ("cannot burn on CPU %d: %s"):format(cpu, problem))
end

local Steering = {}
Steering.__index = Steering

function Steering:read()
  local reading = self.meter:read()
  if self.gauge then gauge.read(self.burners, reading) end
  reading.is_inexact = self.is_inexact
  reading.time, reading.own, reading.moved, reading.target = core.now(), {}, {}, self.target
  reading.asked = self.asked + self.target * (reading.time - self.steered_at)
  for cpu, burner in pairs(self.burners) do
    reading.own[cpu], reading.moved[cpu] = burner:time(), burner:moved()
  end
  return reading
end

---The share that one CPU's thread should burn now.
function Steering:hold(cpu, reading, skew)
  local span, audits = reading.span[cpu], self.audits
  if not span then
    audits[cpu] = nil -- it is offline, and its counts may start anew
    return 0
  end
  local used = reading.busy[cpu] - reading.own[cpu]
  audits[cpu] = audits[cpu] or audit.new()
  audits[cpu]:check(span, used, skew)
  self.is_inexact = self.is_inexact or audits[cpu].failed
  return self.holds[cpu]:steer(span, used, self.target)
end

---Returns when to steer again: a thread with a gauge, or a steady `add`, needs no more.
function Steering:steer()
  local now = core.now()
  local climbed = self.ramp > 0 and math.min(1, (now - self.began) / self.ramp) or 1
  self.asked = self.asked + self.target * (now - self.steered_at)
  self.target, self.steered_at = self.percent / 100 * climbed, now
  local reading = self.holds and self:read()
  local skew = core.now() - now
  for cpu, burner in pairs(self.burners) do
    burner:set(reading and self:hold(cpu, reading, skew) or self.target)
  end
  return (climbed < 1 or self.holds and self.percent > 0) and now + STEP or nil
end

---Answers each message with a reading, after taking any new `percent` from it.
---@param link benchlua.Channel
---@param options table checked options
function steering.serve(link, options)
  local self =
    setmetatable({ percent = options.percent, ramp = options.ramp or 0, burners = {} }, Steering)
  self.gauge = gauge.choose(options)
  self.meter = meter.open(self.gauge and "ticks" or options.source, options.cpus) -- for steal time
  self.holds, self.audits = not self.gauge and options.mode == "hold" and {} or nil, {}
  local sizes = options.kind == "memory" and buffers.for_cpus(options.cpus) or {}
  for _, cpu in ipairs(options.cpus) do
    self.burners[cpu] = start_burner(cpu, options, sizes[cpu], self.gauge)
    if self.holds then self.holds[cpu] = hold.new() end
  end
  self.began, self.steered_at, self.asked, self.target = core.now(), core.now(), 0, 0
  local used = self.gauge and { source = self.gauge, resolution = gauge.RESOLUTION } or self.meter
  link:send { source = used.source, resolution = used.resolution, first = self:read() }
  local due = self:steer()
  while true do
    local message = link:receive(due)
    if message == nil or message and message.stop then return end
    if message then link:send(self:read()) end
    if message and message.percent then
      self.percent, self.ramp = message.percent, 0
    end
    if not message or message.percent then due = self:steer() end
  end
end

return steering
