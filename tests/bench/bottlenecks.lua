-- How often the bottleneck's kind is right: on workloads built to have one, and on real programs.
-- CASES is a Lua pattern that picks cases by "SET NAME": CASES=^real, CASES=lock. REPEATS is 5.
-- RECORD names a folder for each case's first runs, as tests/fixtures/bottlenecks holds them.
package.path = "./?.lua;" .. package.path

local cases = require "tests.support.bottleneck_cases"
local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local figures = require "tests.support.figures"
local files = require "benchlua.base.files"
local json = require "benchlua.base.json"
local sandbox = require "tests.support.sandbox"
local stat = require "benchlua.host.proc.stat"
local tables = require "benchlua.base.tables"

local REPEATS = tonumber(os.getenv "REPEATS") or 5
local SETS = {
  { name = "constructed", repeats = REPEATS, target = { at_least = 95, aim = 100 } },
  { name = "real", repeats = math.min(REPEATS, 2), target = { at_least = 85, aim = 95 } },
}

local box = sandbox.new()
local cpus = cpulist.format(table.move(core.cpus(), 1, 2, 1, {}))

-- Ticks of CPU time that tasks other than our own children have used.
local function foreign_ticks()
  local all = stat.parse(files.read "/proc/stat").all
  local own = { 0, 0, 0, core.scan(files.read("/proc/self/stat"):match "%) %a(.*)") }
  return all.user + all.nice + all.system + all.steal - own[16] - own[17]
end

-- One run at each of the case's counts; the last count is the one that is judged.
local function judge(case, launcher)
  local fields = {
    command = launcher .. case.command,
    sweep = { threads = case.threads, load = case.load and { case.load } },
    metrics = case.rate and { rate = case.rate },
    maximize = case.rate and "rate",
    cpus = cpus,
    runs = 1,
  }
  box:write("fields.json", json.encode(fields))
  box:sh "rm -rf out"
  local script =
    'bench.experiment((require("benchlua.base.json").decode(bench.read "fields.json")))'
  sandbox.exits(0, box:script(script, "--quiet"))
  local points = box:json("out/summary.json").points
  return points[#points].bottleneck
end

-- Beside foreign load, `neighbor` is the right verdict whatever the label says. So a run with such
-- load is done again, whichever verdict it got.
local redone = 0
local function judge_undisturbed(case, launcher)
  for attempt = 1, 10 do
    local began, before = core.now(), foreign_ticks()
    local found = judge(case, launcher)
    local foreign = (foreign_ticks() - before) / core.ticks_per_second
    if foreign < 0.05 + 0.15 * (core.now() - began) or attempt == 10 then return found end
    redone = redone + 1
  end
end

local function is_evidence(key)
  return files.read(sandbox.root .. "/lua/benchlua/diagnose/evidence.lua"):find(key, 1, true)
end

local function record(case)
  local folder = os.getenv "RECORD"
  if not folder then return end
  local runs = tables.map(box:runs(), function(run)
    run.collectors, run.host, run.dir, run.warnings = nil, nil, nil, nil
    for key, value in pairs(run.metrics) do
      run.metrics[key] = (key == "rate" or is_evidence(key)) and tonumber(("%.4g"):format(value))
        or nil
    end
    return run
  end)
  local path = ("%s/%s.json"):format(folder, case.name:gsub("[^%w]+", "-"):gsub("%-$", ""))
  box:write(
    path,
    json.encode { kind = case.kind, maximize = case.rate and "rate", runs = runs } .. "\n"
  )
end

local function print_confusion(confusion)
  print "\nlabel            judged as"
  for _, kind in ipairs(tables.keys(confusion)) do
    local cells = tables.map(
      tables.keys(confusion[kind]),
      function(found) return found .. " " .. confusion[kind][found] end
    )
    print(("%-17s%s"):format(kind, table.concat(cells, ", ")))
  end
end

local function try(case, repeats, confusion)
  local setting <close>, lacking = cases.prepare(case, box)
  if not setting then return print(("left out: %s (%s)"):format(case.name, lacking)) end
  local row = confusion[case.kind] or {}
  confusion[case.kind] = row
  for repetition = 1, repeats do
    local found = judge_undisturbed(case, setting.launcher)
    row[found.kind] = (row[found.kind] or 0) + 1
    if repetition == 1 then record(case) end
    if found.kind ~= case.kind then
      print(("%s is %s, not %s: %s"):format(case.name, case.kind, found.kind, found.evidence))
      if os.getenv "CASES" then print(json.encode(found.measures or {})) end
    end
  end
end

assert(#core.cpus() >= 2, "this benchmark needs 2 CPUs")
for _, set in ipairs(SETS) do
  local confusion, right, all = {}, 0, 0
  for _, case in ipairs(cases[set.name]) do
    if (set.name .. " " .. case.name):find(os.getenv "CASES" or "") then
      try(case, set.repeats, confusion)
    end
  end
  for kind, row in pairs(confusion) do
    for found, count in pairs(row) do
      right, all = right + (found == kind and count or 0), all + count
    end
  end
  if all > 0 then
    print_confusion(confusion)
    figures.title(("Bottlenecks of %s workloads"):format(set.name))
    figures.row(("right kind, percent of %d verdicts"):format(all), 100 * right / all, set.target)
  end
end
figures.row("runs done again, as other tasks disturbed them", redone)
figures.finish()
