-- How much other tasks used of the CPUs that the workload's threads could run on.

local cpulist = require "benchlua.base.cpulist"
local scopes = require "benchlua.model.scopes"
local tables = require "benchlua.base.tables"

local neighbors = {}

---Threads are grouped by the CPUs that they are allowed. A group with less than this share of the
---mean group's CPU time is ignored, since a launcher or an idle main thread often is not pinned.
local MINOR_GROUP = 0.3

---If samples saw under this percentage of the CPU time, the work is in short-lived processes.
local LEAST_COVERAGE = 50

---Other tasks count from this many CPUs' worth, or this share of the CPUs if that is more.
neighbors.FEW_CPUS = 0.25
local OTHERS_SHARE = 0.05

---The kernel reports each CPU's time in steps of this many seconds.
local TICK = 0.01

---Other load in up to this share of the runs hardly moves their median.
neighbors.RARE = 0.2

---A smaller share of steal time is within the precision that an experiment aims at by default.
local SOME_STEAL = 0.02

---A record's list of CPUs may be absent or empty.
local function parsed(list)
  local known, cpus = pcall(cpulist.parse, list)
  return known and cpus or nil
end

local function details(run, name) return (run.collectors[name] or {}).details or {} end

---Whether the samples saw enough of a scope's CPU time to speak for its threads.
---@param run benchlua.Run
---@param scope benchlua.RecordedScope
---@return boolean
function neighbors.is_covered(run, scope)
  return (scopes.metric(scope, run, "threads.coverage") or 100) >= LEAST_COVERAGE
end

---@param run benchlua.Run
---@param scope benchlua.RecordedScope
---@return integer[]? cpus those that the threads which did the work were allowed
---@return number? outside the CPU seconds of threads that were kept off them
function neighbors.reach(run, scope)
  local groups = details(run, scope.prefix .. "threads").allowed or {}
  local total = tables.sum(groups, function(group) return group.cpu_time end)
  local cpus, minor, outside = {}, {}, 0
  for _, group in ipairs(groups) do
    if group.cpu_time >= MINOR_GROUP * total / #groups then
      tables.append(cpus, parsed(group.cpus) or {})
    else
      minor[#minor + 1] = group
    end
  end
  local within = tables.set(cpus)
  for _, group in ipairs(minor) do
    local overlaps = tables.find(parsed(group.cpus) or {}, function(cpu) return within[cpu] end)
    outside = outside + (overlaps and 0 or group.cpu_time)
  end
  return cpus[1] and cpulist.parse(cpus), outside
end

local function cpu_seconds(run, scope)
  local used = scope.used(run)
  return used.user and used.sys and used.user + used.sys
    or (scopes.metric(scope, run, "threads.running") or 0) * run.wall
end

---A server and its client are not each other's neighbors. If they share CPUs, they count as one.
local function with_peer(run, peer, cpus)
  local own = tables.set(cpus)
  local others = neighbors.reach(run, peer) or parsed(peer.used(run).cpus) or cpus
  if not tables.find(others, function(cpu) return own[cpu] end) then return cpus, 0 end
  return cpulist.parse(tables.chain(cpus, others)), cpu_seconds(run, peer)
end

---What other tasks used of the CPUs in `reach`. Some folders lack each CPU's busy time for that.
---@param run benchlua.Run
---@param scope benchlua.RecordedScope
---@return number? others in CPUs
---@return integer[]? cpus
function neighbors.within_reach(run, scope)
  local cpu, cpus, outside = details(run, scope.host .. "cpu"), neighbors.reach(run, scope)
  if not (cpus and cpu.task_time and cpu.task_span) then return nil end
  local by_peer = 0
  if scope.peer then
    cpus, by_peer = with_peer(run, scope.peer, cpus)
  end
  local busy = tables.sum(cpus, function(id) return cpu.task_time[tostring(id)] end)
  local seconds = busy + outside - cpu_seconds(run, scope) - by_peer
  return math.max(0, seconds / cpu.task_span), cpus
end

---The CPUs that a scope was started on.
---@param run benchlua.Run
---@param scope benchlua.RecordedScope
---@param machine benchlua.Machine
---@return integer[]
function neighbors.cpus(run, scope, machine) return parsed(scope.used(run).cpus) or machine.cpus end

---What benchlua's own background load used of some CPUs.
---@param run benchlua.Run
---@param cpus integer[]
---@return number? # in CPUs; nil if none ran
function neighbors.burner(run, cpus)
  if not (run.load and run.load.own) then return nil end
  local burned = tables.set(parsed(run.load.cpus) or cpus)
  return run.load.own / 100 * #tables.filter(cpus, function(cpu) return burned[cpu] end)
end

---The CPUs that other tasks used, apart from the workload, benchlua's load and its collectors.
---@param run benchlua.Run
---@param machine benchlua.Machine
---@return number? # nil if that was not measured
---@return number least that matters, and is more than the error of reading
function neighbors.strangers(run, machine)
  local others = run.metrics["cpu.others"]
  local scope = table.remove(scopes.of { run })
  if not others or scope.nodes or (run.wall or 0) <= 0 then return nil, math.huge end
  local nearby, reached = neighbors.within_reach(run, scope)
  local ids = reached or neighbors.cpus(run, scope, machine)
  local cpus = #ids
  others = (nearby or others) - (neighbors.burner(run, ids) or 0)
  -- The collectors run on any of the machine's CPUs.
  for _, collector in pairs(run.collectors) do
    others = others - (collector.cpu or 0) / run.wall * math.min(1, cpus / #machine.cpus)
  end
  return others, math.max(neighbors.FEW_CPUS, OTHERS_SHARE * cpus) + 2 * TICK * cpus / run.wall
end

---@param runs benchlua.Run[]
---@param machine benchlua.Machine
---@return number[]? # the CPUs that strangers used in each disturbed run, unless those are rare
function neighbors.frequent(runs, machine)
  local used = tables.map(runs, function(run)
    local others, least = neighbors.strangers(run, machine)
    return others and others > least and others or nil
  end)
  return #used > neighbors.RARE * #runs and used or nil
end

---@param runs benchlua.Run[]
---@return number? # the share of the CPUs' time that the hypervisor took, if that matters
function neighbors.stolen(runs)
  local stolen, seconds = 0, 0
  for _, run in ipairs(runs) do
    local percent = run.wall and run.metrics["cpu.steal"]
    if percent then
      stolen, seconds = stolen + percent / 100 * run.wall, seconds + run.wall
    end
  end
  return stolen > SOME_STEAL * seconds + TICK and stolen / seconds or nil
end

return neighbors
