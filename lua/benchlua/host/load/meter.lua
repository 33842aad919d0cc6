-- How busy each CPU is, by one of several sources behind one interface.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local load_options = require "benchlua.host.load.options"
local stat = require "benchlua.host.proc.stat"

local meter = {}

---@alias benchlua.MeterSource "auto"|"cycles"|"tasks"|"idle"|"ticks"

---Growing counts of seconds for each CPU. Plain data, so it can cross threads.
---@class benchlua.Reading
---@field busy table<integer, number>
---@field span table<integer, number>
---@field stolen table<integer, number>? the part of `busy` that is steal time, if it counts

---@class benchlua.Meter
---@field source string
---@field resolution number seconds of busy time that one reading may be off by
---@field counts_steal boolean? time that the hypervisor took is part of busy
---@field passed_over string? why `auto` did not take a better source
---@field package cpus integer[]
---@field package files file*[]
---@field package rate number?
local Meter = {}
Meter.__index = Meter

local TICK = 1 / core.ticks_per_second

---This event counts cycles at the nominal rate. Plain cycles would follow the frequency.
local REFERENCE_CYCLES = { type = 0, config = 9 }

local CPUACCT = "/sys/fs/cgroup/cpuacct/"

---A running task's time is brought up to date this often, on a common kernel.
local SCHEDULER_TICK = 0.004

local CALIBRATION = 0.004

local function open_counter(self, event, target)
  target.type, target.config = event.type, event.config
  local counter, problem, errno = core.counter(target)
  if errno == core.EACCES or errno == core.EPERM then
    fault.raise "counting a whole CPU needs root, or kernel.perf_event_paranoid at 0"
  end
  self.files[#self.files + 1] =
    fault.check(counter, ("this machine has no such counter (%s)"):format(problem))
  return counter
end

---The nominal rate is published nowhere, so it is measured: counts in a second of spinning.
local function calibrate(counter)
  local first, _, first_time = core.count(counter)
  local until_time = core.thread_time() + CALIBRATION
  repeat
  until core.thread_time() > until_time
  local last, _, last_time = core.count(counter)
  if last <= first or last_time <= first_time then fault.raise "the counter stays at zero" end
  return (last - first) / (last_time - first_time)
end

local function open_cycles(self, event)
  for _, cpu in ipairs(self.cpus) do
    open_counter(self, event or REFERENCE_CYCLES, { cpu = cpu })
  end
  self.rate = calibrate(open_counter(self, event or REFERENCE_CYCLES, { pid = 0 }))
  table.remove(self.files):close()
  self.resolution = 0
end

local function open_stat(self)
  self.files[1], self.counts_steal = fault.check(io.open "/proc/stat"), true
end

local function open_idle(self)
  local boot <close> = io.open "/proc/cmdline"
  if boot and boot:read("a"):find "%f[%w]nohz=off" then
    fault.raise "the kernel was started with nohz=off, so its idle time is only sampled"
  end
  open_stat(self)
end

---Only the true root has `release_agent`. A container's own root would count its own tasks alone.
local function open_tasks(self)
  local is_root <close> = io.open(CPUACCT .. "release_agent")
  self.files[1] = is_root and io.open(CPUACCT .. "cpuacct.usage_percpu")
  if not self.files[1] then
    fault.raise "it needs the top folder of cgroup v1's cpuacct controller"
  end
  self.resolution = SCHEDULER_TICK
end

local BEST_FIRST = { "cycles", "tasks", "idle", "ticks" }
local OPENERS = { cycles = open_cycles, tasks = open_tasks, idle = open_idle, ticks = open_stat }

---@param parsed table? a fresh proc.stat.parse, if the caller has one
---@param now number? when that was read
---@return benchlua.Reading
function Meter:read(parsed, now)
  local busy, span = {}, {}
  if self.source == "cycles" then
    for index, cpu in ipairs(self.cpus) do
      local count, _, counting = core.count(self.files[index])
      if count then
        busy[cpu], span[cpu] = count / self.rate, counting
      end
    end
    return { busy = busy, span = span }
  end
  if self.source == "tasks" then
    local used = { core.scan(fault.check(core.reread(self.files[1]))) }
    now = core.now()
    for _, cpu in ipairs(self.cpus) do
      busy[cpu], span[cpu] = used[cpu + 1] and used[cpu + 1] / 1e9, used[cpu + 1] and now
    end
    return { busy = busy, span = span }
  end
  parsed = parsed or stat.parse(fault.check(core.reread(self.files[1])))
  now = now or core.now()
  local stolen = {}
  for _, cpu in ipairs(self.cpus) do
    local t = parsed.cpus[cpu] -- an offline CPU has no line
    if t then
      local rest = (t.idle + t.iowait) * TICK
      local ticked = (t.user + t.nice + t.system + t.irq + t.softirq + t.steal) * TICK
      span[cpu] = self.source == "idle" and now or ticked + rest
      busy[cpu], stolen[cpu] = span[cpu] - rest, t.steal * TICK
    end
  end
  return { busy = busy, span = span, stolen = stolen }
end

---@param before benchlua.Reading
---@param after benchlua.Reading
---@param cpu integer
---@return number? # from 0 to 1; nil if no time passed or the CPU was offline
function meter.share(before, after, cpu)
  local span = before.span[cpu] and after.span[cpu] and after.span[cpu] - before.span[cpu]
  if not span or span <= 0 then return nil end
  return math.max(0, math.min(1, (after.busy[cpu] - before.busy[cpu]) / span))
end

---@param before benchlua.Reading
---@param after benchlua.Reading
---@param cpu integer
---@return number?
function Meter:busy(before, after, cpu) return meter.share(before, after, cpu) end

function Meter:close()
  while #self.files > 0 do
    table.remove(self.files):close()
  end
end
Meter.__close = Meter.close

---@param source benchlua.MeterSource|string[] of a list, the first that works
---@param cpus integer[]
---@param event benchlua.Event? for `cycles`, in place of the hardware's
---@return benchlua.Meter
function meter.open(source, cpus, event)
  local passed_over
  if type(source) ~= "table" then load_options.meter(source) end
  local sources = source == "auto" and BEST_FIRST
    or type(source) == "table" and source
    or { source }
  for _, name in ipairs(sources) do
    local self =
      { source = name, cpus = cpus, files = {}, resolution = TICK, passed_over = passed_over }
    local ok, problem = pcall(OPENERS[name], setmetatable(self, Meter), event)
    if ok then return self end
    self:close()
    local reason = ("the %s meter is not available: %s"):format(name, problem)
    passed_over = passed_over and passed_over .. "; " .. reason or reason
  end
  error(passed_over, 0)
end

return meter
