-- Sets what a results folder says beside what is known of its case. It reads only the folder.

local lammps = require "tests.causes.lammps"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local verdict = {}

local KINDS_OF_INFLATION = tables.set { "bandwidth", "core", "sharing" }

local function runs_at(count, runs)
  return tables.filter(runs, function(run) return select(2, next(run.params)) == count end)
end

-- What the program's own clock lost at 2 beyond what it lost at 1, as a share of 2 × wall.
local function true_share(case, box, folder)
  local counts = tables.set(case.clocks)
  local function lost(run)
    local sum = 0
    for clock, seconds in box:read(("%s/%s/stdout"):format(folder, run.dir)):gmatch "(%S+) (%S+)" do
      sum = sum + (counts[clock] and tonumber(seconds) or 0)
    end
    return sum
  end
  local runs = box:runs(folder)
  local before = stats.median(tables.map(runs_at(1, runs), lost))
  local function share(run) return (lost(run) - before) / (2 * run.wall) end
  return stats.median(tables.map(runs_at(2, runs), share))
end

local function place_of(guilty, where)
  for index, place in ipairs(where) do
    if (place.name or ""):find(guilty, 1, true) then return index end
  end
end

local function why_of(summary)
  local why = summary.scaling[1] and summary.scaling[1].why
  return why and why.count == 2 and why or {}
end

-- The verdict on a sweep that gave no results: it counts against every figure that its case has.
function verdict.failed(case)
  return { case = case, cause = "(failed)", error = case.clocks and math.huge }
end

-- Returns `cause`, `share` and `first` as benchlua gave them; whether that is `right` or
-- `confidently_wrong`; the guilty function's `place`; and the `truth`, and the `error` from it.
function verdict.of(case, box, folder)
  local summary = box:json(folder .. "/summary.json")
  local why = why_of(summary)
  local where = why.where or {}
  local right = why.cause ~= nil and (why.cause == case.cause or why.cause == case.also)
  local cautious = why.cause == nil
    or why.cause == "unknown"
    or why.cause == "inflation"
      and (KINDS_OF_INFLATION[case.cause] or KINDS_OF_INFLATION[case.also])
  local truth = case.clocks and true_share(case, box, folder)
  return {
    case = case,
    cause = why.cause or "(absent)",
    share = why.share,
    first = where[1] and where[1].name,
    efficiency = summary.points[#summary.points].efficiency,
    right = right,
    confidently_wrong = not right and not cautious,
    place = case.guilty and place_of(case.guilty, where),
    truth = truth,
    error = truth and math.abs(((why.account or {})[case.cause] or 0) - truth),
  }
end

-- The ranks' `least`, `mean` and `most` share of time in MPI: by benchlua, and by LAMMPS's timers
-- in the runs that were sampled. Returns nothing if benchlua gave no such shares.
function verdict.time_in_mpi(box, folder)
  local mpi = why_of(box:json(folder .. "/summary.json")).mpi
  if not mpi then return end
  local shares = stats.sorted(tables.map(mpi.ranks, function(rank) return rank.mpi end))
  local sampled = tables.filter(
    runs_at(2, box:runs(folder .. "/explain")),
    function(run) return run.purpose == "stacks" end
  )
  local timers = tables.map(sampled, function(run)
    local dir = run.dir:match "runs/%d+$"
    return lammps.timers(box:read(("%s/explain/%s/stdout"):format(folder, dir)))
  end)
  local function by_timers(key)
    return stats.mean(timers, function(timer) return timer[key] / timer.loop end)
  end
  return { least = shares[1], mean = stats.mean(shares), most = shares[#shares] }, {
    least = by_timers "least",
    mean = by_timers "mean",
    most = by_timers "most",
  }
end

return verdict
