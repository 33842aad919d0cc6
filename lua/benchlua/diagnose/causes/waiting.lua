-- Threads sleep, or wait while none of them works.

local phrases = require "benchlua.diagnose.phrases"
local totals = require "benchlua.diagnose.timesheet.totals"

---A program that uses under 0.1 CPUs while other tasks use half of one may be waiting for them.
local HARDLY, BUSY = 0.1, 0.5

---@type benchlua.CauseFile
return {
  waits = { "sleep" },
  idles = function(sheet)
    return not sheet.peer and sheet.used + sheet.threads.queued < totals.SOME_WORK
  end,
  is_common = true,
  blames = "waiters",

  meaning = "Threads sleep, or wait for something outside the program.",
  because = function(found)
    return found.account.reference.sheet and "it waits, and more threads do not shorten that"
      or "it waits"
  end,
  evidence = function(found)
    local sheet = found.sheet
    local others = sheet.used < HARDLY
      and sheet.strangers >= BUSY
      and (", while other tasks, which may be doing its work, use %.2f CPUs"):format(
        sheet.strangers
      )
    return ("it sleeps, and keeps only %s busy%s"):format(phrases.usage(sheet), others or "")
  end,
  advice = "It waits for a timer, a pipe or a socket: look at what is on the other end.",
  server = {
    label = "sleep",
    meaning = "Workers wait for a timer.",
    limit = "the server's sleep",
    because = "the server's workers sleep while they hold a request",
    evidence = function(found)
      return ("the server's workers wait for timers %s of the time"):format(
        phrases.share(found, "waiting")
      )
    end,
    advice = "Find the delay in the server or in the request. More connections may help.",
  },
  client = {
    limit = "the client's pauses",
    because = "the client is the limit, as it pauses between requests",
    evidence = function(found)
      return ("the client sleeps %s of the time, %s"):format(
        phrases.share(found, "waiting"),
        phrases.while_the_server_idles(found.sheet)
      )
    end,
    advice = phrases.NOTHING_OF_THE_SERVER .. "Raise the client's rate, or take out its pauses.",
  },
}
