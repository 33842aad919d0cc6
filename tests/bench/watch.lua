-- How often `benchlua watch` names the right cause, what it costs a program, how exact its CPU time
-- is, and whether its end harms one. WATCH_PARTS=causes,cost,exactness,harm chooses among them.
-- tests/corpus/live.lua describes CASES, REPEATS (3), KEEP and RESCORE, which are for the causes.

package.path = "./?.lua;" .. package.path
local bench = require "benchlua"
local core = require "benchlua.core"
local figures = require "tests.support.figures"
local live = require "tests.corpus.live"
local sandbox = require "tests.support.sandbox"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local watching = require "tests.support.watching"

local ROUNDS, WINDOW, KILLS = 45, 0.4, 50

-- A watch samples faster for about this many seconds at its start.
local SETTLING = 0.6

local box
local parts = {}

function parts.causes()
  for _, source in ipairs { "perf", "denied", "ptrace" } do
    live.figures("Causes of watched programs: " .. source, live.verdicts("watch-" .. source, 3))
  end
  live.check_scored()
end

local function rate(progress, seconds)
  local before, began = progress(), bench.now()
  bench.sleep(seconds or WINDOW)
  return (progress() - before) / (bench.now() - began)
end

local function while_watched(pids, flags, measure)
  local job = watching.start(box, table.concat(pids, " "), "out" .. #box.jobs, flags)
  bench.sleep(SETTLING)
  local result = measure(job)
  job:signal "INT"
  sandbox.exits(0, job:wait())
  return result
end

local function own_cpus(job)
  return rate(function()
    local seconds = 0
    for _, pid in ipairs(core.pids(job.pid)) do
      seconds = seconds + core.process_time(pid)
    end
    return seconds
  end, 5)
end

-- The machine's speed drifts, so each watched window is held against the two around it.
local function cost(name, pids, progress)
  local lost, before = {}, rate(progress)
  for round = 1, ROUNDS do
    local watched = while_watched(pids, "", function() return rate(progress) end)
    local after = rate(progress)
    lost[round], before = 100 * (1 - 2 * watched / (before + after)), after
  end
  local interval = assert(stats.interval(stats.sorted(lost)))
  figures.row(name, stats.median(lost), { at_most = 2, aim = 0.5 })
  figures.row("  95% interval, from", interval[1])
  figures.row("  to", interval[2])
  for _, flags in ipairs { "--explain", "--no-explain" } do
    figures.row(
      "  benchlua's share of one CPU, " .. flags,
      100 * while_watched(pids, flags, own_cpus)
    )
  end
end

local function redis_cost()
  local socket = box:path "redis.sock"
  local server <close> = bench.spawn {
    "redis-server",
    "--port",
    "0",
    "--unixsocket",
    socket,
    "--save",
    "",
    cwd = box.dir,
    cpus = { bench.cpus()[1] },
    stdout = box:path "redis.log",
  }
  box:await "redis.sock"
  local _ <close> = bench.spawn {
    "redis-benchmark",
    "-s",
    socket,
    "-t",
    "get",
    "-P",
    "16",
    "-l",
    "-n",
    "1000000000",
    "--csv",
    cpus = { bench.cpus()[#bench.cpus()] },
    stdout = box:path "client.log",
  }
  -- Every reply is alike, so the bytes that it has written count its requests.
  local io = assert(bench.watch(("/proc/%d/io"):format(server.pid)))
  cost("redis", { server.pid }, function() return bench.scan(io(), "wchar") end)
end

local function full_load_cost()
  local hashers = tables.map(
    bench.cpus(),
    function() return bench.spawn { "sha256sum", "/dev/zero" } end
  )
  local pids = tables.map(hashers, function(hasher) return hasher.pid end)
  cost("sha256sum on every CPU", pids, function()
    local bytes = 0
    for _, pid in ipairs(pids) do
      bytes = bytes + bench.scan(bench.read("/proc/" .. pid .. "/io"), "rchar")
    end
    return bytes
  end)
  for _, hasher in ipairs(hashers) do
    hasher:stop()
  end
end

function parts.cost()
  figures.title "Throughput lost to `watch`, in percent"
  redis_cost()
  full_load_cost()
end

-- The shell works only between two waits, so both tools see all of it whenever they start.
local function against_pidstat(name, work)
  local out = "out" .. #box.jobs
  box:sh "rm -f go done; mkfifo go"
  local shell <close> = bench.spawn {
    "bash",
    "-c",
    ("read < go; while ((SECONDS < 7)); do %s; done; : > done; read < go"):format(work),
    cwd = box.dir,
  }
  local peer = box:start(("LC_ALL=C exec pidstat -T CHILD -p %d 9 1"):format(shell.pid))
  local job = watching.start(box, shell.pid, out)
  bench.sleep(0.5)
  box:write("go", "\n")
  box:await "done"
  job:signal "INT"
  sandbox.exits(0, job:wait())
  local user, system = peer:wait().out:match "Average:%s+%d+%s+%d+%s+(%d+)%s+(%d+)"
  local run = box:runs(out)[1]
  local error = math.abs(1e3 * (run.user + run.sys) / (user + system) - 1)
  figures.row(name, 100 * error, { at_most = 2, aim = 0.5 })
end

function parts.exactness()
  figures.title "Difference of the CPU time from pidstat's, in percent"
  against_pidstat("children of a millisecond", "/bin/true")
  against_pidstat("pipelines of a third of a second", "(timeout 0.3 sha256sum /dev/zero | cat)")
end

function parts.harm()
  figures.title(("Programs disturbed by %d watches that end in kill -9"):format(KILLS))
  for _, mode in ipairs { "calls", "transfers", "signals" } do
    local disturbed = 0
    for _ = 1, KILLS do
      local program <close> = bench.spawn { sandbox.workload "restless", mode, "600" }
      watching.end_by(box, program.pid, "KILL")
      local is_stopped = program:alive()
        and bench.read("/proc/" .. program.pid .. "/stat"):find "%) [Tt] "
      disturbed = disturbed + ((is_stopped or not program:alive()) and 1 or 0)
    end
    figures.row("one that checks its " .. mode, disturbed, { at_most = 0 })
  end
end

for part in (os.getenv "WATCH_PARTS" or "causes,cost,exactness,harm"):gmatch "%a+" do
  box = sandbox.new()
  parts[part]()
end
figures.finish()
