-- The totals of a server and its client. A side's *workers* are its threads, weighted by their CPU
-- time so that idle helpers do not count. A worker that waits for a socket waits for the other
-- side, its *peer*. One that waits for anything else holds a request.

local neighbors = require "benchlua.diagnose.neighbors"
local scopes = require "benchlua.model.scopes"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local totals = require "benchlua.diagnose.timesheet.totals"

local peers = {}

---CPUs are full if the first share is in use. A side fills them if it uses the second itself.
local FULL, FILLED = 0.9, 0.75

---A side with a smaller share of the two's CPU time does not compete with the other.
local MINOR = 0.15

---Of two sides, one is the nearer to its limit only if its strain is higher by this much.
peers.LEAD = 0.05

---Two sides compete if they queue for this share of the time that they run.
local QUEUEING = 0.15

---Workers and connections are counted as means, so one number exceeds another from this ratio.
peers.MORE = 1.5

---A side that waits for timers for this share of its time is pausing, and not awaiting its peer.
local ON_TIMERS = 0.5

---Two sides take turns if, for each connection, this many of their threads have work.
local UNDER_WAY = 0.5

---The collector's word for each state of a worker. `due` is a socket, with a timer about to end.
local STATES = {
  running = "work",
  queued = "queued",
  socket = "peer",
  due = "peer",
  timer = "sleep",
  disk = "disk",
  lock = "lock",
  other = "futex",
}

---@class benchlua.Timesheet
---@field peer benchlua.Timesheet? the other side's totals. The fields below come with it.
---@field workers number? how many threads share its work; absent if too few were sampled
---@field worker_time table<string, number>? shares of their time, in the collector's words
---@field all_threads table<benchlua.WaitKind, number> since `threads` then has only the workers
---@field shared integer[] the CPUs that both may use
---@field connections number? the sockets that the client holds
---@field take_turns boolean one of the two works on each connection's request, so none is held up
---@field has_backlog boolean there are clearly more connections than it has workers
---@field competes boolean the two queue for the CPUs that they share
---@field is_full boolean its CPUs have no time to spare, whoever uses them
---@field fills boolean they are full, and it uses most of their time itself
---@field strain number how near it is to all that it can do, from 0 to 1

local function with_workers(scope, runs, machine)
  local function metric(name)
    return stats.mean(runs, function(run) return scopes.metric(scope, run, "threads." .. name) end)
  end
  local side = totals.of(scope, runs, machine) --[[@as benchlua.Timesheet?]]
  if not side then return nil end
  side.cpus = side.cpus or neighbors.cpus(runs[1], scope, machine)
  side.allowed, side.all_threads, side.connections = #side.cpus, side.threads, metric "sockets"
  if not neighbors.is_covered(runs[1], scope) then
    side.busiest = math.max(side.busiest, math.min(1, side.used + side.threads.queued))
    side.threads = tables.merge(side.threads, { work = side.used, system = 0 }) -- as for workers
  elseif (metric "worker_running" or 0) > 0 and side.used > 0 then
    side.workers, side.worker_time = math.max(1, 100 * side.used / metric "worker_running"), {}
    side.threads = { system = 0, kernel = 0, io = 0 }
    for _, word in ipairs(tables.keys(STATES)) do
      side.worker_time[word] = (metric("worker_" .. word) or 0) / 100
      tables.add(side.threads, STATES[word], side.workers * side.worker_time[word])
    end
  end
  return side
end

local function spends(side, word) return side.worker_time and side.worker_time[word] or 0 end

local function move(threads, from, to, amount)
  threads[from], threads[to] = threads[from] - amount, (threads[to] or 0) + amount
end

---Whether a side queues only until the other has done its part. That is so if it uses little CPU
---time, or if there is just one connection, over which the two take turns wherever they run.
local function waits_its_turn(side, peer)
  return side.used < MINOR * (side.used + peer.used) or (side.connections or math.huge) < peers.MORE
end

local function relate(side, peer)
  local threads, is_peers = side.threads, tables.set(peer.cpus)
  side.peer, side.shared = peer, tables.filter(side.cpus, function(cpu) return is_peers[cpu] end)
  local by_peer = peer.used * #side.shared / peer.allowed
  local fill = (side.used + side.others + side.steal + by_peer) / side.allowed
  side.is_full = fill >= FULL
  side.fills = side.is_full and side.used >= FILLED * side.allowed
  side.has_backlog = (side.connections or 0) >= peers.MORE * (side.workers or math.huge)
  if spends(side, "timer") + spends(side, "due") >= ON_TIMERS then
    move(threads, "peer", "sleep", side.workers * spends(side, "due"))
  end
  local free = side.workers and (threads.peer + threads.futex) / side.workers or 1
  side.strain = math.max(side.busiest, 1 - free, side.fills and fill or 0)
  -- Queueing for CPUs that the peer fills is waiting for the peer too.
  if waits_its_turn(side, peer) and side.is_full and by_peer > side.others then
    side.strain = side.strain - threads.queued / (side.workers or 1)
  end
end

local function compete(side, peer)
  local used = side.used + peer.used
  return side.shared[1] ~= nil
    and side.all_threads.queued + peer.all_threads.queued >= QUEUEING * used
    and not (waits_its_turn(side, peer) or waits_its_turn(peer, side))
end

---@param scope benchlua.RecordedScope one with a peer
---@param runs benchlua.Run[]
---@param machine benchlua.Machine
---@return benchlua.Timesheet? # nil unless the threads of both were sampled
function peers.totals(scope, runs, machine)
  local side, peer = with_workers(scope, runs, machine), with_workers(scope.peer, runs, machine)
  if not (side and peer) then return nil end
  local connections = (scope.serves and peer or side).connections
  local under_way = side.used + side.all_threads.queued + peer.used + peer.all_threads.queued
  for _, each in ipairs { side, peer } do
    each.connections = connections and connections >= 1 and connections or nil
    each.take_turns = under_way >= UNDER_WAY * (each.connections or math.huge)
  end
  relate(side, peer)
  relate(peer, side)
  side.competes = compete(side, peer)
  return side
end

return peers
