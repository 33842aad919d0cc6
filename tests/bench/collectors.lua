-- What the built-in collectors cost, and whether they agree with sysstat. PARTS is a Lua pattern
-- that picks among cost, slowdown, large, ticks, crowd and values. PAIRS is for slowdown.
package.path = "./?.lua;" .. package.path

local core = require "benchlua.core"
local figures = require "tests.support.figures"
local files = require "benchlua.base.files"
local json = require "benchlua.base.json"
local large_machine = require "tests.support.large_machine"
local reader = require "benchlua.store.reader"
local sandbox = require "tests.support.sandbox"
local whole_series = require "tests.support.whole_series"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local LIMITED, CPUS = sandbox.workload "limited", #core.cpus()

local function run(command, collectors, more)
  local box = sandbox.new()
  local script = "bench.experiment { command = %q, runs = 1, collectors = { %s }, %s }"
  sandbox.exits(0, box:script(script:format(command, collectors, more or ""), "--quiet"))
  return box:runs()[1], box
end

local function every(interval, name)
  return ("bench.collector(%q, { interval = %s })"):format(name, interval)
end

local function spent(record)
  local seconds = 0
  for _, collector in pairs(record.collectors) do
    seconds = seconds + collector.cpu
  end
  return seconds
end

local function cpu_time(pid, tid)
  return core.scan(files.read(("/proc/%s/task/%s/schedstat"):format(pid, tid))) / 1e9
end

-- Both sample once a second, which is sadc's fastest. The sampling threads' CPU time is read from
-- outside, after they have begun. Returns seconds a sample.
local function sample_costs()
  local box, samples = sandbox.new(), 15
  local sadc = box:sh("ls /usr/lib*/sysstat/sadc /usr/lib*/sa/sadc").out:match "%S+"
  local peer = box:start(("exec %s -S DISK 1 %d sa"):format(assert(sadc, "no sadc"), samples + 3))
  local script =
    'bench.experiment { command = "touch on; sleep %d", runs = 1, collectors = { %s } }'
  local own = box:start_script(script:format(samples + 3, every(1, "system")), "--quiet")
  box:await "on"
  core.sleep_until(core.now() + 1.5)
  local function cpu_times()
    local used = { system = 0, runner = 0, sadc = cpu_time(peer.pid, peer.pid) }
    for _, tid in ipairs(files.list(("/proc/%d/task"):format(own.pid))) do
      local key = tonumber(tid) == own.pid and "runner" or "system"
      used[key] = used[key] + cpu_time(own.pid, tid)
    end
    return used
  end
  local before = cpu_times()
  core.sleep_until(core.now() + samples)
  local costs = cpu_times()
  for key, used in pairs(costs) do
    costs[key] = (used - before[key]) / samples
  end
  sandbox.exits(0, own:wait())
  sandbox.exits(0, peer:wait())
  return costs
end

local function cost()
  local tries = { sample_costs(), sample_costs(), sample_costs() }
  local function row(label, figure, target)
    figures.row(label, stats.median(tables.map(tries, figure)), target)
  end
  row("sadc -S DISK, microseconds a sample", function(try) return 1e6 * try.sadc end)
  row("system, microseconds a sample", function(try) return 1e6 * try.system end)
  row(
    "system / sadc",
    function(try) return try.system / try.sadc end,
    { at_most = 0.45, aim = 0.35 }
  )
  row(
    "  with the runner's own thread",
    function(try) return (try.system + try.runner) / try.sadc end
  )
end

-- The workload needs a fixed CPU time on every CPU, so whatever is taken from it shows in its wall
-- time. The two runs of a pair take turns to be first. The limit is kept only if the whole 95%
-- interval of the median is below it.
local function slowdown()
  local command, shares, ratios = ("%s plain %d 100 %d"):format(LIMITED, CPUS, 2 * CPUS), {}, {}
  for pair = 1, math.tointeger(os.getenv "PAIRS") or 60 do
    local bare = pair % 2 == 0 and run(command, "")
    local watched = run(command, '"system", "threads"')
    bare = bare or run(command, "")
    shares[pair] = 100 * spent(watched) / (watched.user + watched.sys)
    ratios[pair] = 100 * (watched.wall / bare.wall - 1)
  end
  local target = { at_most = 1, aim = 0.3 }
  local interval = assert(stats.interval(stats.sorted(ratios)), "too few pairs for an interval")
  figures.row("default collectors, percent of a full load's CPU time", stats.median(shares), target)
  figures.row(("  slowdown, percent: the median of %d pairs"):format(#ratios), stats.median(ratios))
  figures.row("  the low end of its 95% interval", interval[1])
  figures.row("  the high end", interval[2], target)
end

-- /proc/stat and the frequencies are generated files, so the kernel's work to print them is
-- missing. The threads are real, and each runs between any two samples.
local function large()
  local box, seconds = sandbox.new(), 30
  large_machine.write(box, { cpus = 512, seconds = seconds + 5 })
  local script = [[bench.experiment { command = "%s crowd 511 0 %d", runs = 1, collectors = {
    bench.group { "stand_in.lua", "cpu", "memory", "disk", "net", "pressure", "cgroup" }, "threads" } }]]
  sandbox.exits(0, box:script(script:format(LIMITED, seconds), "--quiet"))
  local record = box:runs()[1]
  record.collectors.stand_in = nil
  local label = "512 CPUs and 512 threads, percent of a CPU"
  figures.row(label, 100 * spent(record) / record.wall, { at_most = 2, aim = 1 })
  for _, name in ipairs { "cpu", "threads" } do
    local own = record.collectors[name]
    assert(not own.error, own.error)
    figures.row(
      ("  of that %s, with %d samples"):format(name, own.samples),
      100 * own.cpu / record.wall
    )
  end
end

local function ticks()
  local least = 100
  for _, name in ipairs { "cpu", "memory", "disk", "net", "pressure", "threads", "counters" } do
    local record = run("sleep 2", every(0.01, name))
    local due = record.wall // 0.01
    least = math.min(least, 100 * (due - record.collectors[name].missed) / due)
  end
  figures.row(
    "ticks kept at 10 ms by the worst built-in, percent",
    least,
    { at_least = 99, aim = 100 }
  )
end

local function crowd()
  local costs = {}
  for _, count in ipairs { 100, 1000 } do
    local record = run(("%s crowd %d 0 4"):format(LIMITED, count), every(0.25, "threads"))
    costs[count] = spent(record) / (record.metrics["threads.samples"] - 1)
    figures.row(("threads with %d, milliseconds a sample"):format(count), 1000 * costs[count])
  end
  figures.row("1,000 threads / 100", costs[1000] / costs[100], { at_most = 12, aim = 10 })
  local record = run(LIMITED .. " crowd 1000 0 20", '"threads"')
  figures.row(
    "1,000 threads at its own pace, percent of a CPU",
    100 * spent(record) / record.wall,
    { at_most = 2 }
  )
end

-- sysstat reports on seconds 1 to 5 of a steady load, and so do the rows taken here.
local function values()
  local load = "%s sleeping 1 50 7 & %s syncing 1 30 7 & sleep 1; "
    .. "mpstat -o JSON 4 1 >mpstat & iostat -dxy -o JSON 4 1 >iostat & "
    .. "LC_ALL=C pidstat -C limited 4 1 >pidstat; wait"
  local record, box = run(load:format(LIMITED, LIMITED), '"system", "threads"')
  local results = reader.open(box:path "out")
  local function ours(name, column, wanted)
    local sum, times = 0, {}
    for _, row in ipairs(whole_series(results, record, name).rows) do
      if row.t > 1.05 and row.t < 5.05 and wanted(row) then
        sum, times[row.t] = sum + (row[column] or 0), true
      end
    end
    return sum / #tables.keys(times)
  end
  local function compare(label, own, peer, in_points)
    local gap = math.abs(own - peer)
    local title = ("%s: %.4g against %.4g, %s"):format(
      label,
      own,
      peer,
      in_points and "points" or "percent"
    )
    figures.row(title, in_points and gap or 100 * gap / peer, { at_most = in_points and 2 or 5 })
  end
  local function report(tool) return json.decode(box:read(tool)).sysstat.hosts[1].statistics[1] end

  local cpu = report("mpstat")["cpu-load"][1]
  for column, peer in pairs {
    user = cpu.usr + cpu.nice,
    system = cpu.sys,
    iowait = cpu.iowait,
    idle = cpu.idle,
  } do
    compare(
      "mpstat " .. column,
      ours("cpu", column, function(row) return row.id == "all" end),
      peer,
      true
    )
  end
  local disks = report("iostat").disk
  table.sort(disks, function(a, b) return a["w/s"] > b["w/s"] end)
  local disk = disks[1]
  local function same_disk(row) return row.id == disk.disk_device end
  compare("iostat writes", ours("disk", "writes", same_disk), disk["w/s"])
  compare("iostat kB written", ours("disk", "written", same_disk) / 1024, disk["wkB/s"])
  compare("iostat busy", ours("disk", "busy", same_disk), disk.util, true)
  local processes = 0
  for pid, used in box:read("pidstat"):gmatch "Average: +%d+ +(%d+) +%S+ +%S+ +%S+ +%S+ +(%S+)" do
    local function same_process(row) return row.pid == tonumber(pid) end
    compare("pidstat CPU", ours("threads", "running", same_process), tonumber(used), true)
    processes = processes + 1
  end
  assert(processes == 2, "pidstat did not report on the two workloads")
end

figures.title "Built-in collectors"
for _, part in ipairs {
  { "cost", cost },
  { "slowdown", slowdown },
  { "large", large },
  { "ticks", ticks },
  { "crowd", crowd },
  { "values", values },
} do
  if part[1]:find(os.getenv "PARTS" or "") then part[2]() end
end
figures.finish()
