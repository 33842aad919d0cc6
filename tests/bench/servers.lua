-- How often the right side and cause are named, how exact a server's CPU time is, and what the
-- default collectors cost a server. No run is ever done again.
--   PART      cases, time or cost; several with commas. Default: all.
--   CASES     A Lua pattern that picks cases by name. A plain "-" is "%-".
--   REPEATS   Of each case. Default: 3.
--   PAIRS     Of runs with and without collectors. Default: 30.
--   KEEP      A folder in which each case's results stay, as NAME-REPEAT.
--   RESCORE   With 1, no case runs: the folders in KEEP are analysed again and scored.
package.path = "./?.lua;" .. package.path

local core = require "benchlua.core"
local figures = require "tests.support.figures"
local files = require "benchlua.base.files"
local sandbox = require "tests.support.sandbox"
local servers = require "tests.support.servers"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local PARTS = tables.set(text.split(os.getenv "PART" or "cases,time,cost", ","))
local REPEATS, PAIRS = tonumber(os.getenv "REPEATS") or 3, tonumber(os.getenv "PAIRS") or 30
local KEEP = os.getenv "KEEP" and files.absolute(os.getenv "KEEP")
local RESCORE = os.getenv "RESCORE" == "1"

local function experiment(box, folder, server, command, fields)
  local source = [[require("benchlua").experiment {
    server = { %s }, command = %q, runs = 1, accept = { 124 }, %s }]]
  box:write("x.lua", source:format(server, command, fields or ""))
  if files.is_folder(box:path(folder)) then files.remove_tree(box:path(folder)) end
  return box:sh("exec benchlua x.lua --out " .. text.shell_word(folder))
end

local function verdict_on(box, name, make)
  local folder = ("%s/%s"):format(KEEP or box.dir, name)
  if RESCORE and not files.is_folder(folder) then return nil end
  local ended = RESCORE and box:sh("exec benchlua report " .. text.shell_word(folder))
    or experiment(box, folder, make(box))
  if ended.status ~= 0 then return { kind = "failed", evidence = ended.err } end
  return box:json(folder .. "/summary.json").points[1].bottleneck
end

local function score_cases()
  local box, total, right, wrong = sandbox.new(), 0, 0, 0
  for _, case in ipairs(require "tests.support.server_cases") do
    local name, side, kind, make = table.unpack(case)
    for repetition = 1, name:find(os.getenv "CASES" or "") and REPEATS or 0 do
      local found = verdict_on(box, ("%s-%d"):format(name, repetition), make)
      if not found then break end
      local is_right = found.side == side and found.kind == kind
      total, right = total + 1, right + (is_right and 1 or 0)
      wrong = wrong + (not is_right and found.kind ~= "unknown" and 1 or 0)
      local miss = is_right and "" or ("  NOT %s: %s; %s"):format(side, kind, found.evidence)
      print(("%-30s %s: %s%s"):format(name, found.side or "-", found.kind, miss))
      io.stdout:flush()
    end
  end
  assert(total > 0, "there was no case to score: check CASES and KEEP")
  figures.title(("The limit of real servers (model-labelled), %d experiments"):format(total))
  figures.row("right side and cause, percent", 100 * right / total, { at_least = 90, aim = 100 })
  figures.row("confident wrong answer, percent", 100 * wrong / total)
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
    sandbox.exits(
      0,
      experiment(box, "out", each.server, UNDER_PIDSTAT:format(each.pid_file, each.client))
    )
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
      sandbox.exits(0, experiment(box, "out", each.server, each.client, fields))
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

assert(#core.cpus() >= 2, "this benchmark needs 2 CPUs")
assert(KEEP or not RESCORE, "RESCORE needs KEEP")
if KEEP then files.make_folders(KEEP) end
if PARTS.cases then score_cases() end
if PARTS.time and not RESCORE then compare_with_pidstat() end
if PARTS.cost and not RESCORE then measure_cost() end
figures.finish()
