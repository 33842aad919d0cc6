-- The size of report.html, and how `benchlua report` grows with the number of runs.

package.path = "./?.lua;" .. package.path

local bench = require "benchlua"
local figures = require "tests.support.figures"
local files = require "benchlua.base.files"
local json = require "benchlua.base.json"
local page = require "benchlua.report.page"
local sampled = require "tests.support.sampled"
local sandbox = require "tests.support.sandbox"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local SIZE = { at_most = 5, aim = 2 }
local GROWTH = { at_most = 12, aim = 10 }
local REPEATS = 3

local box = sandbox.new()

figures.title "The report page: megabytes for 1,000 runs with the default collectors"

sandbox.exits(
  0,
  box:script [[
  local sweep = { threads = bench.range(1, 10) }
  bench.experiment { command = "sleep 0.01 # {threads}", sweep = sweep, runs = 100 }
]]
)
figures.row("10 points, really run", #box:read "out/report.html" / 1e6, SIZE)

local function simulated(label, options)
  local source = page.render(sampled.write(box:path(label), options))
  figures.row(label, #source / 1e6, SIZE)
end

simulated("8 points, simulated: 128 CPUs, 100 samples a run", {
  cpus = 128,
  samples = 100,
  rounds = 125,
  axes = { { name = "threads", values = bench.powers(1, 128) } },
})
simulated("100 points, simulated: 8 CPUs, 40 samples a run", {
  cpus = 8,
  samples = 40,
  axes = {
    { name = "threads", values = bench.range(1, 20) },
    { name = "load", values = bench.range(0, 80, 20) },
  },
})

figures.title "benchlua report: 10,000 runs against 1,000"

-- The real runs ten times over, as further rounds that share their files.
sandbox.exits(0, box:sh "cp -R out large")
local runs, lines = box:runs(), {}
for copy = 0, 9 do
  for _, run in ipairs(runs) do
    local numbers = { run = #lines + 1, round = run.round + 100 * copy }
    lines[#lines + 1] = json.encode(tables.merge(run, numbers)) .. "\n"
  end
end
files.replace(box:path "large/runs.jsonl", table.concat(lines))

local seconds, bytes = { out = {}, large = {} }, { out = {}, large = {} }
for round = 1, REPEATS do
  for _, name in ipairs { "out", "large" } do
    local command = { sandbox.benchlua, "report", box:path(name) }
    local run = bench.run_test(command, {}, "report", box:path(name .. round))
    seconds[name][round], bytes[name][round] = run.wall, run.max_rss
  end
end

local function growth(samples) return stats.median(samples.large) / stats.median(samples.out) end

figures.row("seconds at 1,000", stats.median(seconds.out))
figures.row("time, as a ratio", growth(seconds), GROWTH)
figures.row("megabytes of memory at 1,000", stats.median(bytes.out) / 1e6)
figures.row("memory, as a ratio", growth(bytes), GROWTH)
figures.finish()
