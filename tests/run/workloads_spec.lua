local core = require "benchlua.core"
local sandbox = require "tests.support.sandbox"
local exits, has = sandbox.exits, sandbox.has

describe("a hard workload #asan", function()
  local box
  before_each(function() box = sandbox.new() end)
  after_each(function() assert.same({}, box:processes()) end)

  local function start(command, fields)
    local source = "bench.experiment { runs = 1, grace = 0.2, command = %q, %s }"
    return box:start_script(source:format(command, fields or ""))
  end

  local function run(status, command, fields)
    local result = exits(status, start(command, fields):wait())
    return box:runs()[1], result
  end

  it("that ignores both signals gets each once, and then SIGKILL", function()
    local job = start(
      "trap 'echo INT >> log' INT; trap 'echo TERM >> log' TERM; touch up; while :; do sleep 0.02; done",
      "grace = 2"
    )
    box:await "up"
    job:signal "TERM"
    exits(143, job:wait())
    assert.same({ "INT\nTERM\n", 9 }, { box:read "log", box:runs()[1].signal })
  end)

  it("that stops itself is woken to hear SIGINT", function()
    local job = start("trap 'exit 7' INT; echo $$ > new; mv new pid; kill -STOP $$", "grace = 600")
    box:await "pid"
    sandbox.await_state(tonumber(box:read "pid"), "T")
    job:signal "INT"
    exits(130, job:wait())
    assert.equal(7, box:runs()[1].exit_code)
  end)

  it("that double-forks into a new session is stopped, and its CPU time counted", function()
    local record, result = run(
      0,
      [[(setsid sh -c 'until [ $(cut -d" " -f14 /proc/$$/stat) -ge 20 ]; do
      i=0; while [ $i -lt 9999 ]; do i=$((i+1)); done; done; touch spun; sleep 60' &); until [ -e spun ]; do sleep 0.1; done]]
    )
    assert.is_true(record.user >= 0.19)
    has(result.err, "left processes running")
  end)

  -- The child does its work only when it is told to stop, which is after the command's end.
  local function leaves_child(work)
    box:write(
      "child.sh",
      ("trap '%s; touch worked; exit' INT; touch up; while :; do sleep 0.02; done"):format(work)
    )
    local command = "env --default-signal=INT sh child.sh & until [ -e up ]; do sleep 0.02; done"
    local record = run(0, command, "grace = 600")
    assert.is_true(box:exists "worked")
    return record
  end

  it("that leaves a busy child is not charged for it after its own end", function()
    local record = leaves_child "limited plain 1 100 0.5"
    assert.is_true(record.user + record.sys < 0.5)
  end)

  it(
    "that leaves a child which grows later keeps its own peak memory",
    function()
      assert.is_true(leaves_child("head -c 60000000 /dev/zero | tail > /dev/null").max_rss < 30e6)
    end
  )

  it("that leaves a child holding its output ends with its main process", function()
    local record = run(0, "sleep 600 & echo done")
    assert.same({ "ok", "done\n" }, { record.status, box:read "out/runs/0001/stdout" })
    has(record.warnings[1], "left processes running")
  end)

  it(
    "that starts 1,000 processes leaves none",
    function() assert.equal("ok", run(0, "for i in $(seq 1000); do sleep 600 & done").status) end
  )

  it("that reads the terminal fails instead of hanging", function()
    box:write(
      "x.lua",
      "require('benchlua').experiment { runs = 1, command = 'cat && cat /dev/tty' }"
    )
    exits(1, box:sh "script -qec 'benchlua x.lua --out out' /dev/null")
    has(box:read "out/runs/0001/stderr", "/dev/tty")
  end)

  it("that writes 256 MiB has its metric found in flat memory", function()
    box:write(
      "x.lua",
      [[local bench = require "benchlua"
      local function peak() return tonumber(bench.read("/proc/self/status"):match "VmHWM:%s*(%d+)") end
      local before = peak()
      bench.experiment { runs = 1, collectors = {}, metrics = { rate = "(%S+) ops" },
        command = "yes 'a line of the log' | head -c 256M; echo ' 42 ops'" }
      print("grew", peak() - before)]]
    )
    local result = exits(0, box:sh "ASAN_OPTIONS=quarantine_size_mb=1 benchlua x.lua --out out")
    assert.equal(42, box:runs()[1].metrics.rate)
    assert.is_true(tonumber(result.out:match "grew%s+(%d+)") < 50000)
  end)

  it("that is killed from outside is signaled", function()
    local job = start "echo $$ > pid.new; mv pid.new pid; exec sleep 60"
    box:await "pid"
    exits(0, box:sh "kill -KILL $(cat pid)")
    exits(1, job:wait())
    assert.same({ "signaled", 9 }, { box:runs()[1].status, box:runs()[1].signal })
  end)

  it("that kills its supervisor is ended too, and the sweep goes on", function()
    exits(
      1,
      start(
        "[ -e once ] && exit; touch once; setsid sleep 600 & kill -KILL $PPID; sleep 600",
        "runs = 2"
      ):wait()
    )
    local runs = box:runs()
    assert.same({ "signaled", "ok" }, { runs[1].status, runs[2].status })
    assert.is_nil(runs[1].wall)
  end)

  it("that is mpirun, interrupted in mid-run, leaves no rank", function()
    local ranks = "sh -c 'touch up$OMPI_COMM_WORLD_RANK; exec sleep 600'"
    local job = start("mpirun --allow-run-as-root --oversubscribe -n 3 " .. ranks, "grace = 2")
    for rank = 0, 2 do
      box:await("up" .. rank)
    end
    job:signal "INT"
    exits(130, job:wait())
    assert.equal("interrupted", box:runs()[1].status)
  end)

  if core.uid ~= 0 then
    it(
      "under another user is refused to all but root",
      function() has(exits(2, start("true", "user = 'root'"):wait()).err, "only root can") end
    )
  end

  describe("under another user #root", function()
    before_each(function() exits(0, box:sh "chmod 755 .") end)

    it("has that user's groups, and a folder to write in", function()
      run(0, 'id -un; id -G; echo $HOME; touch "$BENCHLUA_RUN_DIR/own"', "user = 'nobody'")
      local expected = box:sh("echo nobody; id -G nobody; echo ~nobody").out
      assert.equal(expected, box:read "out/runs/0001/stdout")
      assert.is_true(box:exists "out/runs/0001/own")
    end)

    it("cannot make root write through a link that it planted", function()
      box:write("precious", "kept")
      local plant = [[cd "$BENCHLUA_RUN_DIR"; rm -f date.out
        for name in late.csv mine.txt date.out units.json units.json.new conclude.log ../../summary.json.new \
          ../../report.html ../../state.json; do ln -sf "$SANDBOX/precious" $name; done; ln -s "$SANDBOX" ../0002; sleep 0.1]]
      start(
        plant,
        [[user = "nobody", dir_mode = "0777", runs = 2, conclude = "echo x", collectors = {
        "cpu", bench.statcmd("date", {}, 0.02, false),
        { name = "late", stop = function() return { a = 1 } end },
        { name = "own", stop = function(self) assert(io.open(self.outdir .. "/mine.txt", "w")):write "x" end } }]]
      ):wait()
      assert.equal("kept", box:read "precious")
      assert.is_false(box:exists "stdout")
      assert.equal("777\n777\n", box:sh("stat -c %a out out/runs/0001").out)
      has(box:runs()[1].collectors.own.error, "link")
    end)

    it("cannot move the runs folder for a link to one of root's", function()
      local result = start(
        'cd out && mv runs moved && ln -s "$SANDBOX" runs',
        "user = 'nobody', dir_mode = '0777', runs = 2, collectors = {}"
      ):wait()
      exits(2, result)
      assert.is_false(box:exists "0002")
    end)
  end)
end)
