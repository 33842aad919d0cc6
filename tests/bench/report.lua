-- The size of report.html, and how `benchlua report` grows with the runs and with their samples.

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

figures.title "benchlua report: one run with very many samples"

-- A real run's rows over and over with later times, so that the mix of files and cells is true.
box:write(
  "dense.lua",
  [[
  local bench, collectors = require "benchlua", {}
  for name in ("threads cpu memory disk net pressure cgroup"):gmatch "%S+" do
    collectors[#collectors + 1] = bench.collector(name, { interval = 0.001 })
  end
  local command = "timeout 1 sha256sum /dev/zero; true"
  bench.experiment { command = command, collectors = collectors, runs = 1 }
]]
)
sandbox.exits(0, box:sh "benchlua dense.lua --out dense")
local sampled_run = box:runs("dense")[1]

local function measure_report(name)
  local command = { sandbox.benchlua, "report", box:path(name) }
  local run = bench.run_test(command, {}, "report", box:path("measured-" .. name))
  assert(run.status == "ok", run.error)
  files.remove_tree(box:path(name))
  return run.wall, run.max_rss / 1e6
end

local function lengthened(megabytes)
  local name, series, size = "long" .. megabytes, {}, 0
  sandbox.exits(0, box:sh("cp -R dense " .. name))
  for key in pairs(sampled_run.collectors) do
    local path = box:path(("%s/%s/%s.csv"):format(name, sampled_run.dir, key))
    local header, body = (files.read(path) or ""):match "^(.-\n)(.*)"
    local rows = {}
    for fraction in (body or ""):gmatch "%f[^\n%z]0(%.[^\n]*\n)" do
      rows[#rows + 1], size = fraction, size + #fraction + 3
    end
    series[path] = header and { header = header, rows = rows }
  end
  local duration = math.ceil(megabytes * 1e6 / size)
  for path, one in pairs(series) do
    local file <close> = assert(io.open(path, "wb"))
    assert(file:write(one.header))
    for second = 0, duration - 1 do
      assert(file:write(second, table.concat(one.rows, tostring(second))))
    end
  end
  local record = tables.merge(sampled_run, { wall = duration })
  files.replace(box:path(name .. "/runs.jsonl"), json.encode(record) .. "\n")
  return name
end

local MEMORY, TIME = { at_most = 100, aim = 50 }, { at_most = 20, aim = 5 }
local time, memory = measure_report(lengthened(200))
figures.row("200 MB: megabytes of memory", memory, MEMORY)
figures.row("200 MB: seconds", time, TIME)
local longer_time, longer_memory = measure_report(lengthened(2000))
figures.row("2,000 MB: memory, as a ratio", longer_memory / memory, { at_most = 1.5, aim = 1 })
figures.row("2,000 MB: time, as a ratio", longer_time / time, GROWTH)

-- Other ways to be large: 200 MB in one file, which `row` gives line by line.
local function oversized(label, file_name, header, row)
  local name = label:gsub("%W", "")
  sandbox.exits(0, box:sh("cp -R dense " .. name))
  local file =
    assert(io.open(box:path(("%s/%s/%s"):format(name, sampled_run.dir, file_name)), "wb"))
  local index = 0
  assert(file:write(header))
  while index % 100 > 0 or file:seek() < 200e6 do
    index = index + 1
    assert(file:write(row(index)))
  end
  assert(file:close())
  local record = tables.merge(sampled_run, { status = "failed", exit_code = 1 })
  files.replace(box:path(name .. "/runs.jsonl"), json.encode(record) .. "\n")
  local wall, megabytes = measure_report(name)
  figures.row(label .. ": megabytes of memory", megabytes, MEMORY)
  figures.row(label .. ": seconds", wall, TIME)
end

local THREADS = "t,id,name,pid,running,queued,disk,futex,asleep,switches,cpu\n"
oversized("a new thread in every row", "threads.csv", THREADS, function(index)
  local row = "%.6f,%d,cc1plus,%d,%.9f,0.25,0,0,3.5,120.5,1\n"
  return row:format(index // 50 / 1000, index, index, 96 * math.random())
end)
local FILLER = ("x"):rep(10000)
oversized("one endless line", "threads.csv", THREADS, function() return FILLER end)
oversized("a huge stderr", "stderr", "", function() return FILLER end)
figures.finish()
