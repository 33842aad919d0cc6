-- Threads are blocked on I/O.

local format = require "benchlua.base.format"
local peers = require "benchlua.diagnose.timesheet.peers"
local phrases = require "benchlua.diagnose.phrases"

---If on average this many workers wait for storage, one of them does for much of the time.
local OFTEN = 0.4

---Fewer bytes a second are not worth a mention.
local SOME_TRAFFIC = 1024

---While one worker waits for the disk, the others may wait for that worker.
local function holds_up_others(sheet)
  return sheet.workers and sheet.workers >= peers.MORE and sheet.threads.disk >= OFTEN
end

---@type benchlua.CauseFile
return {
  waits = { "disk" },
  takes = function(account)
    return holds_up_others(account.sheet) and { lock = 1, other = 1 } or nil
  end,
  is_local = true,
  is_common = true,
  blames = "waiters",

  label = "storage",
  meaning = "Threads wait for storage.",
  because = "they wait for storage",
  evidence = function(found)
    local sheet = found.sheet
    local traffic = sheet.traffic >= SOME_TRAFFIC
      and (", which moves %s/s"):format(format.bytes(sheet.traffic))
    return ("%s wait for storage%s"):format(phrases.threads(sheet.threads.disk), traffic or "")
  end,
  advice = "Use faster storage, fewer syncs or larger requests.",
  server = {
    limit = "the server's storage",
    because = "the server waits for storage",
    evidence = function(found)
      return ("the server's workers wait for storage%s %s of the time, and it uses only %s"):format(
        holds_up_others(found.sheet) and ", or for one that does," or "",
        phrases.share(found, "disk"),
        phrases.usage(found.sheet)
      )
    end,
    advice = "Use faster storage, or let the server sync less often or for more requests at once.",
  },
  client = {
    limit = "the client's storage",
    because = "the client is the limit, as it waits for storage",
    evidence = function(found)
      return ("the client waits for storage %s of the time, %s"):format(
        phrases.share(found, "disk"),
        phrases.while_the_server_idles(found.sheet)
      )
    end,
    advice = phrases.NOTHING_OF_THE_SERVER .. "Let the client read and write less, or from memory.",
  },
}
