-- A scope is a set of processes that a run measures: the command, its part on one node, a server or
-- its client. Each scope says where the run's record has its figures.

local tables = require "benchlua.base.tables"

local scopes = {}

---@class benchlua.RecordedScope
---@field name string? a side's or a node's
---@field prefix string of its own collectors and their metrics
---@field host string the same for those of its machine
---@field used fun(run: benchlua.Run): table its `user`, `sys`, `cpus` and the like, where known
---@field peer benchlua.RecordedScope? the one that it exchanges requests with
---@field serves boolean? it is the one that answers them
---@field nodes benchlua.RecordedScope[]? those that were sampled, if it ran elsewhere

---These come from the machine's collectors, but describe only the command's CPUs and cgroup.
local OF_THE_COMMAND = tables.set { "cpu.allowed", "cpu.others" }

local function nothing() return {} end

local function node_scope(name)
  return { name = name, prefix = name .. "/", host = name .. "/", used = nothing }
end

local function nodes_of(runs)
  local names = {}
  for _, run in ipairs(runs) do
    for collector in pairs(run.collectors) do
      local name = collector:match "^(.+)/threads$"
      if name and not (run.server and name == "server") then names[name] = true end
    end
  end
  return tables.map(tables.keys(names), node_scope)
end

---@param runs benchlua.Run[] of one point; not empty
---@return benchlua.RecordedScope[] # the command's is the last
function scopes.of(runs)
  local command = { prefix = "", host = "", used = function(run) return run end }
  if runs[1].remote then
    command.nodes, command.used = nodes_of(runs), nothing
  end
  if not runs[1].server then return { command } end
  local server = { name = "server", prefix = "server/", host = "", serves = true, peer = command }
  server.used = function(run) return run.server or {} end
  command.name, command.peer = "client", server
  return { server, command }
end

---A scope's own metric, or else its machine's if that holds for it too.
---@param scope benchlua.RecordedScope
---@param run benchlua.Run
---@param name string as "threads.queued"
---@return number?
function scopes.metric(scope, run, name)
  local own = run.metrics[scope.prefix .. name]
  if own or scope.prefix == scope.host or OF_THE_COMMAND[name] then return own end
  local collector = name:match "^[^.]*"
  if collector == "threads" or run.collectors[scope.prefix .. collector] then return nil end
  return run.metrics[scope.host .. name]
end

---The names under which a run has one collector of a scope, on any node.
---@param scope benchlua.RecordedScope
---@param run benchlua.Run
---@param collector string
---@return string[]
function scopes.collectors(scope, run, collector)
  return tables.filter(tables.keys(run.collectors), function(name)
    local prefix = name:match("^(.-)" .. collector .. "$")
    return prefix == scope.prefix or scope.nodes and prefix and prefix:find "/$"
  end)
end

return scopes
