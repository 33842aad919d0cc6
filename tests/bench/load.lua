-- The burner beside stress-ng, in percentage points. TARGETS="30 60" and PARTS="add hold" pick,
-- and so does TOOLS, a Lua pattern. SOURCE names the meter of `hold`.
-- The observer is this process. It shares the loaded CPU, since the kernel brings a task's run time
-- up to date only at a tick or a switch.

package.path = "./?.lua;" .. package.path
local bench = require "benchlua"
local core = require "benchlua.core"
local figures = require "tests.support.figures"
local files = require "benchlua.base.files"
local sandbox = require "tests.support.sandbox"
local stat = require "benchlua.host.proc.stat"
local tables = require "benchlua.base.tables"

local cpu = bench.cpus()[#bench.cpus()]
if #bench.cpus() > 1 then
  os.exit(bench.spawn({ sandbox.benchlua, arg[0], cpus = { cpu } }):wait().exit_code)
end

local BURN = "'" .. sandbox.benchlua .. "' burn %s --quiet"
local TOOLS = tables.filter({
  { name = "benchlua", command = BURN, own = true },
  { name = "benchlua --kind memory", command = BURN .. " --kind memory", own = true },
  { name = "stress-ng", command = "stress-ng --cpu 1 --cpu-load %s" },
  {
    name = "stress-ng tuned",
    command = "stress-ng --cpu 1 --cpu-load %s --cpu-load-slice 5 --cpu-method loop",
  },
}, function(tool) return tool.name:find(os.getenv "TOOLS" or "") end)

local function start(command)
  return bench.spawn { command = command, cwd = "/tmp", stdout = "/dev/null", stderr = "/dev/null" }
end

local function watch_threads(pids)
  local readers = {}
  for _, pid in ipairs(pids) do
    for _, task in ipairs(files.list("/proc/" .. pid .. "/task")) do
      readers[#readers + 1] = bench.watch(("/proc/%s/task/%s/schedstat"):format(pid, task))
    end
  end
  return readers
end

local function trace(readers, seconds, step)
  local samples, began = {}, bench.now()
  for index = 0, math.floor(seconds / step + 0.5) do
    bench.sleep(began + index * step - bench.now())
    local used = 0
    for _, read in ipairs(readers) do
      used = used + read():match "%d+" / 1e9
    end
    samples[index + 1] = { time = bench.now(), used = used }
  end
  return samples
end

local function percent(from, to) return 100 * (to.used - from.used) / (to.time - from.time) end

local function ticks()
  local t = stat.parse(bench.read "/proc/stat").cpus[cpu]
  return t.user + t.nice + t.system + t.irq + t.softirq + t.steal, t.idle + t.iowait
end

local function observe(command, target)
  local load <close> = start(command:format(target))
  bench.sleep(0.5)
  local readers = watch_threads(bench.pids(load.pid))
  local busy, idle = ticks()
  local samples = trace(readers, 10, 0.1)
  local busy_after, idle_after = ticks()
  local squares = 0
  for index = 2, #samples do
    squares = squares + (percent(samples[index - 1], samples[index]) - target) ^ 2
  end
  return {
    mean = math.abs(percent(samples[1], samples[#samples]) - target),
    rms = math.sqrt(squares / (#samples - 1)),
    top = math.abs(100 * (busy_after - busy) / (busy_after - busy + idle_after - idle) - target),
  }
end

-- Each figure is the worst over the targets.
local function compare(targets, rows)
  local worst = {}
  for target in (os.getenv "TARGETS" or targets):gmatch "%S+" do
    for index, tool in ipairs(TOOLS) do
      worst[index] = worst[index] or {}
      local errors = observe(tool.command, tonumber(target))
      if tool.own then
        print(
          ("  %s at %s: mean %.3f, RMS %.2f, top %.2f"):format(
            tool.name,
            target,
            errors.mean,
            errors.rms,
            errors.top
          )
        )
      end
      for key, value in pairs(errors) do
        worst[index][key] = math.max(worst[index][key] or 0, value)
      end
    end
  end
  for _, row in ipairs(rows) do
    print(row.label)
    for index, tool in ipairs(TOOLS) do
      figures.row("  " .. tool.name, worst[index][row.key], tool.own and row or nil)
    end
  end
end

local parts = {}

function parts.add()
  compare("1 10 30 60 90 99", {
    { key = "mean", label = "add: error of the 10 s mean", at_most = 0.15, aim = 0.05 },
    { key = "rms", label = "add: RMS error over 100 ms windows", at_most = 1.2, aim = 0.5 },
    { key = "top", label = "add: error as top computes it", at_most = 2.5, aim = 1 },
  })
end

function parts.hog()
  local _ <close> = start "while :; do :; done"
  compare(
    "5 30 45",
    { { key = "mean", label = "add: error of the mean beside a hog", at_most = 0.3, aim = 0.1 } }
  )
end

-- Root gives up its rights, and hides cgroup v1 in a mount namespace that ends with the command.
local AS_A_USER = [[unshare --mount --propagation private sh -c '
  for folder in $(findmnt -n -t cgroup -o TARGET); do umount "$folder"; done
  exec setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"' sh ]]

local SOURCE = os.getenv "SOURCE" or "auto"
local STEP, SETTLING, STEADY = 0.05, 0.5, 5

local function start_hold(target)
  local command = BURN:format(("%s --hold --source %s"):format(target, SOURCE))
  return start((core.uid == 0 and AS_A_USER or "") .. command)
end

-- The judge is the tasks' own run time, and no meter that could steer it. cgroup v1 has that of all
-- tasks. Without it, any task but the loads and the observer counts as error.
local function watch_all(load, other)
  local all = bench.watch "/sys/fs/cgroup/cpuacct/cpuacct.usage_percpu"
  if all then return { function() return all():match(("%d+ "):rep(cpu) .. "(%d+)") end } end
  local pids = tables.append(bench.pids(load.pid), other and bench.pids(other.pid) or {})
  return watch_threads(tables.append(pids, { "self" }))
end

local function steal()
  return stat.parse(bench.read "/proc/stat").cpus[cpu].steal / core.ticks_per_second
end

-- Adds to `worst` what follows a change. Windows of 100 ms begin every 50 ms.
local function judge(worst, readers, target)
  local stolen = steal()
  local samples, inside, errors = trace(readers, SETTLING + STEADY, STEP), 0, { window = 0 }
  local first = math.floor(SETTLING / STEP + 1.5)
  for index = 1, #samples - 2 do
    local off = math.abs(percent(samples[index], samples[index + 2]) - target)
    inside = off <= 5 and inside + 1 or 0
    errors.settled = errors.settled or inside == 10 and (index - 10) * STEP
    errors.window = math.max(errors.window, index >= first and off or 0)
  end
  errors.settled = errors.settled or math.huge
  errors.steal = 100 * (steal() - stolen) / (SETTLING + STEADY)
  errors.mean = math.abs(percent(samples[first], samples[#samples]) - target)
  for key, value in pairs(errors) do
    worst[key] = math.max(worst[key] or 0, value)
  end
end

local function report(title, worst)
  print(("hold by %s, %s"):format(SOURCE, title))
  figures.row(
    "  s until 0.5 s of windows are within 5 points",
    worst.settled,
    { at_most = SETTLING }
  )
  figures.row("  error of the 5 s mean", worst.mean, { at_most = 1, aim = 0.3 })
  figures.row("  error of the worst 100 ms window", worst.window, { at_most = 5, aim = 3 })
  figures.row("  steal time meanwhile, which no task can use", worst.steal)
end

-- Its start is the change, to within the time that it takes to see its burn thread.
local function await_burning(load)
  sandbox.wait_for("the burn thread", function()
    return tables.find(bench.pids(load.pid), function(pid)
      return tables.find(
        files.list(("/proc/%d/task"):format(pid)) or {},
        function(task) return bench.read(("/proc/%d/task/%s/comm"):format(pid, task)) == "burn\n" end
      )
    end)
  end)
end

local function hold_beside(worst, target, other)
  local load <close> = start_hold(target)
  await_burning(load)
  judge(worst, watch_all(load, other), target)
end

function parts.hold()
  local worst = {}
  for target in (os.getenv "TARGETS" or "5 30 60 90 99"):gmatch "%S+" do
    hold_beside(worst, tonumber(target))
  end
  report("alone", worst)
end

function parts.steps()
  local other <close> = bench.burn { percent = 0 }
  local load <close> = start_hold(60)
  await_burning(load)
  local readers, worst = watch_all(load), {}
  for step = 1, 6 do
    other:set(step % 2 * 50)
    judge(worst, readers, 60)
  end
  report("beside a load that steps between 0 and 50", worst)
end

function parts.bursts()
  for _, period in ipairs { "10ms", "30ms", "100ms" } do
    local other <close>, worst = start(BURN:format("30 --period " .. period)), {}
    await_burning(other)
    hold_beside(worst, 60, other)
    report("beside a burst of 30% every " .. period, worst)
  end
end

figures.title "CPU load, in percentage points"
for part in (os.getenv "PARTS" or "add hog hold steps bursts"):gmatch "%S+" do
  parts[part]()
end
figures.finish()
