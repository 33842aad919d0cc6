-- The limit of a program that loses nothing, or of a server or client that has no CPU left to use.

local format = require "benchlua.base.format"
local phrases = require "benchlua.diagnose.phrases"
local totals = require "benchlua.diagnose.timesheet.totals"

---@type benchlua.CauseFile
return {
  refines = { "none", "oversubscribed", "idle", "unknown" },
  applies = function(sheet, verdict)
    if verdict == "none" or not sheet.peer then return verdict == "none" end
    return sheet.fills or sheet.busiest >= totals.SATURATED and sheet.strain >= totals.SATURATED
  end,
  is_work = true,

  limit = "CPU",
  meaning = "The program keeps its CPUs busy with its work.",
  evidence = function(found)
    return ("the program keeps %s busy"):format(phrases.usage(found.sheet))
  end,
  advice = function(found)
    return "It needs less work or more CPUs."
      .. (found.sheet.tally and "" or " `benchlua explain` shows where the time goes.")
  end,
  server = {
    limit = "the server's CPU",
    because = "the server uses all its CPUs",
    evidence = function(found)
      local server = found.sheet
      return ("the server keeps %s busy, %s of that in the kernel, and the client %.2f"):format(
        phrases.usage(server),
        format.percent(server.all_threads.system / server.used),
        server.peer.used
      )
    end,
    advice = "It needs less work for each request, or more CPUs and the workers to use them.",
  },
  client = {
    limit = "the client's CPU",
    because = "the client is the limit, as it runs out of CPU",
    evidence = function(found)
      return phrases.exertion(found.sheet, "client")
        .. ", "
        .. phrases.while_the_server_idles(found.sheet)
    end,
    advice = phrases.NOTHING_OF_THE_SERVER
      .. "Give the client more threads or CPUs, or use a lighter one.",
  },
  both = {
    limit = "CPU, on both sides",
    because = "server and client both run out of CPU",
    evidence = function(found)
      local server, client = phrases.sides(found.sheet)
      return phrases.exertion(server, "server") .. ", and " .. phrases.exertion(client, "client")
    end,
    advice = "The server may be able to do more. Give the client more threads or CPUs to find out.",
  },
}
