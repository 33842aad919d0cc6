-- The background load of an experiment. It is steady before each run, and recorded with the run.

local burner = require "benchlua.host.load.burner"
local cgroup = require "benchlua.host.proc.cgroup"
local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local interrupts = require "benchlua.base.interrupts"
local owned = require "benchlua.base.owned"
local shortfall = require "benchlua.host.load.shortfall"
local tables = require "benchlua.base.tables"

local background = {}

---Seconds for a load to become steady. `hold` needs longer, as its estimate still includes the
---previous run.
local SETTLE = { add = 0.1, hold = 0.5 }

---The load is measured over at least these seconds, as a single cycle of it tells nothing. For a
---shorter run, that includes some time before the run.
local SHORTEST_SPAN = 0.1

---@class benchlua.Background
---@field private options table the experiment's `burn`
---@field private burner benchlua.Burner?
---@field private cpus string?
---@field private target number?
---@field private marks benchlua.LoadReading[]
---@field private throttled number?
local Background = {}
Background.__index = Background

---Brings the load to this point's target. Returns once it is steady.
---@param params benchlua.Params
---@param workload_cpus integer[]?
function Background:settle(params, workload_cpus)
  local target = tonumber(params.load or self.options.percent)
  if not target then return end
  local cpus = self.options.cpus or workload_cpus or core.cpus()
  if cpulist.format(cpus) ~= self.cpus then
    self:close()
    self.burner = burner.start(tables.merge(self.options, { percent = 0, cpus = cpus }))
    owned.remove(self.burner) -- it outlives the run that first needs it
    self.cpus, self.target = cpulist.format(cpus), nil
  end
  local mode = self.burner.options.mode
  if target == self.target and mode == "add" then return end
  self.burner:set(target)
  self.target = target
  interrupts.pause(target > 0 and SETTLE[mode] + (self.options.period or 0) - SHORTEST_SPAN or 0)
  self.marks = { self.burner:read() }
  interrupts.pause(target > 0 and SHORTEST_SPAN or 0)
end

---Call it just before the workload starts.
function Background:mark()
  if not self.burner then return end
  self.throttled = cgroup.throttled()
  table.insert(self.marks, self.burner:read())
end

---Call it just after the workload has ended.
---@param run benchlua.Run
function Background:record(run)
  if not self.burner then return end
  local now = self.burner:read()
  while self.marks[2] and now.time - self.marks[2].time >= SHORTEST_SPAN do
    table.remove(self.marks, 1)
  end
  local stats = self.burner:between(self.marks[1], now)
  run.load = { mode = stats.mode, target = self.target, cpus = self.cpus }
  for _, key in ipairs { "own", "total", "achieved" } do
    run.load[key] = stats[key] and math.floor(stats[key] * 100 + 0.5) / 100
  end
  if stats.bandwidth then
    run.load.kind, run.load.bandwidth = stats.kind, math.floor(stats.bandwidth)
  end
  local throttled = (cgroup.throttled() or 0) > (self.throttled or 0)
  local cause = shortfall.cause(stats, self.burner, throttled)
  if cause then
    table.insert(run.warnings, ("a load of %s%% was not reached: %s"):format(self.target, cause))
  end
  local doubt = shortfall.doubt(stats)
  if doubt then table.insert(run.warnings, "the held load may be off: " .. doubt) end
end

function Background:close()
  if self.burner then self.burner:stop() end
  self.burner, self.cpus = nil, nil
end

---@param options table?
---@return benchlua.Background
function background.new(options) return setmetatable({ options = options or {} }, Background) end

return background
