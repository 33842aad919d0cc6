-- Decides when a job's rate has been measured for long enough. It is a pure function of the marks.

local drift = require "benchlua.run.progress.drift"
local steady = require "benchlua.run.progress.steady"

local schedule = {}

---A checkpoint may still be to come, so even a precise rate is watched for LEAST_SHARE of the job.
---That time is kept between SHORTEST and LONGEST seconds, and is USUAL if the job's length is not
---known.
local LEAST_SHARE, SHORTEST, LONGEST, USUAL = 0.1, 2, 30, 20

---After PATIENCE times that long, a rate with an error of FAIR is accepted, and the accepted error
---grows with the time. Once it reaches `steady.LOOSE`, benchlua stops waiting for a steady rate.
local PATIENCE, FAIR = 1.3, 0.05

---A run should take at most a fifth of its job. It aims at BUDGET, because the job may be shorter
---than projected. The limit is dropped if it would leave under LEAST_ROOM seconds to measure.
local BUDGET, LEAST_ROOM = 1 / 6, 10

---A window needs ENOUGH_GAPS intervals between marks, or FEWEST_GAPS once time is up. A rate is not
---given up as unsteady before GAPS_TO_SETTLE.
local ENOUGH_GAPS, FEWEST_GAPS, GAPS_TO_SETTLE = 12, 8, 20

---A judgement takes some milliseconds, so the next waits until the time has grown by this share.
local GROWTH = 0.04

---The later window takes these seconds, which is enough for a few hundred stacks.
schedule.LATER = 3

---@param marks benchlua.Marks not empty
---@param rules benchlua.SteadyRules
---@param judged number the time of the last mark at the last judgement
---@return boolean # whether another is worth its cost
function schedule.is_due(marks, rules, judged)
  local now = marks.times[#marks.times]
  return now - judged >= GROWTH * (now - math.max(marks.times[1], rules.skip or 0))
end

---The length of the later window: a whole number of periods, or of steps if there is no period.
---@param marks benchlua.Marks
---@param rules benchlua.ProgressField
---@param period number?
---@return integer cycles
---@return number seconds of each
function schedule.later(marks, rules, period)
  local cycle = period or marks.times[#marks.times] - marks.times[#marks.times - 1]
  return math.ceil(math.min(schedule.LATER, rules.measure or math.huge) / cycle), cycle
end

---The seconds that BUDGET leaves for measuring from the mark `first`, after the set-up and the
---later window.
---@param found {rate: number, period: number?}
local function room_for(marks, rules, first, found)
  if rules.measure or not rules.total then return math.huge end
  local cycles, cycle = schedule.later(marks, rules, found.period)
  local whole = marks.times[1] + rules.total / found.rate
  local room = BUDGET * whole - marks.times[first] - cycles * cycle
  return room >= LEAST_ROOM and room / (1 + GROWTH) or math.huge
end

local function usual_seconds(total, rate)
  return total and math.max(SHORTEST, math.min(LONGEST, LEAST_SHARE * total / rate)) or USUAL
end

---@param lateness number the time so far, divided by the time after which FAIR is accepted
local function is_precise(found, gaps, precision, lateness)
  if lateness < 1 then return gaps >= ENOUGH_GAPS and found.error <= precision end
  return found.error <= math.max(precision, FAIR * lateness)
end

---@param marks benchlua.Marks so far
---@param rules benchlua.SteadyRules
---@return benchlua.Steadiness? # nil while the run should go on
function schedule.judge(marks, rules)
  local first, last = steady.span(marks, rules)
  if not first then return nil end
  local now, total = marks.times[last], rules.total
  local seconds, rate = now - marks.times[first], steady.rate_between(marks, first, last)
  local usual = usual_seconds(total, rate)
  local least = rules.measure or usual
  local is_cut_short = now >= (rules.limit or math.huge) and seconds >= (rules.measure or SHORTEST)
  local is_early = seconds < math.min(least, room_for(marks, rules, first, { rate = rate }))
  if is_early and not is_cut_short then return nil end

  local found = assert(steady.conclude(marks, rules))
  local most = steady.LOOSE / FAIR * math.max(least, PATIENCE * usual)
  local is_lost = seconds >= most and last - first >= GAPS_TO_SETTLE
  if is_lost or is_cut_short or rules.skip and rules.measure then return found end
  local gaps, is_long = last - found.first, now - marks.times[found.first] >= least
  if not found.is_steady or gaps < FEWEST_GAPS then return nil end

  local room = room_for(marks, rules, first, found)
  if seconds >= room then return (is_long or not found.skips_a_pause) and found or nil end
  local lateness = seconds / (rules.measure or PATIENCE * (room < most and LONGEST or usual))
  local may_drift = drift.is_likely(found, total)
    or not rules.measure and drift.may_yet_show(found, total, math.min(room, most) / seconds)
  if is_long and not may_drift and is_precise(found, gaps, rules.precision, lateness) then
    return found
  end
end

return schedule
