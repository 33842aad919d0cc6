local attached = require "benchlua.run.workload.attached"
local bench = require "benchlua"
local core = require "benchlua.core"
local sandbox = require "tests.support.sandbox"
local stacks = require "tests.support.stacks"
local watching = require "tests.support.watching"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

-- Yama lets only root trace a process that it has not started.
local yama = tonumber(bench.read "/proc/sys/kernel/yama/ptrace_scope" or "0")
local with_stacks = (yama == 0 or core.uid == 0 and yama < 3) and it or pending

local function flowed(text) return (text:gsub("%s+", " ")) end

describe("benchlua watch #slow", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function watch(pid, flags)
    return box:sh(("benchlua watch %s --out out %s"):format(pid, flags or ""))
  end

  local function sleeper()
    local idle = bench.spawn { "sleep", "600" }
    sandbox.await_state(idle.pid, "S", "sleep")
    return idle
  end

  -- Ends the watch once the sampler has looked so often at the process.
  local function watch_awhile(pid, out, flags, launcher)
    local job = watching.start(box, pid, out, flags, launcher)
    local tids = bench.tids(pid)
    exits(0, box:sh(("seen stacks 40 %d %d"):format(pid, tids[#tids])))
    job:signal "INT"
    return exits(0, job:wait())
  end

  with_stacks("gives a busy process's time, account and code, and claims no speedup", function()
    local busy <close> = bench.spawn { sandbox.workload "stacked", "middle", cwd = box.dir }
    local before = core.process_time(busy.pid)
    local result = watch_awhile(busy.pid, "out", "--explain")
    local run, summary = box:runs()[1], box:json "out/summary.json"
    assert.same({ "ok", true }, { run.status, run.user > 0 })
    assert.is_true(run.user + run.sys <= core.process_time(busy.pid) - before)
    has(flowed(result.out), ("stacked (pid %d)"):format(busy.pid))
    has(box:read "out/runs/0001/stacks.folded", "main;middle;leaf")
    has(box:read "out/explain/runs/0001/stacks.folded", "main;middle;leaf")
    assert.same({}, box:runs "out/explain")
    assert.equal(1, summary.answers[1].why.stacks[1].run)
    for _, claim in ipairs { "×", "speedup", "provisional", "median" } do
      lacks(result.out, claim)
    end
    local page = box:read "out/report.html"
    has(page, "benchlua watch " .. busy.pid)
    lacks(page, "script.lua")
    assert.is_true(busy:alive())
  end)

  with_stacks("says of an idle process where it waits", function()
    local idle <close> = sleeper()
    local out = flowed(watch_awhile(idle.pid, "out").out)
    has(out, "was idle, with 1 thread: it used no CPU time. 1 thread waits in clock_nanosleep")
  end)

  -- Each works and waits in one line, so that is the place whatever the verdict.
  with_stacks("keeps the lines around the place, unless they have changed", function()
    local in_c = "for (;;) { usleep(9000); for (volatile int i = 300000; i; i--); }"
    local in_python = "while True: time.sleep(0.009); sum(range(30000))"
    box:write("nap.c", "#include <unistd.h>\nint main(void) {\n" .. in_c .. "\n}\n")
    box:write("nap.py", "import time\nopen('ready', 'w')\n" .. in_python .. "\n")
    exits(0, box:sh "cc -g nap.c -o nap")
    local native <close> = bench.spawn { "./nap", cwd = box.dir }
    local script <close> =
      bench.spawn { "python3", "nap.py", cwd = box.dir, stderr = box:path "err" }
    box:await "ready"
    local function page_of(process, out)
      watch_awhile(process.pid, out)
      return box:read(out .. "/report.html")
    end
    has(page_of(native, "c"), "<mark>" .. in_c)
    has(page_of(script, "python"), "<mark>" .. in_python)
    exits(0, box:sh "sed -i 1d nap.c nap.py && benchlua report c")
    has(box:read "c/report.html", "<mark>" .. in_c)
    has(page_of(script, "edited"), "it was changed after the program started")
  end)

  it("gives an account without stacks too, and says what that lacks", function()
    local busy <close> = bench.spawn { "sha256sum", "/dev/zero" }
    local job = watching.start(box, busy.pid, "out", "--no-explain")
    local enough = core.process_time(busy.pid) + 0.1
    sandbox.wait_for("some work", function() return core.process_time(busy.pid) > enough end)
    exits(0, box:sh("seen threads 5 " .. busy.pid))
    job:signal "INT"
    has(flowed(exits(0, job:wait()).out), "without `--no-explain`")
    assert.is_true(box:json("out/summary.json").answers[1].why.account.work > 0)
    assert.is_false(box:exists "out/explain")
    has(flowed(exits(1, box:sh "benchlua explain out").out), "Watch it again")
  end)

  it("ends normally at Ctrl-C, and leaves the process running", function()
    local idle <close> = bench.spawn { "sleep", "600" }
    local job = watching.start(box, idle.pid, "out")
    job:signal "INT"
    has(flowed(exits(0, job:wait()).out), "until the watch was stopped")
    assert.equal("signal", box:runs()[1].ended_by)
    assert.is_true(box:exists "out/report.html" and idle:alive())
  end)

  it("ends when the last of its processes does", function()
    local first <close> = bench.spawn { "sleep", "600" }
    local second <close> = bench.spawn { "sleep", "600" }
    local job = watching.start(box, ("%d,%d %d"):format(first.pid, second.pid, first.pid), "out")
    first:stop()
    exits(0, box:sh("seen threads 3 " .. second.pid))
    assert.is_false(box:exists "out/state.json")
    second:stop()
    has(flowed(exits(0, job:wait()).out), "until it ended")
    assert.equal(2, #box:json("out/experiment.json").watched)
  end)

  it("leaves itself out of the shell that started it", function()
    exits(0, box:sh "benchlua watch $$ --for 0.5 --out out; exit $?")
    assert.equal(1, box:runs()[1].metrics["threads.count"])
  end)

  it(
    "has a folder that `report` and `explain` read, and that cannot go on or be compared",
    function()
      local idle <close> = bench.spawn { "sleep", "600" }
      local said = exits(0, watch(idle.pid, "--for 0.5")).out
      assert.same({ "time", true }, { box:runs()[1].ended_by, box:runs()[1].wall >= 0.5 })
      assert.equal(said, exits(0, box:sh "benchlua report out").out)
      has(said, exits(0, box:sh "benchlua explain out").out)
      has(exits(2, box:sh "benchlua explain out threads=2").err, "has no axes")
      has(exits(2, box:sh "benchlua resume out").err, "cannot be resumed")
      has(exits(2, box:sh "benchlua compare out out").err, "no timed result to compare")
    end
  )

  it("refuses a wrong call before it makes a folder", function()
    has(exits(2, watch "4194305").err, "there is no process 4194305")
    has(exits(2, watch "redis").err, "'redis' is not a process id")
    has(exits(2, watch "-1").err, "'-1' is not a process id")
    has(exits(2, watch "''").err, "no process id was given")
    has(exits(2, watch(core.pid, "--for soon")).err, "--for: ")
    assert.is_false(box:exists "out")
  end)

  it("refuses another user's process", function()
    local owner = core.scan(bench.read "/proc/1/status", "Uid")
    if core.uid ~= 0 and owner == core.uid then return pending "process 1 is this user's" end
    exits(0, box:sh(("chmod 777 .; cp %q ."):format(sandbox.benchlua)))
    local as_user = core.uid == 0 and "setpriv --reuid=nobody --regid=nogroup --clear-groups" or ""
    local result = exits(2, box:sh(as_user .. " ./benchlua watch 1 --for 0.1"))
    assert.matches("process 1 %(.*%) belongs to .*: run benchlua as that user", result.err)
  end)

  it("does not take a new process with the same pid for the old one", function()
    local namespace = "unshare --map-root-user --pid --fork --mount-proc "
    if box:sh(namespace .. "sh -c 'echo 9 > /proc/sys/kernel/ns_last_pid'").status ~= 0 then
      return pending "pids cannot be chosen here"
    end
    box:write(
      "reuse.sh",
      [[sleep 600 & old=$!
      until grep -q '(sleep) S' /proc/$old/stat; do sleep 0.01; done
      benchlua watch $old --out out & watch=$!
      until [ -s out/runs/0001/threads.csv ]; do sleep 0.02; done
      kill -STOP $watch; kill $old; wait $old
      echo $((old - 1)) > /proc/sys/kernel/ns_last_pid
      sha256sum /dev/zero & [ $! = $old ] || exit 9
      until [ $(cut -d' ' -f14 /proc/$old/stat) -gt 2 ]; do sleep 0.01; done
      kill -CONT $watch; wait $watch]]
    )
    exits(0, box:sh(namespace .. "sh reuse.sh"))
    local run = box:runs()[1]
    assert.same({ "exit", 0 }, { run.ended_by, run.user + run.sys })
    lacks(box:read "out/runs/0001/threads.csv", "sha256sum")
  end)

  with_stacks(
    "stops no thread where perf events are denied, and says what --ptrace would do #asan",
    function()
      local busy <close> =
        bench.spawn { sandbox.workload "stacked", "crowds", "1", "1", cwd = box.dir }
      box:await "ready"
      local function waits()
        local sum = 0
        for _, tid in ipairs(bench.tids(busy.pid)) do
          sum = sum + stacks.waits(tid)
        end
        return sum
      end
      local function denied(out, flags)
        return watch_awhile(busy.pid, out, flags, stacks.WITHOUT_PERF)
      end
      sandbox.await_state(busy.pid, "Z") -- the main thread has started the others
      sandbox.await_state(bench.tids(busy.pid)[3], "S")
      local before = waits()
      has(flowed(denied("out").out), "`--ptrace` would name their code, but a stop can cut")
      assert.equal(before, waits())
      has(box:read "out/explain/runs/0001/stacks.folded", "waiter;awaits;")
      lacks(box:read "out/explain/runs/0001/stacks.folded", "leaf")
      lacks(denied("asked", "--ptrace").out, "--ptrace")
      has(box:read "asked/explain/runs/0001/stacks.folded", "worker;middle;leaf")
    end
  )

  for _, mode in ipairs { "calls", "transfers" } do
    with_stacks(
      "does not disturb a program's " .. mode .. " with --ptrace, however it ends #asan",
      function()
        local program <close> =
          bench.spawn { sandbox.workload "restless", mode, "600", stdout = box:path "said" }
        for _, signal in ipairs { "INT", "TERM", "KILL", "KILL" } do
          watching.end_by(box, program.pid, signal, "--ptrace", stacks.WITHOUT_PERF)
          assert.same({ true, "" }, { program:alive(), box:read "said" })
          assert.equal(0, core.scan(bench.read("/proc/" .. program.pid .. "/status"), "TracerPid"))
        end
      end
    )
  end

  it(
    "holds threads only from a process that neither Ctrl-Z nor `pkill benchlua` reaches",
    function()
      local idle <close> = bench.spawn { "sleep", "600" }
      local job = watching.start(box, idle.pid, "out", "--ptrace")
      local pids = core.pids(job.pid)
      local function group(pid)
        return select(2, core.scan(bench.read("/proc/" .. pid .. "/stat"):match ".*%) . (.*)"))
      end
      assert.equal("stack-sampler", attached.process(pids[#pids]).name)
      assert.are_not.equal((group(job.pid)), (group(pids[#pids])))
      assert.equal(1, #bench.tids(job.pid))
      job:signal "INT"
      job:wait()
    end
  )
end)
