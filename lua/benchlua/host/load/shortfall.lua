-- Whether a load missed its target, and why.

local core = require "benchlua.core"
local tables = require "benchlua.base.tables"

local shortfall = {}

local TOLERANCE = 2 -- percentage points
local LONGEST_CYCLE = 0.016
local SATURATED = 95

---How far a figure may be off only because its span cuts through a cycle or a meter's step.
local function blur(stats, options, resolution)
  local share = stats.target / 100
  local cut = (options.period or LONGEST_CYCLE) * share * (1 - share)
  return 100 * (cut + (stats.mode == "hold" and resolution or 0)) / stats.seconds
end

---@param stats benchlua.LoadStats
---@param burner {options: table, resolution: number}
---@param throttled boolean whether the cgroup's quota stopped benchlua meanwhile
---@return string? cause with what to do; nil if the target was met
function shortfall.cause(stats, burner, throttled)
  local is_allowed = tables.set(core.cpus())
  local lost = tables.find(stats, function(row) return not is_allowed[row.cpu] end)
  if lost and stats.target > 0 then
    return ("CPU %d went offline, or is no longer allowed; load other CPUs"):format(lost.cpu)
  end
  local key = stats.mode == "hold" and "total" or "own"
  if not stats[key] then return nil end
  local lowest = assert(tables.least(stats, function(row) return row[key] end))
  local margin = math.max(TOLERANCE, blur(stats, burner.options, burner.resolution))
  if lowest[key] >= stats.target - margin then return nil end
  if throttled then
    return "the cgroup's CPU quota stopped the burner; raise the quota, or load fewer CPUs"
  end
  if
    stats.mode == "add" and (lowest.total or 0) >= math.min(SATURATED, lowest.own + 2 * TOLERANCE)
  then
    return "the burner shares its CPUs with busy threads and gets only its fair share, which is "
      .. "50% beside one thread; give it a negative nice (as root), or other CPUs"
  end
  if stats.mode == "hold" then
    return "the other tasks' load changed faster than the burner can follow, or it was kept from running"
  end
  return "the burner was kept from running; look for steal time, or a stop signal"
end

---Why a `hold` may be off although its meter reads the target.
---@param stats benchlua.LoadStats
---@return string? cause with what to do
function shortfall.doubt(stats)
  -- At 0 and at 100, the burner does not use the meter.
  if stats.mode ~= "hold" or stats.target == 0 or stats.target == 100 then return nil end
  if stats.is_inexact then
    local cause = "the %s meter showed less busy time than the burner's own clock, so it is not "
      .. "exact on this machine and the level wavers; use the mode add, which needs no meter"
    return cause:format(stats.source)
  end
  -- Steal time moves in whole ticks.
  local margin = TOLERANCE + 100 / core.ticks_per_second / stats.seconds
  if tables.find(stats, function(row) return (row.steal or 0) > margin end) then
    local cause = "the hypervisor took more than %d%% of a CPU (steal time), which the %s meter "
      .. "counts as load; use the mode add, or dedicated CPUs"
    return cause:format(TOLERANCE, stats.source)
  end
end

return shortfall
