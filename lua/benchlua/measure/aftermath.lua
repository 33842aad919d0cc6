-- Connects a run that was stopped with what went wrong in the next. A program that is stopped may
-- leave a lock, on which the next run fails, or a partial result, which lets it skip work.

local stats = require "benchlua.base.stats"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"

local aftermath = {}

---A run is oddly quick if it takes under this share of its expected time, which noise rarely does.
local ODDLY_QUICK = 0.6

local function median_wall(runs, keep) return stats.median_of(tables.filter(runs, keep), "wall") end

---The shortest time that the other counts make plausible, if more workers give an ideal speedup.
local function expected_from_others(measurement, curve, keep)
  local least
  for _, other in ipairs((measurement.count or 0) > 0 and curve.measurements or {}) do
    local wall = other.count > 0 and median_wall(other.ok_runs, keep)
    if wall then
      least = math.min(least or math.huge, wall * math.min(1, other.count / measurement.count))
    end
  end
  return least
end

---Prefers runs from before the stop, since what the stopped run left may speed up every later one.
local function expected_wall(run, measurement, curve)
  local function is_earlier(other) return other.run < run.run end
  local function is_later(other) return other.run > run.run and not other.follows_stop end
  local earlier = median_wall(measurement.ok_runs, is_earlier)
  if earlier then return earlier end
  local stopped = median_wall(
    tables.chain(measurement.cut_off, measurement.whole_runs),
    function(other) return is_earlier(other) and other.status ~= "ok" end
  )
  local others = expected_from_others(measurement, curve, is_earlier)
  return math.max(stopped or 0, others or 0, median_wall(measurement.ok_runs, is_later) or 0)
end

---An exit status that `accept` allows counts as a failure here, unless the program gave it before.
local function has_new_exit_status(run, measurement)
  local function is_alike(other) return other.run < run.run and other.exit_code == run.exit_code end
  return (run.exit_code or 0) ~= 0 and not tables.find(measurement.ok_runs, is_alike)
end

---@alias benchlua.Aftermath {run: benchlua.Run, expected: number?} the time, if it was oddly quick

local function harm(run, measurement, curve)
  if run.status == "timeout" then
    local has_worked = tables.find(measurement.ok_runs, function(it) return it.run < run.run end)
    if not has_worked then return nil end -- it may simply be as slow as the run before
  end
  if status.has_failed(run) or has_new_exit_status(run, measurement) then return { run = run } end
  if run.progress then return nil end -- its count tells whether it has skipped work
  local usual = expected_wall(run, measurement, curve)
  return run.wall < ODDLY_QUICK * usual and { run = run, expected = usual } or nil
end

---@param curve benchlua.Curve
---@return benchlua.Aftermath? # the first of its runs that may have suffered from a stop
function aftermath.of(curve)
  local first
  for _, measurement in ipairs(curve.measurements) do
    for _, run in ipairs(measurement.whole_runs) do
      local is_earlier = run.follows_stop and (not first or run.run < first.run.run)
      first = is_earlier and harm(run, measurement, curve) or first
    end
  end
  return first
end

return aftermath
