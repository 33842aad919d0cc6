-- The evidence on a server and its client, each gathered as for a program of its own.

local account = require "benchlua.diagnose.why.account"
local cpulist = require "benchlua.base.cpulist"
local evidence = require "benchlua.diagnose.evidence"
local neighbors = require "benchlua.diagnose.neighbors"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local pair = {}

---@class benchlua.SideEvidence : benchlua.Evidence
---@field name "server"|"client"
---@field cpus integer[] those that its working threads may use
---@field time table<string, number>? shares of its workers' time; absent if too few were sampled
---@field workers number? how many threads share its work
---@field load number how near it is to all that it can do, from 0 to 1
---@field fill number the share of its CPUs' time that anything uses

---@class benchlua.Pair
---@field server benchlua.SideEvidence
---@field client benchlua.SideEvidence
---@field shared integer[] the CPUs that both may use
---@field connections number? the sockets that the client holds
---@field machine benchlua.Machine

local STATES = { "running", "queued", "socket", "due", "timer", "disk", "lock", "other" }

---In percent. When samples saw less of a side's CPU time, its work is in short-lived processes.
local LEAST_COVERAGE = 50

local FIELDS = { "user", "sys", "cpus", "max_rss", "minor_faults", "major_faults" }

---What the machine's collectors say of the client alone.
local OF_THE_CLIENT = { "^threads%.", "^cpu%.allowed$", "^cpu%.others$", "^cpu%.busy$" }

---A run with its sides changed over, so that the server stands where the command does.
---@param run benchlua.Run
---@return benchlua.Run
local function mirror(run)
  local collectors, metrics = run.collectors, {}
  for name, value in pairs(run.metrics) do
    local is_clients = tables.find(OF_THE_CLIENT, function(pattern) return name:find(pattern) end)
      or collectors["server/cgroup"] and name:find "^cgroup%."
    local own = name:match "^server/(.*)"
    if own or not is_clients and not metrics[name] then metrics[own or name] = value end
  end
  local mirrored = { wall = run.wall, load = run.load, metrics = metrics, server = {} }
  mirrored.collectors = {
    cpu = collectors.cpu,
    threads = collectors["server/threads"],
    ["server/threads"] = collectors.threads,
  }
  for _, field in ipairs(FIELDS) do
    mirrored[field], mirrored.server[field] = run.server[field], run[field]
  end
  return mirrored
end

local function metric(runs, name)
  return stats.mean(runs, function(run) return run.metrics[name] end)
end

local function side_of(name, runs, machine)
  local side = evidence.gather(runs, machine) --[[@as benchlua.SideEvidence?]]
  if not side then return nil end
  side.name, side.cpus = name, account.confinement(runs) or neighbors.cpus(runs[1], machine)
  side.allowed = #side.cpus
  side.wanted = math.min(side.team, side.allowed)
  local running = metric(runs, "threads.worker_running")
  if (metric(runs, "threads.coverage") or 100) < LEAST_COVERAGE then
    side.busiest = math.max(side.busiest, math.min(1, side.used + side.queued))
  elseif running and running > 0 then
    side.time, side.workers = {}, math.max(1, 100 * side.used / running)
    for _, state in ipairs(STATES) do
      side.time[state] = (metric(runs, "threads.worker_" .. state) or 0) / 100
    end
    side.disk = math.max(side.disk, side.time.disk * side.workers) -- which misses fewer short waits
  end
  return side
end

---@param runs benchlua.Run[] one point's, all ok and with a server
---@param machine benchlua.Machine
---@return benchlua.Pair? # nil unless the threads of both sides were sampled
function pair.gather(runs, machine)
  local server = side_of("server", tables.map(runs, mirror), machine)
  local client = side_of("client", runs, machine)
  if not (server and client) then return nil end
  local is_clients = tables.set(client.cpus)
  local shared = tables.filter(server.cpus, function(cpu) return is_clients[cpu] end)
  for side, other in pairs { [server] = client, [client] = server } do
    side.fill = (side.used + side.others + side.steal + other.used * #shared / other.allowed)
      / side.allowed
    side.load = math.min(1, math.max(side.busiest, side.used / side.allowed))
  end
  local connections = metric(runs, "threads.sockets")
  return {
    server = server,
    client = client,
    shared = shared,
    connections = connections and connections >= 1 and connections or nil,
    machine = machine,
  }
end

---The machine's cores that it may use, each a list of CPUs.
local function cores_of(machine)
  local is_allowed = tables.set(machine.cpus)
  local cores = tables.map(machine.topology and machine.topology.cores or {}, function(list)
    local cpus = tables.filter(cpulist.parse(list), function(cpu) return is_allowed[cpu] end)
    return cpus[1] and cpus
  end)
  return cores[2] and cores or tables.map(machine.cpus, function(cpu) return { cpu } end)
end

---Divides the machine's cores between the sides, by what each uses.
---@param both benchlua.Pair
---@return {server: string, client: string}? # nil on a machine with one CPU
function pair.parting(both)
  local cores, lists = cores_of(both.machine), { server = {}, client = {} }
  if #cores < 2 then return nil end
  local share = both.client.used / (both.client.used + both.server.used)
  local for_server = #cores - math.max(1, math.min(#cores - 1, math.ceil(share * #cores)))
  for index, core in ipairs(cores) do
    tables.append(lists[index <= for_server and "server" or "client"], core)
  end
  return {
    server = cpulist.format(cpulist.parse(lists.server)),
    client = cpulist.format(cpulist.parse(lists.client)),
  }
end

return pair
