-- Threads queue behind each other for all the CPUs that they are allowed.

local phrases = require "benchlua.diagnose.phrases"
local surplus = require "benchlua.diagnose.surplus"

---If there are enough CPUs, threads queue only briefly as they wake up. If they queue for this
---share of the time that they run, something keeps them on too few.
local STUCK = 0.75

---@type benchlua.CauseFile
return {
  withholds = function(sheet, slots)
    local own = sheet.queued_behind.own
    if sheet.peer then return not sheet.competes and own or nil end
    if sheet.crowding > 0 and slots > sheet.reach then
      return (slots - sheet.allowed) * sheet.crowding
    end
    local is_stuck = own >= STUCK * math.max(1, sheet.used)
      and own > sheet.threads.lock + sheet.threads.sleep
    return is_stuck and own or nil
  end,
  -- The reference used more CPUs than it asked for, and now there are none left to use.
  takes = function(account)
    local sheet = account.sheet
    return sheet.is_crowded and not surplus.is_paced(sheet) and surplus.part(account) or nil
  end,
  is_symptom = function(sheet) return sheet.peer end, -- a server may have more workers than CPUs
  is_local = true,

  label = "too few CPUs",
  limit = "too many threads",
  meaning = "There are more threads than CPUs.",
  because = "there are more of them than CPUs",
  evidence = function(found)
    local sheet = found.sheet
    return ("%s are ready to run, and share %.2f of %s"):format(
      phrases.threads(sheet.used + sheet.threads.queued),
      sheet.used,
      phrases.count(sheet.allowed, "CPU")
    )
  end,
  advice = "Use no more threads than CPUs.",
  server = {
    label = "wait for a CPU",
    meaning = "Workers have a request, and wait for a CPU to run on.",
  },
}
