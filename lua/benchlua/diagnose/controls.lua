-- Reads the control runs, which tell why the same code takes more CPU time at a larger count. They
-- run the smallest count beside a load on the CPUs that the larger one adds. If a CPU load slows
-- it, the cause is `core`. If a memory load slows it more, that is `bandwidth`. If neither does,
-- the hardware is cleared, and the cause is `sharing`.

local blamed = require "benchlua.diagnose.blamed"
local extra = require "benchlua.diagnose.extra"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local controls = {}

---A control that slows the program less than this shows only noise.
local NOISE = 1.04

---The controls' load is no copy of the program, so it need not cause all of the slowdown. If it
---causes this share, the hardware is blamed for all of it.
local HARDWARE = 0.35

---This share of the runs at either end is left out of their spread, as one may be disturbed.
local TAIL = 0.1

---A virtual machine's host does not make code this many times slower by moving its CPUs about.
local BEYOND_THE_HOST = 1.6

---A slowdown is the program's own if even its quickest runs show this share of it. The smaller
---share is enough if one function got slower than a host can make it.
local REPEATED, REPEATED_IF_SHARP = 0.75, 0.5

---@class benchlua.Controls
---@field cpu number CPU time beside a CPU load, over that alone
---@field memory number and beside a memory load
---@field parts table<string, table<string, number>> for each cause, what it `takes` of which loss
---@field unsteadiness number? the share by which equal runs differ, if that hid the cause

---The CPU time for one unit of work, which is a run, or one unit of a maximized metric.
local function cost(run, goal)
  local time = run.user and run.sys and run.user + run.sys
  if goal.direction ~= "maximize" or not time then return time end
  local rate = run.metrics[goal.name]
  return rate and rate > 0 and run.wall > 0 and time / run.wall / rate or nil
end

local function costs(runs, goal)
  return stats.sorted(tables.map(runs, function(run) return cost(run, goal) end))
end

---The least, the usual and the most CPU time of a point with nothing added beside it.
local function spread(runs, measurement, goal)
  local equals = tables.append(extra.select(runs, "alone", measurement.params), measurement.ok_runs)
  local all = costs(tables.append(equals, extra.select(runs, "stacks", measurement.params)), goal)
  local usual = stats.median(costs(measurement.ok_runs, goal))
  if not usual or all[1] <= 0 then return { least = 1, usual = 1, most = 1 } end
  return { least = stats.quantile(all, TAIL), usual = usual, most = stats.quantile(all, 1 - TAIL) }
end

local function divide_slowdown(found, added)
  local core = found.cpu >= NOISE and found.cpu - 1 or 0
  local memory = found.memory >= NOISE * (1 + core) and found.memory - 1 - core or 0
  local both = core + memory
  local whole = both >= HARDWARE * added and both or added
  return { core = core / whole, bandwidth = memory / whole, sharing = 1 - both / whole }
end

---The program is blamed only because the hardware was cleared, so even its quick runs must be slow.
local function is_repeated(account, least)
  local share, grown = (least - 1) / (account.slowdown - 1), blamed.grown(account)[1]
  local is_sharp = grown and grown.after >= BEYOND_THE_HOST * grown.before
  return least >= BEYOND_THE_HOST or share >= (is_sharp and REPEATED_IF_SHARP or REPEATED)
end

---@param runs benchlua.ExtraRun[]
---@param measurement benchlua.Measurement
---@param baseline benchlua.Measurement
---@param goal benchlua.Objective
---@return (fun(account: benchlua.Account): benchlua.Controls)? # nil if there were none
function controls.of(runs, measurement, baseline, goal)
  local function costs_of(purpose) return costs(extra.select(runs, purpose), goal) end
  local loaded = costs_of "memory"
  local alone, cpu = stats.median(costs_of "alone"), stats.median(costs_of "cpu")
  local memory = stats.median(loaded)
  if not (alone and alone > 0 and cpu and memory) then return nil end
  local before, now = spread(runs, baseline, goal), spread(runs, measurement, goal)
  local noise = before.most / before.least - 1
  -- Even on an unsteady machine, a load slows the program if most runs beside it are the slowest.
  local load_slows = math.max(cpu, memory) >= NOISE * before.most
  return function(account)
    local found = { cpu = cpu / alone, memory = memory / alone, parts = {} }
    local added = account.slowdown - 1
    if added <= 0 then return found end
    local parts = divide_slowdown(found, added)
    local least = account.slowdown * (now.least / now.usual) / (before.most / before.usual)
    local is_hardware = parts.sharing <= 0
    if is_hardware and load_slows or not is_hardware and is_repeated(account, least) then
      -- The hardware slows the kernel's work too, such as clearing pages.
      local slows_kernel = is_hardware
        and (account.shares.kernel or 0) < (account.shares.inflation or 0)
      for cause, part in pairs(parts) do
        found.parts[cause] = { inflation = part, kernel = slows_kernel and part or nil }
      end
    else
      found.unsteadiness =
        math.max(noise, now.most / now.least - 1, loaded[#loaded] / loaded[1] - 1)
    end
    return found
  end
end

return controls
