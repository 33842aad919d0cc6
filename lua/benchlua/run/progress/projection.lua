-- The time of the whole job, from a window of it.

local drift = require "benchlua.run.progress.drift"

local projection = {}

---@class benchlua.Projection
---@field startup number seconds before the first unit of work
---@field origin number the count at which the run began; 0 unless it went on from an earlier one
---@field seconds number? of the whole job
---@field interval benchlua.Interval?

---A machine's speed wanders over seconds, minutes and hours, so a longer job does not average it
---out. The rest of the job may differ from the window by this many times the scatter of the
---window's parts.
local SCATTERS = 2

---A few parts may agree by chance, so the uncertainty is at least this share divided by their
---number.
local WANDERING = 0.08

---An event that was not seen in n units may still occur in 3 of every n (the rule of three). It is
---assumed to double their time.
local UNSEEN = 3

---A run has continued from a restart file if its first count came too soon: at the measured rate it
---would have taken TOO_SOON times as long, plus SLACK seconds.
local TOO_SOON, SLACK = 2, 1

---@param marks benchlua.Marks
---@param found benchlua.Steadiness
---@param total number?
---@return benchlua.Projection
function projection.of(marks, found, total)
  local time, work = marks.times[1], marks.works[1]
  local is_resumed = work > TOO_SOON * (marks.works[2] - work)
    and work / found.rate > TOO_SOON * time + SLACK
  local made = { origin = is_resumed and work or 0 }
  made.startup = math.max(0, time - math.max(0, work - made.origin) / found.rate)
  if not (total and found.is_steady) then return made end
  local rest = (total - found.middle.work + made.origin) / found.rate
  local wandering = math.max(SCATTERS * found.scatter, WANDERING / found.parts)
  local share = math.max(found.error, found.skipped, wandering, UNSEEN / found.units)
  local doubt = math.abs(rest) * share + found.swing
  local reach = drift.reach(found, total)
  made.seconds = math.max(found.middle.time + rest, made.startup)
  made.interval = {
    math.max(0, made.seconds - doubt) / (1 - math.min(0, reach)),
    (made.seconds + doubt) * (1 + math.max(0, reach)),
  }
  return made
end

return projection
