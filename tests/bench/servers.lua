-- How often the right side and cause are named, how exact a server's CPU time is, and what the
-- default collectors cost a server.
--   PART      cases, time or cost; several with commas. Default: all.
--   PAIRS     Of runs with and without collectors. Default: 30.
-- tests/corpus/live.lua describes CASES, REPEATS (3), KEEP and RESCORE, which are for the cases.
package.path = "./?.lua;" .. package.path

local core = require "benchlua.core"
local figures = require "tests.support.figures"
local live = require "tests.corpus.live"
local sandbox = require "tests.support.sandbox"
local served = require "tests.causes.served"
local servers = require "tests.support.servers"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local PARTS = tables.set(text.split(os.getenv "PART" or "cases,time,cost", ","))
local PAIRS = tonumber(os.getenv "PAIRS") or 30

local function experiment(box, server, command, fields)
  box:sh "rm -rf out"
  sandbox.exits(0, served.experiment(box, "out", "", server, command, fields))
end

local function score_cases()
  local verdicts = live.verdicts("servers-unsampled", 3)
  live.check_scored()
  live.figures("The side and cause that limit real servers (model-labelled)", verdicts, {
    right = { at_least = 90, aim = 100 },
  })
end

local function real_servers(box, seconds)
  local port = servers.free_port()
  local postgres, pgbench = servers.postgres(box)
  return {
    {
      name = "redis",
      server = servers.redis "--pidfile redis.pid",
      client = ("%s -t get --csv -n %d"):format(servers.BENCHMARK, 150000 * seconds),
      pid_file = "redis.pid",
      rate = '"GET","([%d.]+)"',
    },
    {
      name = "PostgreSQL",
      server = postgres,
      client = pgbench .. "-S -c 8 -j 2 -T " .. seconds,
      pid_file = "pg/data/postmaster.pid",
      rate = "tps = ([%d.]+)",
    },
    {
      name = "PostgreSQL, a process for each request",
      server = postgres,
      client = pgbench .. "-S -C -c 4 -T " .. seconds,
      pid_file = "pg/data/postmaster.pid",
    },
    {
      name = "nginx",
      server = servers.nginx(box, 2, port),
      client = ("wrk -t 1 -c 32 -d %d http://127.0.0.1:%d/small"):format(seconds, port),
      pid_file = "nginx.pid",
    },
  }
end

-- With no interval pidstat gives a process's totals, and -T CHILD adds the children that it reaped.
local UNDER_PIDSTAT = [[main=$(head -n 1 %s); all=$(echo $main $(pgrep -P $main) | tr ' ' ,)
  totals() { LC_ALL=C pidstat -T CHILD -u -p $all > $1; }
  totals before; %s; sleep 0.2; totals after]]

local function by_pidstat(box, name)
  local seconds = 0
  for user, system in box:read(name):gmatch "\n%d[%d:]+ +%d+ +%d+ +(%d+) +(%d+)" do
    seconds = seconds + (user + system) / 1000
  end
  return seconds
end

local function compare_with_pidstat()
  figures.title "A server's CPU time against pidstat's over the same span, percent off"
  local box = sandbox.new()
  for _, each in ipairs(real_servers(box, 5)) do
    experiment(box, each.server, UNDER_PIDSTAT:format(each.pid_file, each.client))
    local ours, theirs = box:runs()[1].server, by_pidstat(box, "after") - by_pidstat(box, "before")
    local label = ("%s, %.2f s"):format(each.name, theirs)
    figures.row(
      label,
      100 * math.abs((ours.user + ours.sys) / theirs - 1),
      { at_most = 2, aim = 0.5 }
    )
  end
end

local function measure_cost()
  figures.title(
    ("Throughput lost to the default collectors, percent: median of %d pairs"):format(PAIRS)
  )
  local box = sandbox.new()
  for _, each in ipairs(tables.filter(real_servers(box, 1), function(one) return one.rate end)) do
    local function run(collectors)
      local fields = ("metrics = { rate = %q }, %s"):format(each.rate, collectors)
      experiment(box, each.server, each.client, fields)
      return box:runs()[1]
    end
    local losses, shares = {}, {}
    for pair = 1, PAIRS do
      local first = pair % 2 == 0 and run "collectors = {}"
      local with, without = run "", first or run "collectors = {}"
      losses[pair], shares[pair] = 100 * (1 - with.metrics.rate / without.metrics.rate), 0
      for _, record in pairs(with.collectors) do
        shares[pair] = shares[pair] + 100 * record.cpu / with.wall / #core.cpus()
      end
    end
    local interval = stats.interval(stats.sorted(losses)) or { 0 / 0, 0 / 0 }
    local label = ("%s (95%%: %.1f to %.1f)"):format(each.name, interval[1], interval[2])
    figures.row(label, stats.median(losses), { at_most = 2, aim = 0.5 })
    figures.row("  their CPU time, percent of the machine's", stats.median(shares))
  end
end

if PARTS.cases then score_cases() end
if os.getenv "RESCORE" ~= "1" then
  if PARTS.time then compare_with_pidstat() end
  if PARTS.cost then measure_cost() end
end
figures.finish()
