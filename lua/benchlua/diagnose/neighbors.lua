-- What other tasks used during one run, of the CPUs that the workload's threads could run on.

local cpulist = require "benchlua.base.cpulist"
local tables = require "benchlua.base.tables"

local neighbors = {}

---A group of threads with the same CPUs adds none if it has less than this share of the mean
---group's CPU time. An idle main thread often is not pinned.
local SLIGHT = 0.1

---In percent. When samples saw less of the CPU time, they cannot tell where the workload may run.
local LEAST_COVERAGE = 50

---Other tasks count from this many CPUs' worth, or this share of the CPUs if that is more.
local OTHERS_CPUS, OTHERS_SHARE = 0.25, 0.05

---The kernel reports each CPU's time in steps of this many seconds.
neighbors.TICK = 0.01

local function parsed(list)
  local known, cpus = pcall(cpulist.parse, list)
  return known and cpus or nil
end

local function details(run, name) return (run.collectors[name] or {}).details or {} end

---The CPUs of the threads that did the work, and the CPU time of threads that were kept off them.
local function reach(run, prefix)
  local groups, total = details(run, prefix .. "threads").allowed or {}, 0
  if (run.metrics[prefix .. "threads.coverage"] or 100) < LEAST_COVERAGE then return nil end
  for _, group in ipairs(groups) do
    total = total + group.cpu_time
  end
  local cpus, slight, outside = {}, {}, 0
  for _, group in ipairs(groups) do
    if group.cpu_time >= SLIGHT * total / #groups then
      tables.append(cpus, parsed(group.cpus) or {})
    else
      slight[#slight + 1] = group
    end
  end
  local within = tables.set(cpus)
  for _, group in ipairs(slight) do
    local overlaps = tables.find(parsed(group.cpus) or {}, function(cpu) return within[cpu] end)
    outside = outside + (overlaps and 0 or group.cpu_time)
  end
  return cpus[1] and cpulist.parse(cpus), outside
end

---A run's other side is no neighbor. Where the two share CPUs, they are taken together.
local function with_server(run, cpus)
  local own, others = tables.set(cpus), reach(run, "server/") or parsed(run.server.cpus) or cpus
  if not tables.find(others, function(cpu) return own[cpu] end) then return cpus, 0 end
  return cpulist.parse(tables.append(tables.merge(cpus), others)), run.server.user + run.server.sys
end

---Needs each CPU's busy time and the threads' own CPUs, which older folders lack.
---@param run benchlua.Run
---@param prefix string "NODE/", or nothing
---@return number? others in CPUs
---@return integer[]? cpus
function neighbors.within_reach(run, prefix)
  local cpu, cpus, outside = details(run, prefix .. "cpu"), reach(run, prefix)
  if not (cpus and cpu.task_time and cpu.task_span) then return nil end
  local own = prefix == "" and run.user and run.sys and run.user + run.sys
    or (run.metrics[prefix .. "threads.running"] or 0) * run.wall
  local served = 0
  if run.server then
    cpus, served = with_server(run, cpus)
  end
  local seconds = outside - own - served
  for _, id in ipairs(cpus) do
    seconds = seconds + (cpu.task_time[tostring(id)] or 0)
  end
  return math.max(0, seconds / cpu.task_span), cpus
end

---The CPUs that the workload was started on.
---@param run benchlua.Run
---@param machine benchlua.Machine
---@return integer[]
function neighbors.cpus(run, machine) return parsed(run.cpus) or machine.cpus end

---What the burner used of some CPUs.
---@param run benchlua.Run
---@param cpus integer[]
---@return number? # in CPUs; nil if none ran
function neighbors.burner(run, cpus)
  if not (run.load and run.load.own) then return nil end
  local burned = tables.set(parsed(run.load.cpus) or cpus)
  return run.load.own / 100 * #tables.filter(cpus, function(cpu) return burned[cpu] end)
end

---CPUs' worth that tasks used beside the workload, the burner and the collectors.
---@param run benchlua.Run
---@param machine benchlua.Machine
---@return number? # nil if that was not measured
---@return number least that matters, and is more than the error of reading
function neighbors.strangers(run, machine)
  local others = run.metrics["cpu.others"]
  if not others or run.remote or (run.wall or 0) <= 0 then return nil, math.huge end
  local nearby, reached = neighbors.within_reach(run, "")
  local ids = reached or neighbors.cpus(run, machine)
  local cpus = #ids
  others = (nearby or others) - (neighbors.burner(run, ids) or 0)
  -- The collectors run on any of the machine's CPUs.
  for _, collector in pairs(run.collectors) do
    others = others - (collector.cpu or 0) / run.wall * math.min(1, cpus / #machine.cpus)
  end
  return others, math.max(OTHERS_CPUS, OTHERS_SHARE * cpus) + 2 * neighbors.TICK * cpus / run.wall
end

return neighbors
