-- What the control runs tell: whether a load on the CPUs that a count adds slows the smallest one.

local extra = require "benchlua.diagnose.extra"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local controls = {}

---A control that slows the program less than this shows only noise.
local NOISE = 1.04

---The controls' load is no copy of the program, so they need not show all of the slowdown. From
---this share of it, the hardware is not cleared.
local HARDWARE = 0.35

---This share of the runs at either end are left out of their spread, as one may be disturbed.
local TAIL = 0.1

---@class benchlua.Controls
---@field cpu number CPU time beside a CPU load, over that alone
---@field memory number and beside a memory load
---@field parts {core: number, memory: number, program: number}? shares of the slowdown; absent if
---the machine is too unsteady to tell
---@field is_chance boolean equal runs differ by as much as the slowdown
---@field unsteadiness number? the share by which they differ, if that hid the cause

---CPU time for one unit of work. A maximized objective tells the work.
local function cost(run, goal)
  local time = run.user and run.sys and run.user + run.sys
  if goal.direction ~= "maximize" or not time then return time end
  local rate = run.metrics[goal.name]
  return rate and rate > 0 and run.wall > 0 and time / run.wall / rate or nil
end

local function costs(runs, goal)
  return stats.sorted(tables.map(runs, function(run) return cost(run, goal) end))
end

---The least and the most CPU time of a point with nothing added beside it, over the usual.
local function spread(runs, measurement, goal)
  local equals = tables.append(extra.select(runs, "alone", measurement.params), measurement.ok_runs)
  local all = costs(tables.append(equals, extra.select(runs, "stacks", measurement.params)), goal)
  local median = stats.median(costs(measurement.ok_runs, goal))
  if not median or all[1] <= 0 then return 1, 1 end
  return stats.quantile(all, TAIL) / median, stats.quantile(all, 1 - TAIL) / median
end

local function parts_of(cpu, memory, added, least_added)
  local core = cpu >= NOISE and cpu - 1 or 0
  local bandwidth = memory >= NOISE * (1 + core) and memory - 1 - core or 0
  local hardware = core + bandwidth
  local whole = hardware >= HARDWARE * added and hardware or added
  -- The program's part is known only by what it is not, so even its quick runs must show it.
  if whole > hardware and least_added <= hardware then return nil end
  return { core = core / whole, memory = bandwidth / whole, program = 1 - hardware / whole }
end

---@param runs benchlua.ExtraRun[]
---@param measurement benchlua.Measurement
---@param baseline benchlua.Measurement
---@param goal benchlua.Objective
---@return (fun(slowdown: number): benchlua.Controls)? # nil if there were none
function controls.of(runs, measurement, baseline, goal)
  local function median(purpose) return stats.median(costs(extra.select(runs, purpose), goal)) end
  local alone, cpu, memory = median "alone", median "cpu", median "memory"
  if not (alone and alone > 0 and cpu and memory) then return nil end
  local low, high = spread(runs, baseline, goal)
  local quickest, slowest = spread(runs, measurement, goal)
  return function(slowdown)
    local found, noise, added =
      { cpu = cpu / alone, memory = memory / alone }, high / low - 1, slowdown - 1
    if added <= 0 then return found end
    -- They tell nothing on a machine whose own speed varies by half of the slowdown.
    found.parts = noise < added / 2
        and parts_of(found.cpu, found.memory, added, slowdown * quickest / high - 1)
      or nil
    found.is_chance = noise >= added
    found.unsteadiness = not found.parts and math.max(high / low, slowest / quickest) - 1 or nil
    return found
  end
end

return controls
