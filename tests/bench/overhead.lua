-- benchlua's own cost and exactness on /bin/true, alternating with hyperfine 1.20 -N.

package.path = "./?.lua;" .. package.path
local bench = require "benchlua"
local figures = require "tests.support.figures"
local sandbox = require "tests.support.sandbox"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local PAIRS, RUNS, MIB = 11, 1000, 1 << 20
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

local medians, totals, own, peer = {}, {}, {}, {}
for pair = 1, PAIRS do
  local out = "out" .. pair
  own[pair] =
    timed(sandbox.benchlua, "run", "-N", "-r", RUNS, "--collect", "none", "--out", out, "/bin/true")
  peer[pair] = timed("hyperfine", "-N", "-r", RUNS, "--export-json", "peer.json", "/bin/true")
  medians[pair] = box:json(out .. "/summary.json").points[1].median
    / box:json("peer.json").results[1].median
  totals[pair] = own[pair] / peer[pair]
end

figures.title(("/bin/true, no collectors: medians of %d alternating pairs"):format(PAIRS))
figures.row("reported median / hyperfine's", stats.median(medians), { at_most = 1.05, aim = 0.9 })
figures.row(
  "total time for 1,000 runs / hyperfine's",
  stats.median(totals),
  { at_most = 1.25, aim = 1 }
)
figures.row("  benchlua, s", stats.median(own))
figures.row("  hyperfine, s", stats.median(peer))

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
  { "peak memory, MiB", "out1" },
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
