-- A program's own timer may cover only a part of a run, while the samples cover all of it. Code
-- that the objective leaves out must not be blamed for its result. A rate does not tell what it
-- covers, so an untimed phase that scales just as the timed one does can still be blamed.

local grid = require "benchlua.model.grid"
local objective = require "benchlua.model.objective"
local printed_units = require "benchlua.base.printed_units"
local stacks = require "benchlua.diagnose.stacks"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local timed_part = {}

---Programs print a whole run's time in seconds or in milliseconds.
local UNITS = { 1, 0.001 }

---A timer covers between these shares of a run. It may round up.
local LEAST_COVERED, MOST_COVERED = 0.02, 1.05

---The time that a timer leaves out changes little with the count: at most by this share of the
---timed seconds, plus these seconds for starting more workers.
local DRIFT, STARTING = 0.25, 0.1

---If the untimed seconds make this share of the whole runs' loss, they could pass for its cause.
local MISLEADING = 1 / 3

---MPI's start and end take up to about a second, which is much of a run under these seconds.
local SHORT_FOR_MPI = 3

---Runs that give a rate, and whose lengths differ by less than this share, have a set duration.
local SAME_LENGTH = 0.15

---One point, with its timesheet if it has one.
---@alias benchlua.TimedPoint {measurement: benchlua.Measurement, sheet: benchlua.Timesheet?}

local function wall(measurement) return stats.median_of(measurement.ok_runs, "wall") end

---With `progress`, only a later window does the same work as the one that gave the rate.
local function is_windowed(measurement)
  local runs = measurement.ok_runs
  return 2 * #tables.filter(runs, function(run) return run.window end) > #runs
end

---A minimized metric is taken for a timer if it fits into the runs and follows their time. With no
---other point to show that, its unit must be a second or more.
---@param measurement benchlua.Measurement
---@param other benchlua.Measurement?
---@param goal benchlua.Objective
---@return number? # the seconds in one of its units
function timed_part.unit(measurement, other, goal)
  if objective.FIELDS[goal.name] or goal.direction ~= "minimize" then return nil end
  local printed = printed_units.seconds((measurement.runs[1].units or {})[goal.name] or "")
  local units = printed and { printed } or UNITS
  if not other and units[1] < 1 then return nil end -- it may as well be a latency
  units = other and units or { units[1] }
  other = other or measurement
  return tables.find(units, function(unit)
    local function fits(seen)
      local covered = seen.median * unit / wall(seen)
      return LEAST_COVERED <= covered and covered <= MOST_COVERED
    end
    local apart = wall(measurement) - wall(other) - (measurement.median - other.median) * unit
    local longest = math.max(measurement.median, other.median) * unit
    return fits(measurement) and fits(other) and math.abs(apart) <= DRIFT * longest + STARTING
  end)
end

---@return number from the last moment in which a rank was starting
---@return number to the first in which one was ending
local function between_init_and_finalize(profile)
  local from, to = 0, math.huge
  for moment in profile:moments() do
    for _, stack in pairs(moment.stacks) do
      if stack.ends then
        to = math.min(to, moment.t)
      elseif stack.kind == "startup" and moment.t < to then
        from = moment.t
      end
    end
  end
  return from, to
end

---The part of each run between MPI_Init and MPI_Finalize, which an MPI program's timer covers.
---@param profiles benchlua.Profile[]?
---@param goal benchlua.Objective
---@param timed number? the seconds that the timer reads, if it is known to be one
---@return benchlua.Window? # nil if they have neither, or the objective does cover them
function timed_part.window(profiles, goal, timed)
  if not profiles or objective.FIELDS[goal.name] then return nil end
  local whole = stats.mean(profiles, function(it) return it.seconds end)
  local kept = stats.mean(
    profiles,
    function(it) return it:within(between_init_and_finalize(it)).seconds end
  )
  local is_covered = kept >= whole or timed and timed > (kept + whole) / 2
  return not is_covered and between_init_and_finalize or nil
end

---The seconds of one run that an account of the point covers.
local function span(seen) return wall(seen.measurement) * (seen.sheet and seen.sheet.covers or 1) end

---Whether too few samples are left without MPI's start and end, or a short MPI run has no stacks to
---tell those from the rest.
local function is_blurred(seen, unit)
  local sheet = seen.sheet
  if not sheet then return false end
  if not sheet.profiles then return not unit and sheet.mpirun and span(seen) < SHORT_FOR_MPI end
  local moments = tables.sum(sheet.profiles, function(it) return it.samples end)
  return moments < stacks.FEWEST_MOMENTS
end

---Whether the samples cannot explain a point's loss against the baseline. That is so if the whole
---runs scale otherwise than the objective, or lose much of their time outside it.
---@param now benchlua.TimedPoint
---@param before benchlua.TimedPoint
---@param unit number?
---@param plan benchlua.StoredPlan
---@return any
function timed_part.hides_scaling(now, before, unit, plan)
  local goal, efficiency = plan.objective, now.measurement.point.efficiency
  if plan.progress then
    return not (is_windowed(now.measurement) and is_windowed(before.measurement))
  end
  if goal.name == "wall" or plan.weak and goal.direction == "maximize" then return false end
  local function cost(seen, seconds)
    return seen.measurement.count * seconds / grid.work(plan, seen.measurement.params)
  end
  local function untimed(seen)
    return cost(seen, math.max(0, span(seen) - seen.measurement.median * unit))
  end
  local spent, needed = cost(now, span(now)), cost(before, span(before))
  local whole = needed / spent
  local speedup = whole * now.measurement.count / before.measurement.count
  if goal.direction == "maximize" and math.abs(speedup - 1) < SAME_LENGTH then return false end
  return math.abs(whole - efficiency) > MISLEADING * (1 - math.min(whole, efficiency))
    or unit and untimed(now) - untimed(before) > MISLEADING * math.abs(spent - needed)
    or is_blurred(now, unit)
    or is_blurred(before, unit)
end

---Whether the samples cannot explain a point's loss against the ideal.
---@param seen benchlua.TimedPoint
---@param lost number
---@param unit number?
---@param goal benchlua.Objective
---@return any
function timed_part.hides_limit(seen, lost, unit, goal)
  if seen.measurement.ok_runs[1].progress then return not is_windowed(seen.measurement) end
  if objective.FIELDS[goal.name] then return false end
  return unit and 1 - seen.measurement.median * unit / span(seen) > MISLEADING * lost
    or is_blurred(seen, unit)
end

return timed_part
