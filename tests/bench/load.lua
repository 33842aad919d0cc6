-- The burner beside stress-ng, in percentage points. TARGETS="30 60" and PARTS="add hold" pick,
-- and so does TOOLS, a Lua pattern.
-- The observer is this process. It shares the loaded CPU, since the kernel brings a task's run time
-- up to date only at a tick or a switch.

package.path = "./?.lua;" .. package.path
local bench = require "benchlua"
local figures = require "tests.support.figures"
local files = require "benchlua.base.files"
local meter = require "benchlua.load.meter"
local sandbox = require "tests.support.sandbox"
local stat = require "benchlua.proc.stat"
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

-- The start of the first 100 ms window from which half a second of them is within 5 points.
local function settling_time(samples)
  local inside = 0
  for index = 3, #samples do
    inside = math.abs(percent(samples[index - 2], samples[index]) - 60) <= 5 and inside + 1 or 0
    if inside == 10 then return samples[index - 11].time - samples[1].time end
  end
  return math.huge
end

-- Judged by the CPU clocks of both burners and the observer, and by no meter that could steer it.
-- So any other task on this CPU counts as error.
local function hold(source)
  local steering <close> = meter.open(source, { cpu })
  local other <close> = bench.burn { percent = 0 }
  local load <close> = start(BURN:format("60 --hold --source " .. source))
  bench.sleep(1)
  local readers, slowest, worst = watch_threads { "self", table.unpack(bench.pids(load.pid)) }, 0, 0
  for step = 1, 6 do
    other:set(step % 2 * 50)
    slowest = math.max(slowest, settling_time(trace(readers, 1.5, 0.05)))
    worst = math.max(worst, math.abs(percent(table.unpack(trace(readers, 5, 5))) - 60))
  end
  local label = "hold by " .. steering.source
  figures.row(
    label .. ": s until within 5 points, worst of 6",
    slowest,
    { at_most = 0.5, aim = 0.25 }
  )
  figures.row(label .. ": error of the 5 s mean, worst of 6", worst, { at_most = 1, aim = 0.3 })
end

function parts.hold() hold "auto" end

function parts.idle() hold "idle" end

figures.title "CPU load, in percentage points"
for part in (os.getenv "PARTS" or "add hog hold idle"):gmatch "%S+" do
  parts[part]()
end
figures.finish()
