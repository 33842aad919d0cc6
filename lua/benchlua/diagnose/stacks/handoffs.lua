-- Tells whether threads wait only because each piece of work is about as short as handing it over.
-- That shows as a runtime's chores, and as moments in which all threads are waking each other.

local tables = require "benchlua.base.tables"
local weights = require "benchlua.diagnose.stacks.weights"

local handoffs = {}

---A sleeping thread takes tens of microseconds to wake. If each CPU sees a thread go to sleep this
---often, in seconds, then threads that all sleep are waking each other and await nothing outside.
local BRIEF = 300e-6

---If hand-offs are this share of the waiting, the other waits are taken to be hand-offs too.
local PERVASIVE = 0.4

---A slow stage spends about a twentieth of its time on hand-offs. One that spends this share is not
---what the others wait for.
local MUCH_HANDING = 0.2

---Hand-offs count from this share of the CPUs' time, since the edges of any phase cost some.
local NOTABLE = 0.05

local FOR_EACH_OTHER = tables.set { "futex", "barrier", "join", "spin" }

local NO_CHARGE = { spinning = 0, idle = 0, waits = {}, holds = {}, runners = {} }

local function seconds_of(charge) return charge.spinning + charge.idle end

local function is_handing(stack) return stack.chore and stack.chore.cause == "overhead" end

---For each thread, the moments in hand-offs and at work. One that has been woken is still being
---handed its work, unless it only queues as all CPUs are busy.
local function count_moments(sheet)
  local handing, working = {}, {}
  for _, profile in ipairs(sheet.profiles) do
    for moment in profile:moments() do
      local spare = sheet.count
      for _, stack in pairs(moment.stacks) do
        spare = spare - ((stack.working or stack.kind == "gc") and 1 or 0)
      end
      for id, stack in pairs(moment.stacks) do
        local is_late = stack.wait == "ready" and stack.kind ~= "lock" and spare > 0
        local sums = (is_late or is_handing(stack)) and handing or stack.working and working
        if sums then tables.add(sums, profile.threads[id], 1) end
      end
    end
  end
  return handing, working
end

---A thread that sets the pace works steadily. If it keeps handing over, the others only seem to
---wait for its work.
local function runners_keep_handing_over(sheet)
  local handing, working = count_moments(sheet)
  local own, all = 0, 0
  for _, cause in ipairs { "serial", "imbalance" } do
    for thread, seconds in pairs((sheet.tally.charges[cause] or NO_CHARGE).runners) do
      local moments = handing[thread]
      own = own + (moments and seconds * moments / (moments + (working[thread] or 0)) or 0)
      all = all + seconds
    end
  end
  return own > MUCH_HANDING * all
end

local function weigh(sheet)
  local tally, is_brief = sheet.tally, sheet.count < BRIEF * sheet.waits
  local function seconds(cause) return seconds_of(tally.charges[cause] or NO_CHARGE) end
  local asleep = tally.charges.waiting or NO_CHARGE
  local parts = {
    other = 1,
    waiting = is_brief
        and weights.share(asleep.waits, function(it) return FOR_EACH_OTHER[it.kind] end)
      or 0,
  }
  local handing = seconds "overhead" + seconds "other" + parts.waiting * seconds "waiting"
  local awaiting = seconds "serial" + seconds "imbalance"
  if handing < NOTABLE * sheet.count * tally.seconds then
    parts = {}
  elseif handing >= PERVASIVE * (handing + awaiting) or runners_keep_handing_over(sheet) then
    parts.serial, parts.imbalance = 1, 1
  end
  parts.lock = weights.share((tally.charges.lock or NO_CHARGE).holds, is_handing)
  return parts
end

---Each batch of a timesheet has the same tally.
local parts_of = tables.memo(function(_, sheet)
  -- Threads that keep each other from their CPUs would wait however large the pieces were.
  return sheet.is_crowded and {} or weigh(sheet)
end)

---@param sheet benchlua.Timesheet with a tally
---@return table<string, number> # by cause, the part of its time that is only hand-offs
function handoffs.parts(sheet) return parts_of(sheet.tally, sheet) end

return handoffs
