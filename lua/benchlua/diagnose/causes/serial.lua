-- CPUs stand idle while one thread has work. Only stacks tell that from `imbalance`: see
-- stacks/blame.lua. A last, large piece of parallel work reads as this if only it runs its code.

local format = require "benchlua.base.format"
local peers = require "benchlua.diagnose.timesheet.peers"
local phrases = require "benchlua.diagnose.phrases"
local surplus = require "benchlua.diagnose.surplus"
local totals = require "benchlua.diagnose.timesheet.totals"
local weights = require "benchlua.diagnose.stacks.weights"

---A watch with neither perf events nor ptrace has only the stacks of blocked threads.
local function saw_what_ran(sheet)
  return sheet.tally and weights.share(sheet.tally.work, function(it) return it.frames[1] end) > 0
end

---@type benchlua.CauseFile
return {
  idles = function(sheet)
    return not sheet.peer and sheet.used + sheet.threads.queued >= totals.SOME_WORK
  end,
  takes = function(account) return surplus.is_paced(account.sheet) and surplus.part(account) or nil end,
  refines = { "cpu" },
  applies = function(sheet)
    return sheet.scope.serves and not sheet.fills and sheet.strain > sheet.peer.strain + peers.LEAD
  end,
  blames = "runners",
  runs_alone = true,

  limit = "serial work",
  meaning = "Threads idle or spin while one runs code that is not parallel.",
  because = function(found)
    return saw_what_ran(found.sheet) and "part of the work is serial"
      or "too few threads have work, as it is serial or uneven"
  end,
  evidence = function(found)
    local busiest = found.sheet.busiest
    local one = busiest >= totals.SATURATED
      and (", though one thread works %s of the time"):format(format.percent(math.min(1, busiest)))
    return ("it keeps only %s busy%s"):format(phrases.usage(found.sheet), one or "")
  end,
  advice = function(found)
    return saw_what_ran(found.sheet)
        and "Make that part parallel, shorten it, or let it overlap the rest."
      or "Look for a phase that one thread does alone, or for work that is split unevenly or into too few pieces."
  end,
  server = {
    limit = "one thread of the server",
    because = "a thread of the server is always busy, while CPUs stand idle",
    evidence = function(found)
      local server = found.sheet
      local one = phrases.busy_thread(server, "server")
      return ("%sthe server uses %s, and the client %.2f"):format(
        one and one .. ", " or "",
        phrases.usage(server),
        server.peer.used
      )
    end,
    advice = function(found)
      if found.sheet.connections and not found.sheet.has_backlog then
        return "If the server gives each connection a worker, open more connections. "
          .. "If not, spread that thread's work over more workers."
      end
      return "Spread that thread's work over more workers or servers, or make each request cheaper."
    end,
  },
}
