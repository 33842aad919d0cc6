-- Every worker of a server holds a request, more requests wait, and CPUs stand idle.

local peers = require "benchlua.diagnose.timesheet.peers"
local phrases = require "benchlua.diagnose.phrases"
local totals = require "benchlua.diagnose.timesheet.totals"

---@type benchlua.CauseFile
return {
  refines = { "serial", "waiting" },
  applies = function(sheet, verdict)
    if not (sheet.scope.serves and sheet.has_backlog) or sheet.is_full then return false end
    local time = assert(sheet.worker_time)
    local is_one_thread = verdict == "serial" and sheet.workers < peers.MORE
    return time.running + time.queued + time.timer + time.disk >= totals.SATURATED
      and not is_one_thread
  end,

  meaning = "Requests wait for a worker of the server, while CPUs stand idle.",
  server = {
    limit = "the number of the server's workers",
    because = "the server has too few workers",
    evidence = function(found)
      local server = found.sheet
      return ("the server has %s for %s, which %s free only %s of the time, and it uses %s"):format(
        phrases.count(server.workers, "worker"),
        phrases.count(server.connections, "connection"),
        server.workers < peers.MORE and "is" or "are",
        phrases.share(found, "idle"),
        phrases.usage(server)
      )
    end,
    advice = "Give it more workers: requests wait for one while CPUs stand idle.",
  },
}
