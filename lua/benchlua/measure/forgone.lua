-- What the recommended point gives up: to larger counts, and to points that were ruled out.

local grid = require "benchlua.model.grid"
local margins = require "benchlua.measure.margins"
local objective = require "benchlua.model.objective"
local tables = require "benchlua.base.tables"

local forgone = {}

---A smaller gain would be shown as 0%, so it counts as none.
local LEAST_GAIN = 0.005

---The winner's CPU time is worth a mention from this many times that of the smallest count.
local COSTLY = 1.15

---@param choice benchlua.Choice with a recommended point, as for all that follow
---@return benchlua.Measurement? # the first larger count that was cut off when it had lost
function forgone.outrun(choice)
  local chosen, is_time = assert(choice.recommended), objective.is_wall_time(choice.goal)
  return tables.find(is_time and chosen.count and choice.curve.measurements or {}, function(other)
    local bound = other.point.bound and other.point.bound / grid.work(choice.plan, other.params)
    return bound
      and other.count > chosen.count
      and objective.loss(choice.goal, bound, chosen.per_work.median) > 0
  end)
end

---What larger counts gave: they were cut off, failed, did worse, gained too inefficiently, or
---gained an unknown amount, nothing or little.
---@param choice benchlua.Choice
---@return ("outrun"|"fail"|"worse"|"wasteful"|"unclear"|"nothing"|"little")?
---@return benchlua.Measurement? # the next larger one, if it is "worse"
function forgone.by_more(choice)
  local chosen, best, goal = assert(choice.recommended), assert(choice.best), choice.goal
  local function is_larger(other) return other.count > chosen.count end
  local next_up = tables.find(choice.contenders, is_larger)
  if not next_up then
    local larger = tables.find(choice.curve.measurements, is_larger)
    return forgone.outrun(choice) and "outrun"
      or larger and not larger.conduct:is_sound() and "fail"
      or nil
  end
  local is_worse = not objective.as_good(goal, next_up.per_work.median, chosen.per_work.median)
    and margins.is_clearly_worse(choice.curve, next_up, chosen)
  if best == chosen and is_worse then return "worse", next_up end
  local gain = margins.loss(choice, chosen, best)
  if gain > objective.TOLERANCE and not margins.is_efficient(choice, best) then
    return "wasteful"
  end
  local nearest = best ~= chosen and best or next_up
  if not (chosen.point.ci and nearest.point.ci) then return "unclear" end
  local low, high = margins.loss_range(goal, chosen, nearest)
  if low <= 0 and high > objective.TOLERANCE then return "unclear" end
  return (gain < LEAST_GAIN or low <= 0) and "nothing" or "little"
end

---@param choice benchlua.Choice
---@return number? # its CPU time ÷ the baseline's, if that is notable
function forgone.cpu_time(choice)
  local own, before = choice.recommended.point, choice.curve.measured[1].point.cpus_used or 0
  local ratio = own.cpus_used
    and own.speedup
    and before > 0
    and own.cpus_used / before / own.speedup
  return ratio and ratio >= COSTLY and objective.is_speed(choice.goal) and ratio or nil
end

local function better(choice, among)
  return tables.filter(
    among,
    function(it) return it.median and margins.loss(choice, it, choice.recommended) < 0 end
  )
end

---@param choice benchlua.Choice
---@return benchlua.Measurement[] # the points that look better, and lost by their broken runs
function forgone.by_failing(choice)
  local is_sound = choice.recommended.conduct:is_sound()
  return tables.filter(
    better(choice, choice.curve.measurements),
    function(it) return not it.conduct:is_dependable() or is_sound and not it.conduct:is_sound() end
  )
end

---@param choice benchlua.Choice
---@param breakers benchlua.Measurement[] the points that break a limit
---@return benchlua.Measurement? # the best of them, if it is better
function forgone.by_limit(choice, breakers)
  local function loss(it) return margins.loss(choice, it, choice.recommended) end
  return tables.least(better(choice, breakers), loss)
end

---The largest share by which one of its runs misses a limit.
local function excess(measurement)
  local worst = 0
  for _, reading in ipairs(measurement.point.limits) do
    local is_missed = reading.median and not reading.kept and reading.breaches > 0
    local miss = is_missed and math.abs(reading.worst - reading.limit) or 0
    worst = math.max(worst, reading.limit == 0 and miss or miss / math.abs(reading.limit))
  end
  return worst
end

---@param breakers benchlua.Measurement[] where no point keeps the limits
---@return benchlua.Measurement # the one that misses them by least
function forgone.nearest(breakers) return assert(tables.least(breakers, excess)) end

return forgone
