-- The keys of a point in summary.json that tell what holds it back. All come from its diagnosis.

local causes = require "benchlua.diagnose.causes"
local cpulist = require "benchlua.base.cpulist"
local finding = require "benchlua.diagnose.finding"
local json = require "benchlua.base.json"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local wording = require "benchlua.report.why.wording"

local keys = {}

-- stylua: ignore
local MEASURES = {
  "samples", "allowed", "used", "busiest", "team", "others", "strangers", "steal", "throttled", "quota",
  "stalled", "major_faults", "faults", "traffic",
}

---Threads by state, in the fewer words of `time` and `measures`.
local function by_released_state(threads)
  return {
    running = threads.work,
    kernel = threads.system,
    queued = threads.queued,
    disk = threads.disk,
    futex = threads.lock + threads.futex,
    asleep = threads.kernel + threads.sleep + threads.io,
  }
end

local function time_of(sheet)
  local shares = by_released_state(sheet.all_threads or sheet.threads)
  local total = 0
  for _, state in ipairs(tables.keys(shares)) do
    total = total + shares[state]
  end
  for state, count in pairs(shares) do
    shares[state] = count / total
  end
  return total > 0 and shares or nil
end

local function measures_of(sheet, diagnosis)
  local threads, before = sheet.threads, diagnosis.baseline and diagnosis.baseline.sheet
  local measures = by_released_state(threads)
  for _, name in ipairs(MEASURES) do
    measures[name] = sheet[name]
  end
  measures.running, measures.wanted = nil, math.min(sheet.count, sheet.allowed)
  measures.locked, measures.kernel_wait, measures.napping =
    threads.lock, threads.kernel, threads.sleep
  if before and before.used > 0 then
    measures.inflation = sheet.used
      * before.count
      / (before.used * sheet.count * diagnosis.efficiency)
    measures.smallest = before.count
  end
  return measures
end

local function brief(found)
  return {
    kind = found.cause,
    limit = wording.of(found, "limit"),
    evidence = wording.evidence(found),
  }
end

local function bottleneck_of(diagnosis, goal)
  local verdict, has_sides = diagnosis.verdict, diagnosis.scopes[2]
  local second, proposes = not has_sides and finding.second(verdict), causes[verdict.cause].proposes
  return tables.merge(brief(verdict), {
    advice = wording.of(verdict, "advice", goal),
    side = verdict.side,
    because = has_sides and wording.of(verdict, "because") or nil,
    cpus = proposes and proposes(verdict.sheet),
    second = second and brief(second) or nil,
    measures = not has_sides and verdict.sheet and measures_of(verdict.sheet, diagnosis) or nil,
  })
end

local function node_of(found)
  local works = "it keeps %.2f CPUs busy while the other nodes mostly wait"
  return {
    name = found.node,
    cpus_used = found.sheet.used,
    time = time_of(found.sheet),
    lag = found.lags == "trouble" and wording.of(found, "evidence")
      or found.lags and works:format(found.sheet.used),
  }
end

---@class benchlua.SideSummary
---@field name "server"|"client"
---@field cpus_used number?
---@field max_rss number? of its largest process
---@field tree_rss number? of all its processes together
---@field cpus string? those that it may use
---@field time benchlua.TimeShares? of all its threads
---@field workers number? how many threads share its work
---@field worker_time table<string, number>? shares of their time

---@return benchlua.SideSummary
local function side_of(scope, sheet, runs)
  local function median(of)
    return stats.median(tables.map(runs, function(run) return of(scope.used(run), run) end))
  end
  local function cpus_of(own)
    return own.user and own.wall > 0 and (own.user + own.sys) / own.wall or nil
  end
  return {
    name = scope.name,
    cpus_used = sheet and sheet.used or median(cpus_of), -- the evidence gives the timesheet's
    max_rss = median(function(own) return own.max_rss end),
    tree_rss = median(
      function(own, run) return own.tree_rss or run.metrics["threads.tree_rss"] end
    ),
    cpus = sheet and cpulist.format(sheet.cpus),
    time = sheet and time_of(sheet),
    workers = sheet and sheet.workers,
    worker_time = sheet and sheet.worker_time,
  }
end

---@param diagnosis benchlua.Diagnosis
---@param goal benchlua.Objective
---@return table # the fields for its point, but for `account`
function keys.of(diagnosis, goal)
  local sides = diagnosis.scopes[2]
    and tables.map(
      diagnosis.scopes,
      function(scope, index)
        return side_of(scope, diagnosis.sheets[index], diagnosis.measurement.ok_runs)
      end
    )
  return {
    bottleneck = bottleneck_of(diagnosis, goal),
    cause = diagnosis.verdict.cause,
    time = not sides and diagnosis.sheet and time_of(diagnosis.sheet) or nil,
    nodes = diagnosis.nodes and tables.map(diagnosis.nodes, node_of),
    sides = sides and json.list(sides),
  }
end

return keys
