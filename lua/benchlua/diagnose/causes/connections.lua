-- A server and its client mostly wait for each other, as they take turns over too few connections.

local phrases = require "benchlua.diagnose.phrases"
local totals = require "benchlua.diagnose.timesheet.totals"

---@type benchlua.CauseFile
return {
  refines = { "idle", "oversubscribed", "unknown" },
  applies = function(sheet)
    return sheet.take_turns and math.max(sheet.strain, sheet.peer.strain) < totals.SATURATED
  end,
  side = "client",

  meaning = "The client has too few requests under way to keep either side busy.",
  client = {
    limit = "the number of the client's connections",
    because = "the client is the limit, as it has too few requests under way",
    evidence = function(found)
      local server, client = phrases.sides(found.sheet)
      return ("over %s the two take turns: the server uses %.2f CPUs, and the client %.2f"):format(
        phrases.count(server.connections, "connection"),
        server.used,
        client.used
      )
    end,
    advice = "These numbers show the time of a round trip, and not what the server can do. "
      .. "Open more connections, or send several requests at once.",
  },
}
