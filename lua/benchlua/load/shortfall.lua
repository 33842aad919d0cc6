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
  local lowest = stats[1]
  for _, row in ipairs(stats) do
    if row[key] < lowest[key] then lowest = row end
  end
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
    return "the other tasks' load changed faster than the burner can follow"
  end
  return "the burner was kept from running; look for steal time, or a stop signal"
end

return shortfall
