-- Sampled programs keep their output and status, and kill -9 of benchlua leaves none stopped.
-- SAMPLED=70 makes it shorter.

package.path = "./?.lua;" .. package.path
local bench = require "benchlua"
local figures = require "tests.support.figures"
local files = require "benchlua.base.files"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"

local MODES = { "forks", "execs", "threads", "signals", "stops", "calls", "transfers" }
local RUNS, RESTLESS = tonumber(os.getenv "SAMPLED") or 1000, sandbox.workload "restless"
local SWEEPS = 2 -- at once: they save time, and displace each other's threads. One uses ptrace.

local SWEEP = [[bench.experiment {
  command = { %q, "{mode}", "0.05" }, sweep = { mode = { "%s" } }, accept = { 7 }, timeout = 20,
  runs = %d, warmup = 0,
  collectors = { bench.collector("stacks", { interval = 0.001, perf = %s }) },
}]]

-- ptrace must spare the threads whose calls it could break, and say so.
local SPARED = "^most running threads have no stack, because .*ptrace"

local function sweeps()
  local rounds = math.ceil(RUNS / #MODES / SWEEPS)
  local jobs, runs, moments, unusual, faults = {}, 0, 0, 0, 0
  for index = 1, SWEEPS do
    local script = SWEEP:format(RESTLESS, table.concat(MODES, '", "'), rounds, index > 1)
    jobs[index] = sandbox.new():start_script(script)
  end
  for index, job in ipairs(jobs) do
    local function is_unexpected(note) return index > 1 or not note:find(SPARED) end
    job.box.patience = RUNS -- a second for each run, where a spec has one limit for all
    job:wait()
    for _, run in ipairs(job.box:runs()) do
      local output = job.box:read(("out/runs/%04d/stdout"):format(run.run))
      local record = run.collectors.stacks
      runs, moments = runs + 1, moments + (run.metrics["stacks.samples"] or 0)
      if output ~= run.params.mode .. " ok\n" or run.exit_code ~= 7 then
        unusual = unusual + 1
        print(run.params.mode, run.status, run.exit_code, output)
      end
      local fault = record.error or tables.find(record.notes or {}, is_unexpected)
      if fault then
        faults = faults + 1
        print(run.params.mode, fault)
      end
    end
  end
  figures.title "Sampled programs that fork, exec, take signals, stop, block in calls and exit"
  figures.row("runs", runs, { at_least = RUNS })
  figures.row("moments in a run", moments / runs, { at_least = 3 })
  figures.row("runs with another output or status than usual", unusual, { at_most = 0 })
  figures.row("runs with an error or an unexpected note", faults, { at_most = 0 })
end

-- The programs are not its own, so they outlive it, and nothing sends them SIGCONT.
local HAMMER = [[
local sampler, pids = bench.sampler { perf = false, ptrace = true }, { %s }
sampler:follow(pids)
io.open("sampling", "w"):close()
while true do
  sampler:order(bench.now())
  repeat bench.sleep(0.00002) until sampler:take()
end]]

local function stopped_threads(pid)
  return #tables.filter(bench.tids(pid), function(tid)
    local status = files.read(("/proc/%d/task/%d/status"):format(pid, tid)) or ""
    return status:find "\nState:%s*[tT]" or (bench.scan(status, "TracerPid") or 0) > 0
  end)
end

local function kills()
  local box, count, stopped = sandbox.new(), RUNS // 5, 0
  local signals <close> = bench.spawn { RESTLESS, "signals", "600", stdout = box:path "signals" }
  local crowd <close> =
    bench.spawn { sandbox.workload "stacked", "crowds", "2", "2", cwd = box.dir }
  math.randomseed(1)
  for _ = 1, count do
    os.remove(box:path "sampling")
    local job = box:start_script(HAMMER:format(signals.pid .. ", " .. crowd.pid))
    box:await "sampling"
    bench.sleep(0.005 + math.random() * 0.02)
    job:signal "KILL"
    sandbox.exits(137, job:wait())
    local function none() return stopped_threads(signals.pid) + stopped_threads(crowd.pid) == 0 end
    if not pcall(sandbox.wait_for, "the threads to go on", none, 2) then stopped = stopped + 1 end
  end
  figures.title(("%d times kill -9 of a benchlua that samples without a pause"):format(count))
  figures.row("times that a thread stayed stopped", stopped, { at_most = 0 })
  figures.row(
    "programs that lost a signal, or died",
    (signals:alive() and 0 or 1) + (crowd:alive() and 0 or 1),
    { at_most = 0 }
  )
  io.write(box:read "signals")
end

sweeps()
kills()
figures.finish()
