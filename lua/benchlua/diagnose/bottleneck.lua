-- Names what holds one point back, from its runs' records alone.

local evidence = require "benchlua.diagnose.evidence"
local format = require "benchlua.base.format"
local rules = require "benchlua.diagnose.rules"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local bottleneck = {}

---@class benchlua.PointContext
---@field asked number? the count
---@field value number? the objective's median
---@field objective benchlua.Objective
---@field machine benchlua.Machine
---@field baseline {runs: benchlua.Run[], value: number?, asked: number, work: number?}?
---the smallest count, whose `work` is a share of this one's

local FEWEST_SAMPLES = 3

local UNKNOWN = {
  unsampled = {
    evidence = "its threads were not sampled",
    advice = 'Run it with the collectors "system" and "threads", which are the default.',
  },
  remote = {
    evidence = "its threads were not sampled on the nodes where it ran",
    advice = 'Sample them there: collectors = { bench.on_each_node "system", bench.on_each_node "threads" }.',
  },
  unseen = {
    evidence = "the collectors on the nodes found none of its processes",
    advice = "Start it on those nodes, and let its launcher pass on the variable BENCHLUA_RUN_DIR.",
  },
  brief = {
    evidence = "a run is too short for 3 samples of its threads",
    advice = "Give it more work, or sample faster: "
      .. 'collectors = { "system", bench.collector("threads", { interval = 0.01 }) }.',
  },
}

---A run of this many seconds has enough samples at the usual interval.
local LONG_ENOUGH = 0.3

---From this many threads on, their collector slows down to stay cheap.
local MANY_THREADS = 50

local function too_few_samples(runs, found)
  local wall, threads = stats.mean(runs, function(run) return run.wall end), 0
  if not wall or wall < LONG_ENOUGH then return UNKNOWN.brief end
  for name, count in pairs(runs[1].metrics) do
    if ("/" .. name):find "/threads%.count$" then threads = math.max(threads, count) end
  end
  local seen = ("%d of the 3 samples needed, in %s"):format(
    math.floor(found.samples),
    format.time(wall)
  )
  local remedy = 'collectors = { "system", bench.collector("threads", { interval = %.2g }) }.'
  if threads < MANY_THREADS then
    return {
      evidence = "its threads were sampled too rarely, which gave only " .. seen,
      advice = "Give it more work, or sample faster: " .. remedy:format(wall / 10),
    }
  end
  return {
    evidence = ("its %.0f threads are costly to sample, which left only %s"):format(threads, seen),
    advice = "Give it more work, or fix the interval, which takes more CPU time from it: "
      .. remedy:format(wall / 5),
  }
end

local function not_sampled(runs)
  if runs[1].launcher then
    return {
      evidence = ("%s has its work done outside the processes that benchlua started"):format(
        runs[1].launcher
      ),
      advice = "Run benchlua where the work runs, or use `benchlua watch` on its process there.",
    }
  end
  if not runs[1].remote then return UNKNOWN.unsampled end
  return evidence.nodes(runs)[1] and UNKNOWN.unseen or UNKNOWN.remote
end

local function unknown(why) return tables.merge({ kind = "unknown", limit = "unknown" }, why) end

---@return benchlua.Evidence? whole
---@return table<string, benchlua.Evidence> nodes
local function gather(runs, machine)
  if not runs[1].remote then return evidence.gather(runs, machine), {} end
  local nodes = {}
  local parts = tables.map(evidence.nodes(runs), function(name)
    nodes[name] = evidence.gather(runs, machine, name)
    return nodes[name]
  end)
  return parts[1] and evidence.join(parts), nodes
end

---@param runs benchlua.Run[] one point's, all ok
---@param machine benchlua.Machine
---@return benchlua.Evidence? # of all its nodes; nil unless its threads were sampled enough
function bottleneck.measure(runs, machine)
  local found = runs[1] and gather(runs, machine)
  return found and found.samples >= FEWEST_SAMPLES and found.used > 0 and found or nil
end

local function inflation(runs, found, context)
  local baseline = context.baseline
  local smallest = baseline and baseline.runs[1] and gather(baseline.runs, context.machine)
  if not smallest then return nil end
  local cost = evidence.cost(runs, found, context.value, context.objective)
  local least = evidence.cost(baseline.runs, smallest, baseline.value, context.objective)
  return cost and least and least > 0 and cost * (baseline.work or 1) / least or nil
end

local function matching(found)
  return tables.filter(rules, function(rule) return rule.matches(found) end)
end

local function describe(rule, found)
  return { kind = rule.kind, limit = rule.limit, evidence = rule.evidence(found) }
end

local function verdict(found)
  local first, second = table.unpack(matching(found))
  local result = describe(first, found)
  result.advice, result.measures = first.advice, found
  result.second = second and not second.fallback and describe(second, found) or nil
  return result
end

---A node lags if it has a trouble that most others are free of, or works while they all wait.
local function lag(found, nodes)
  local rule, others, alike, busiest_other = matching(found)[1], 0, 0, 0
  for _, other in pairs(nodes) do
    if other ~= found then
      others, alike = others + 1, alike + (rule.matches(other) and 1 or 0)
      busiest_other = math.max(busiest_other, (other.used + other.queued) / other.wanted)
    end
  end
  if rule.outside and alike < others / 2 then return rule.evidence(found), rule end
  if others > 0 and found.used / found.wanted >= 0.8 and busiest_other <= 0.5 then
    return ("it keeps %.2f CPUs busy while the other nodes mostly wait"):format(found.used)
  end
end

---A node in trouble gives the verdict: the others' waiting, busy or not, is only a symptom.
local function compare(nodes)
  for _, found in pairs(nodes) do
    found.wanted = math.min(found.team, found.allowed)
  end
  local summaries, culprit = {}, nil
  for index, name in ipairs(tables.keys(nodes)) do
    local found = nodes[name]
    local why, rule = lag(found, nodes)
    summaries[index] =
      { name = name, cpus_used = found.used, time = evidence.shares(found), lag = why }
    if rule and not culprit then
      culprit = verdict(found)
      culprit.evidence = ("on %s, %s"):format(name, why)
    end
  end
  return summaries[1] and summaries, culprit
end

---@param runs benchlua.Run[] one point's, all ok
---@param context benchlua.PointContext
---@return benchlua.Bottleneck?
---@return benchlua.TimeShares?
---@return benchlua.NodeSummary[]?
function bottleneck.judge(runs, context)
  if not runs[1] then return nil end
  local found, nodes = gather(runs, context.machine)
  if not found then return unknown(not_sampled(runs)) end
  if found.samples < FEWEST_SAMPLES then return unknown(too_few_samples(runs, found)) end
  found.wanted = math.max(1, math.min(context.asked or found.team, found.allowed))
  found.inflation = inflation(runs, found, context)
  found.smallest = found.inflation and context.baseline.asked
  local summaries, culprit = compare(nodes)
  return culprit or verdict(found), evidence.shares(found), summaries
end

return bottleneck
