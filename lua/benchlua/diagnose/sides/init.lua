-- Names the side that holds one point back, from the records of runs with a server.

local bottleneck = require "benchlua.diagnose.bottleneck"
local cpulist = require "benchlua.base.cpulist"
local evidence = require "benchlua.diagnose.evidence"
local json = require "benchlua.base.json"
local pair = require "benchlua.diagnose.sides.pair"
local rules = require "benchlua.diagnose.sides.rules"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local sides = {}

---@class benchlua.SideSummary
---@field name "server"|"client"
---@field cpus_used number?
---@field max_rss number? of its largest process
---@field tree_rss number? of all its processes together
---@field cpus string? those that it may use
---@field time benchlua.TimeShares? of all its threads
---@field workers number? how many threads share its work
---@field worker_time table<string, number>? shares of their time

local REMOTE = {
  kind = "unknown",
  limit = "unknown",
  evidence = "the client ran elsewhere",
  advice = "Run it on this machine to compare the two sides.",
}

local UNSAMPLED = {
  kind = "unknown",
  limit = "unknown",
  evidence = "the server's threads were not sampled",
  advice = "See the warnings about its collectors.",
}

local function summary(name, runs, side)
  local function median(of)
    return stats.median(
      tables.map(
        runs,
        function(run)
          return of(name == "server" and run.server or not run.remote and run or {}, run)
        end
      )
    )
  end
  return {
    name = name,
    cpus_used = median(
      function(own) return own.user and own.wall > 0 and (own.user + own.sys) / own.wall or nil end
    ),
    max_rss = median(function(own) return own.max_rss end),
    tree_rss = median(
      function(own, run) return own.tree_rss or run.metrics["threads.tree_rss"] end
    ),
    cpus = side and cpulist.format(side.cpus),
    time = side and evidence.shares(side),
    workers = side and side.workers,
    worker_time = side and side.time,
  }
end

local function verdict(both)
  local server, client = both.server, both.client
  local rule =
    assert(tables.find(rules, function(each) return each.matches(server, client, both) end))
  return {
    side = rule.side,
    kind = rule.kind,
    limit = rule.limit,
    because = rule.because,
    evidence = rule.evidence(server, client, both),
    advice = type(rule.advice) == "function" and rule.advice(both) or rule.advice,
    cpus = rule.kind == "competition" and pair.parting(both) or nil,
  }
end

---@param runs benchlua.Run[] one point's, all ok and with a server
---@param machine benchlua.Machine
---@param goal benchlua.Objective
---@return benchlua.Bottleneck
---@return benchlua.SideSummary[] # the server, and then the client
function sides.judge(runs, machine, goal)
  local context = { machine = machine, objective = goal }
  local alone = runs[1].remote and REMOTE or assert(bottleneck.judge(runs, context))
  local both = alone.kind ~= "unknown" and pair.gather(runs, machine) or nil
  local summaries = json.list {
    summary("server", runs, both and both.server),
    summary("client", runs, both and both.client),
  }
  return both and verdict(both) or alone.kind == "unknown" and alone or UNSAMPLED, summaries
end

return sides
