-- benchlua's own cost and exactness on /bin/true, alternating with hyperfine 1.20 -N.

package.path = "./?.lua;" .. package.path
local bench = require "benchlua"
local figures = require "tests.support.figures"
local sandbox = require "tests.support.sandbox"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local PAIRS, SLOW_PAIRS, RUNS, MIB = 11, 3, 1000, 1 << 20
local box = sandbox.new()
assert(
  box:sh("hyperfine --version").out:find "1%.20",
  "this needs hyperfine 1.20 (conda-forge has it)"
)

local function timed(...)
  box:sh "sync"
  local outcome =
    bench.spawn({ cwd = box.dir, stdout = "/dev/null", stderr = "/dev/null", ... }):wait()
  return assert(outcome.status == "ok", outcome.error) and outcome.wall
end

local function column(runs, key)
  return tables.map(runs, function(run) return run[key] end)
end

-- The medians over `count` pairs. Each leaves its folder, NAME1, NAME2 and so on.
local function race(name, count, ...)
  local rows = {}
  for pair = 1, count do
    local out = name .. pair
    local own = timed(sandbox.benchlua, "run", "/bin/true", "-N", "-r", RUNS, "--out", out, ...)
    local peer = timed("hyperfine", "-N", "-r", RUNS, "--export-json", "peer.json", "/bin/true")
    local reported = box:json(out .. "/summary.json").points[1].median
      / box:json("peer.json").results[1].median
    rows[pair] = { own = own, peer = peer, total = own / peer, reported = reported }
  end
  return function(key) return stats.median(column(rows, key)) end
end

local bare = race("bare", PAIRS, "--collect", "none")
local watched = race("watched", SLOW_PAIRS)

figures.title "/bin/true, in turns with hyperfine; no collectors unless a row names them"
figures.row("reported median / hyperfine's", bare "reported", { at_most = 1.05, aim = 0.9 })
figures.row("total time for 1,000 runs / hyperfine's", bare "total", { at_most = 2, aim = 1.3 })
figures.row("  benchlua, s", bare "own")
figures.row("  hyperfine, s", bare "peer")
figures.row("the same with the default collectors", watched "total")
figures.row("  benchlua, s", watched "own")

local gnu = {}
for size in box:sh("for i in $(seq 51); do /usr/bin/time -f %M /bin/true; done").err:gmatch "%d+" do
  gnu[#gnu + 1] = size / 1024
end
sandbox.exits(
  0,
  box:script [[
  local big = { "dd", "if=/dev/zero", "of=/dev/null", "count=1", "bs=200M" }
  bench.experiment { runs = 25, collectors = {}, sweep = { big = { true, false } },
    command = function(params) return params.big and big or { "/bin/true" } end }
  local heap = ("x"):rep(200 << 20)
  bench.experiment { runs = 51, collectors = {}, command = { "/bin/true" } }
  bench.experiment { runs = 21, command = { "sleep", 0.05 }, collectors = {
    bench.collector("system", { interval = 10 }), bench.statcmd("vmstat", { 10 }, 10),
    { getinfo = function() return 10 end,
      poll = function(self) self.metrics.ended = self.run.wall and self.run.started + self.run.wall return true end } },
    metrics = { lag = function(run) return bench.now() - run.metrics["collector.ended"] end } }
  return #heap]]
)

figures.row("peak memory by GNU time, MiB", stats.median(gnu))
for _, case in ipairs {
  { "peak memory, MiB", "bare1" },
  { "  between 200 MiB runs", "out" },
  { "  with a 200 MiB Lua heap", "out-2" },
} do
  local small = tables.filter(box:runs(case[2]), function(run) return not run.params.big end)
  figures.row(case[1], stats.median(column(small, "max_rss")) / MIB, { at_most = 2 })
end
local lags = stats.sorted(column(column(box:runs "out-3", "metrics"), "lag"))
figures.row(
  "end of a run after its workload, 10 s collectors, worst ms",
  1000 * lags[#lags],
  { at_most = 50 }
)
figures.finish()
