-- Which side is the limit, and why. The first rule that matches wins; docs/causes.md mirrors them.

local cpulist = require "benchlua.base.cpulist"
local format = require "benchlua.base.format"
local general = require "benchlua.diagnose.rules"
local pair = require "benchlua.diagnose.sides.pair"
local strain = require "benchlua.diagnose.sides.strain"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local percent, spends, outdoes = format.percent, strain.spends, strain.outdoes
local is_full, is_saturated, is_listening = strain.is_full, strain.is_saturated, strain.is_listening
local SATURATED = strain.SATURATED

---A side with a smaller share of the CPU time does not compete with the other.
local MINOR = 0.15

local function count(number, noun) return text.count(math.floor(number + 0.5), noun) end

local function usage(side) return ("%.2f of its %s"):format(side.used, count(side.allowed, "CPU")) end

local function idleness(server)
  if not server.time then return "the server uses " .. usage(server) end
  return ("the server's workers wait for requests %s of the time"):format(
    percent(spends(server, "socket", "due"))
  )
end

local function exertion(side)
  if side.busiest < SATURATED or not side.time then
    return ("the %s keeps %s busy"):format(side.name, usage(side))
  end
  return ("a thread of the %s is busy %s of the time"):format(
    side.name,
    percent(math.min(1, side.busiest))
  )
end

local NOTHING_OF_THE_SERVER = "These numbers say nothing of what the server can do. "

---@alias benchlua.OfSides fun(a: benchlua.SideEvidence, b: benchlua.SideEvidence, both): any

---@class benchlua.SideRule
---@field side "server"|"client"|"both"?
---@field kind string
---@field limit string to follow "the limit is"
---@field because string to follow "Why 2 threads give 1.1× and not 2×:"
---@field matches benchlua.OfSides
---@field evidence benchlua.OfSides gives a clause
---@field advice string|fun(both: benchlua.Pair): string

---A rule for any program, applied to one side. Where both suffer, it is the busier one's.
---@return benchlua.SideRule
local function borrowed(kind, name)
  local rule = assert(tables.find(general, function(each) return each.kind == kind end))
  local function own(server, client) return name == "server" and server or client end
  return {
    side = name,
    kind = kind,
    limit = ("%s, for the %s"):format(rule.limit, name),
    because = ("the %s is held back by %s"):format(name, rule.limit),
    matches = function(server, client)
      local side, other = own(server, client), own(client, server)
      local is_shared = rule.matches(other)
        and strain.is_pressed(other, side)
        and other.used > side.used
      return rule.matches(side) and strain.is_pressed(side, other) and not is_shared
    end,
    evidence = function(server, client)
      return ("in the %s, %s"):format(name, rule.evidence(own(server, client)))
    end,
    advice = (name == "client" and NOTHING_OF_THE_SERVER or "") .. rule.advice,
  }
end

---@type benchlua.SideRule[]
return {
  borrowed("throttled", "server"),
  borrowed("throttled", "client"),
  borrowed("memory", "server"),
  borrowed("memory", "client"),
  {
    side = "server",
    kind = "disk",
    limit = "the server's storage",
    because = "the server waits for storage",
    -- While one worker waits for the disk, the others may wait for that worker.
    matches = function(server)
      local is_behind_one = server.disk >= 0.4 and spends(server, "disk", "lock", "other") >= 0.3
      return not is_full(server) and (spends(server, "disk") >= 0.25 or is_behind_one)
    end,
    evidence = function(server)
      return ("on average %.1f of the server's threads wait for storage, and it uses only %s"):format(
        server.disk,
        usage(server)
      )
    end,
    advice = "Use faster storage, or let the server sync less often or for more requests at once.",
  },
  borrowed("neighbor", "server"),
  borrowed("neighbor", "client"),
  {
    side = "server",
    kind = "lock",
    limit = "a lock in the server",
    because = "the server's workers take turns at a lock",
    -- With no CPU to spare, a lock's holder is preempted, and waiting for it is only a symptom.
    matches = function(server)
      local locked = spends(server, "lock")
      return locked >= math.max(0.3, spends(server, "socket", "due"))
        and (not is_full(server) or locked >= 2 * spends(server, "queued"))
    end,
    evidence = function(server)
      return ("the server's workers wait for each other %s of the time, and it uses %s"):format(
        percent(server.time.lock),
        usage(server)
      )
    end,
    advice = "Spread the requests over more rows or keys, or hold the lock for less time. "
      .. "More workers or connections will only wait longer.",
  },
  {
    side = "both",
    kind = "competition",
    limit = "the CPUs that server and client share",
    because = "server and client compete for the same CPUs",
    -- With one connection they take turns, wherever they run.
    matches = function(server, client, both)
      local used, queued = server.used + client.used, server.queued + client.queued
      local is_crowded = (is_full(server) or is_full(client)) and queued >= 0.15 * used
        or math.min(server.queued, client.queued) >= 0.3
          and used < #both.shared - 0.7
          and math.min(server.load, client.load) >= SATURATED
      return both.shared[1]
        and is_crowded
        and math.min(server.used, client.used) >= MINOR * used
        and (both.connections or math.huge) >= 1.5
    end,
    evidence = function(server, client, both)
      return ("the server uses %.2f CPUs and the client %.2f, and on average %.1f of their threads wait for CPU %s"):format(
        server.used,
        client.used,
        server.queued + client.queued,
        cpulist.format(both.shared)
      )
    end,
    advice = function(both)
      local parting = pair.parting(both)
      if not parting then return "With one CPU they cannot be separated: use a larger machine." end
      return ('Separate them: give the server `cpus = "%s"`, and the experiment `cpus = "%s"`.'):format(
        parting.server,
        parting.client
      )
    end,
  },
  {
    side = "server",
    kind = "cpu",
    limit = "the server's CPU",
    because = "the server uses all its CPUs",
    matches = function(server, client, both)
      local takes_most = both.shared[1] and client.used < MINOR * (server.used + client.used)
      return is_full(server)
        and (takes_most or strain.fills_its_cpus(server) and outdoes(server, client))
    end,
    evidence = function(server, client)
      return ("the server keeps %s busy, %s of that in the kernel, and the client %.2f"):format(
        usage(server),
        percent(server.kernel / server.used),
        client.used
      )
    end,
    advice = "It needs less work for each request, or more CPUs and the workers to use them.",
  },
  {
    side = "client",
    kind = "cpu",
    limit = "the client's CPU",
    because = "the client is the limit, as it runs out of CPU",
    matches = function(server, client, both)
      local takes_most = both.shared[1] and server.used < MINOR * (server.used + client.used)
      return outdoes(client, server) or is_full(client) and takes_most
    end,
    evidence = function(server, client) return exertion(client) .. ", while " .. idleness(server) end,
    advice = NOTHING_OF_THE_SERVER .. "Give the client more threads or CPUs, or use a lighter one.",
  },
  {
    side = "server",
    kind = "workers",
    limit = "the number of the server's workers",
    because = "the server has too few workers",
    matches = function(server, client, both)
      local is_occupied = spends(server, "running", "queued", "timer", "disk") >= SATURATED
      local lone_and_busy = (server.workers or 1) < 1.5 and is_saturated(server)
      return is_occupied
        and not lone_and_busy
        and not is_full(server)
        and (strain.has_room(client) or outdoes(server, client))
        and (both.connections or 0) >= 1.5 * server.workers
    end,
    evidence = function(server, _, both)
      return ("the server has %s for %s, which %s free only %s of the time, and it uses %s"):format(
        count(server.workers, "worker"),
        count(both.connections, "connection"),
        server.workers < 1.5 and "is" or "are",
        percent(spends(server, "socket", "due", "other")),
        usage(server)
      )
    end,
    advice = "Give it more workers: requests wait for one while CPUs stand idle.",
  },
  {
    side = "server",
    kind = "serial",
    limit = "one thread of the server",
    because = "a thread of the server is always busy, while CPUs stand idle",
    matches = function(server, client) return outdoes(server, client) end,
    evidence = function(server, client)
      return ("%s, the server uses %s, and the client %.2f"):format(
        exertion(server),
        usage(server),
        client.used
      )
    end,
    advice = function(both)
      if (both.connections or math.huge) < 1.5 * (both.server.workers or 1) then
        return "If the server gives each connection a worker, open more connections. "
          .. "If not, spread that thread's work over more workers."
      end
      return "Spread that thread's work over more workers or servers, or make each request cheaper."
    end,
  },
  {
    side = "both",
    kind = "cpu",
    limit = "CPU, on both sides",
    because = "server and client both run out of CPU",
    matches = function(server, client) return is_saturated(server) and is_saturated(client) end,
    evidence = function(server, client) return exertion(server) .. ", and " .. exertion(client) end,
    advice = "The server may be able to do more. Give the client more threads or CPUs to find out.",
  },
  {
    side = "server",
    kind = "waiting",
    limit = "the server's sleep",
    because = "the server's workers sleep while they hold a request",
    -- A server may look for work on a timer, but then its client is not waiting for it.
    matches = function(server, client, both)
      return spends(server, "timer", "due") >= 0.5
        and is_listening(client)
        and not strain.take_turns(both)
    end,
    evidence = function(server)
      return ("the server's workers wait for timers %s of the time"):format(
        percent(spends(server, "timer", "due"))
      )
    end,
    advice = "Find the delay in the server or in the request. More connections may help.",
  },
  {
    side = "client",
    kind = "disk",
    limit = "the client's storage",
    because = "the client is the limit, as it waits for storage",
    matches = function(server, client)
      return spends(client, "disk") >= 0.3 and is_listening(server)
    end,
    evidence = function(server, client)
      return ("the client waits for storage %s of the time, while %s"):format(
        percent(client.time.disk),
        idleness(server)
      )
    end,
    advice = NOTHING_OF_THE_SERVER .. "Let the client read and write less, or from memory.",
  },
  {
    side = "client",
    kind = "waiting",
    limit = "the client's pauses",
    because = "the client is the limit, as it pauses between requests",
    matches = function(server, client)
      return spends(client, "timer", "due") >= 0.6 and is_listening(server)
    end,
    evidence = function(server, client)
      return ("the client sleeps %s of the time, while %s"):format(
        percent(spends(client, "timer", "due")),
        idleness(server)
      )
    end,
    advice = NOTHING_OF_THE_SERVER .. "Raise the client's rate, or take out its pauses.",
  },
  {
    side = "client",
    kind = "connections",
    limit = "the number of the client's connections",
    because = "the client is the limit, as it has too few requests under way",
    matches = function(server, _, both)
      return strain.take_turns(both)
        and server.queued < server.allowed
        and spends(server, "socket", "due") > spends(server, "timer", "lock", "disk")
    end,
    evidence = function(server, client, both)
      return ("over %s the two take turns: the server uses %.2f CPUs, and the client %.2f"):format(
        count(both.connections, "connection"),
        server.used,
        client.used
      )
    end,
    advice = "These numbers show the time of a round trip, and not what the server can do. "
      .. "Open more connections, or send several requests at once.",
  },
  {
    kind = "unknown",
    limit = "unknown",
    because = "the evidence does not tell which side is the limit",
    matches = function() return true end,
    evidence = function(server, client)
      return ("neither side is saturated: the server uses %s, and the client %.2f"):format(
        usage(server),
        client.used
      )
    end,
    advice = "The client may pace itself, or the server may wait for a lock or for another server. "
      .. "Try more connections: if the result grows with them, the server had room.",
  },
}
