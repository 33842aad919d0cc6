-- A program's own timer may cover only a part of a run, while the samples cover all of it.
-- What the objective leaves out is no cause of its result.

local grid = require "benchlua.model.grid"
local objective = require "benchlua.model.objective"
local printed_units = require "benchlua.base.printed_units"
local ranks = require "benchlua.diagnose.why.ranks"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local timed_part = {}

---The seconds in one unit of a timer, for the units that programs print a whole run's time in.
local UNITS = { 1, 0.001 }

---A timer covers between these shares of a run. It may round up.
local LEAST_COVERED, MOST_COVERED = 0.02, 1.05

---What a timer leaves out changes little with the count: by this share of the timed seconds, and
---these seconds to start more workers.
local DRIFT, STARTING = 0.25, 0.1

---Untimed seconds could pass for the cause from this share of the whole runs' loss.
local MISLEADING = 1 / 3

---A timer that covers less than this share of a run is not what the run's totals describe.
local MOST_OF_A_RUN = 0.75

---A timed part with fewer sampled moments than this is no evidence.
local FEWEST_MOMENTS = 15

---MPI's start and end take up to about a second, which is much of a run under these seconds.
local SHORT_FOR_MPI = 3

---Limits that hold in any part of a run, or blame none.
local THROUGHOUT = tables.set { "cpu", "neighbor", "throttled", "oversubscribed", "unknown" }

local function wall(measurement) return stats.median_of(measurement.ok_runs, "wall") end

---A metric has no unit. It is taken for a timer if it fits into the runs, and follows their time.
---With no other point to tell that, it must be in seconds or more.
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
    local function fits(of)
      local covered = of.median * unit / wall(of)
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
      if stack.kind == "startup" and tostring(stack.waits_in):find "[Ff]inalize" then
        to = math.min(to, moment.t)
      elseif stack.kind == "startup" and moment.t < to then
        from = moment.t
      end
    end
  end
  return from, to
end

local function within(profile, from, to)
  local part = setmetatable({ seconds = 0, samples = 0 }, { __index = profile })
  function part.moments()
    local following = profile:moments()
    return function()
      local moment = following()
      while moment and moment.t <= from do
        moment = following()
      end
      return moment and moment.t < to and moment or nil
    end
  end
  for moment in part.moments() do
    part.seconds, part.samples = part.seconds + moment.seconds, part.samples + 1
  end
  return part
end

---The sampled runs without MPI's start and end, which its programs' timers do not cover.
---@param profiles benchlua.Profile[]
---@param timed number? the seconds that the timer reads, if it is known to be one
---@return benchlua.Profile[]? # nil if they have neither, or the timer does cover them
---@return number share of the runs that is left
function timed_part.without_startup(profiles, timed)
  local is_cut = false
  local parts = tables.map(profiles, function(profile)
    local from, to = between_init_and_finalize(profile)
    is_cut = is_cut or from > 0 or to < math.huge
    return within(profile, from, to)
  end)
  local kept = stats.mean(parts, function(part) return part.seconds end)
  local whole = stats.mean(profiles, function(profile) return profile.seconds end)
  if not is_cut or timed and timed > (kept + whole) / 2 then return nil, 1 end
  return parts, kept / whole
end

---A timed run's totals, for the part of it that `tally` is of. Only stacks tell that part's CPUs.
---@param evidence benchlua.Evidence
---@param tally benchlua.Tally
---@return benchlua.Evidence
function timed_part.evidence(evidence, tally)
  local calling = tally.spinning_in_kernel
  for stack, seconds in pairs(tally.work) do
    calling = calling + (stack.call and seconds or 0)
  end
  local used = math.min(tally.running / tally.seconds, evidence.allowed)
  return tables.merge(evidence, { used = used, kernel = calling / tally.seconds })
end

---@class benchlua.Span a point, and the seconds of one of its runs that an account would cover
---@field measurement benchlua.Measurement
---@field seconds number

---@param measurement benchlua.Measurement
---@param observed benchlua.Observation?
---@return benchlua.Span
function timed_part.span(measurement, observed)
  return {
    measurement = measurement,
    seconds = wall(measurement) * (observed and observed.kept or 1),
  }
end

---Whether the time beside the timer's makes much of what the spans lose.
---@param span benchlua.Span
---@param baseline benchlua.Span
---@param unit number
---@param plan benchlua.StoredPlan
---@return boolean
function timed_part.misleads(span, baseline, unit, plan)
  local function cost(of, seconds)
    return of.measurement.count * seconds / grid.work(plan, of.measurement.params)
  end
  local function untimed(of) return cost(of, math.max(0, of.seconds - of.measurement.median * unit)) end
  local lost = cost(span, span.seconds) - cost(baseline, baseline.seconds)
  return untimed(span) - untimed(baseline) > MISLEADING * math.abs(lost)
end

---The same with no count to compare with.
---@param span benchlua.Span
---@param unit number
---@param lost number the share of the span that is not work
---@return boolean
function timed_part.misleads_alone(span, unit, lost)
  return 1 - span.measurement.median * unit / span.seconds > MISLEADING * lost
end

---Whether much of a point's runs lies outside the objective.
---@param measurement benchlua.Measurement
---@param unit number?
---@param observed benchlua.Observation?
---@return boolean
function timed_part.is_minor(measurement, unit, observed)
  local covered = unit and measurement.median * unit / wall(measurement)
  return (covered or observed and observed.kept or 1) < MOST_OF_A_RUN
end

---@param observed benchlua.Observation?
---@return any # whether too little is left of its samples without MPI's start and end
function timed_part.is_too_brief(observed)
  local parts = observed and observed.parts
  return parts and #parts * stats.mean(parts, function(it) return it.samples end) < FEWEST_MOMENTS
end

---Only stacks tell MPI's start from the rest of a short run.
---@param measurement benchlua.Measurement
---@param observed benchlua.Observation?
---@return any
function timed_part.may_hide_startup(measurement, observed)
  local is_short = observed and not observed.profiles and wall(measurement) < SHORT_FOR_MPI
  return is_short and ranks.launcher { measurement.ok_runs[1] }
end

---@param whole benchlua.Bottleneck? of the whole runs
---@return benchlua.Bottleneck? # as far as it holds for a part of them
function timed_part.limit(whole)
  if not whole or THROUGHOUT[whole.kind] then return whole end
  return {
    kind = "unknown",
    limit = "unknown",
    evidence = "the objective times only a part of the run, and the collectors cover all of it",
    advice = "Make the timed part most of the run.",
    measures = whole.measures,
  }
end

return timed_part
