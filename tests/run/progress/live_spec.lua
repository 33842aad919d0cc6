local sandbox = require "tests.support.sandbox"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

-- With both durations, a run ends however unsteady a busy machine makes it.
local BRIEFLY = "--progress '^step (%d+)' --skip 0 --measure 0.15 "

describe("progress", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function run(status, arguments)
    return exits(status, box:sh("benchlua run --out out " .. arguments))
  end

  it("stops a program that never flushes, and keeps its rate and its lines #asan", function()
    -- Its lines never fill a buffer.
    box:write(
      "job.py",
      'import time\nfor n in range(1, 400): print("step", n); time.sleep(0.03 + n / 500)\ntime.sleep(1e6)'
    )
    local result = run(0, BRIEFLY .. "-r 1 --collect none 'env -u PYTHONUNBUFFERED python3 job.py'")
    local first = box:runs()[1]
    assert.same({ "ok", true }, { first.status, first.progress.stopped })
    assert.is_nil(first.exit_code or first.signal or first.complaint)
    assert.is_true(first.metrics["progress.rate"] > 0 and first.metrics["progress.startup"] >= 0)
    assert.is_true(first.progress.to <= first.window.from)
    assert.matches("^step 1\nstep 2\n", box:read "out/runs/0001/stdout")
    assert.matches("^t,work\n[%d.]+,%d+\n", box:read "out/runs/0001/progress.csv")
    has(result.out, "steps/s")
    has(box:read "out/report.html", "The rate over time")
    assert.same({}, box:processes())
  end)

  it(
    "takes stacks in a later window of each run, makes no extra runs, and can be resumed",
    function()
      run(0, BRIEFLY .. "-r 1 -L threads 1,2 --total 1e6 'stepper 0.0{threads}'")
      exits(0, box:sh "benchlua resume out threads=3")
      assert.equal(3, #box:runs())
      for _, each in ipairs(box:runs()) do
        assert.is_nil(each.collectors.stacks)
        assert.is_table(each.window.collectors.stacks)
        assert.is_true(box:exists("out/" .. each.dir .. "/window/stacks.jsonl"))
      end
      assert.is_false(box:exists "out/explain")
    end
  )

  it("reads a log that an earlier run has left", function()
    box:write("job.log", "step 1000000000\n")
    local job = "'n=0; while :; do n=$((n+1)); echo step $n; sleep 0.03; done >> job.log'"
    run(0, BRIEFLY .. "-r 1 --collect none --progress-file job.log " .. job)
    assert.matches("^t,work\n[%d.]+,%d%d?%d?%d?\n", box:read "out/runs/0001/progress.csv")
  end)

  it("starts once more with no terminal if a program prints much", function()
    local job = "'test -t 1 && echo >> terminals && yes; exec stepper 0.0001'"
    run(0, BRIEFLY .. "-r 2 --collect none " .. job)
    assert.equal("\n", box:read "terminals")
    assert.equal(2, #box:runs())
    assert.matches("^step 1\n", box:read "out/runs/0001/stdout")
  end)

  it("ends the experiment at a pattern that never matches, and quotes the output", function()
    local script =
      'bench.experiment { command = "echo Step 7", progress = "^step (%d+)", runs = 5 }'
    local result = exits(1, box:script(script))
    has(result.err, "'^step (%d+)' matches nothing in the output")
    has(result.err, "the last line is 'Step 7'")
    assert.equal(1, #box:runs())
  end)

  it("blames the pattern, and not the budget, if that ends before any count", function()
    local job = [['echo " step   7 of --token=hunter2hunter2"; exec sleep 1000']]
    local command = "benchlua run --out out --collect none --budget 2s --progress 'step (%d+)' "
    local result = box:sh(command .. job)
    local headline = box:json("out/summary.json").answers[1].headline
    has(headline, "The budget of 2 s ended before the first count: 'step (%d+)' matches nothing")
    has(headline, "Write %s+ for a blank")
    lacks(headline .. result.out, "hunter2")
    has(result.out, "Next, to see what it prints")
    lacks(result.out, "benchlua resume")
  end)

  it("says where a program died, and connects that with the stop before it", function()
    local job = "'mkdir lock || { echo step 4; exit 3; }; exec stepper 0.02'"
    local result = run(1, BRIEFLY .. "-r 2 --collect none " .. job)
    assert.equal("ok", box:runs()[1].status)
    has(result.out, "exit status 3, at a count of 4")
    has(result.out, "Run 2 failed right after run 1 was stopped")
  end)

  it("fails a run whose count falls", function()
    local job = "'while :; do for n in 9 9 1 1 1; do echo step $n; sleep 0.03; done; done'"
    has(run(1, "-r 1 --collect none --progress 'step (%d+)' " .. job).err, "the count fell from 9")
  end)

  it("measures a job that ends by itself, and says if that was early", function()
    run(0, "-r 1 --collect none --progress '^step (%d+)' --skip 1h --total 5 'stepper 0 5'")
    local whole = box:runs()[1]
    assert.near(whole.wall, whole.metrics["progress.projected"], 1e-6)
    local arguments =
      "-r 1 --collect none --progress '^step (%d+)' --skip 1h --total 500 'stepper 0 5'"
    local result = box:sh("benchlua run --out early " .. arguments)
    has(result.err, "the program ended early")
    assert.is_nil(box:runs("early")[1].metrics["progress.projected"])
  end)

  it("leaves nothing running at an interrupt", function()
    local job =
      box:start "exec benchlua run --out out --progress step 'touch up; exec stepper 1000'"
    box:await "up"
    job:signal "INT"
    exits(130, job:wait())
    assert.equal("interrupted", box:runs()[1].status)
    assert.same({}, box:processes())
  end)

  it("refuses what cannot work, before anything runs", function()
    for arguments, cause in pairs {
      ["--total 5"] = "--total: it needs --progress",
      ["--progress 'step (\\d+)'"] = "write %d for \\d",
      ["--progress step --total many"] = "--total: expected the units of the whole job",
      ["--progress step --minimize wall"] = "its wall says nothing",
      ["--progress step --minimize progress.projected"] = "there is no metric",
      ["--progress step --output inherit"] = "`progress` would find nothing",
      ["--progress step --export-json x"] = "--progress stops them",
    } do
      has(run(2, arguments .. " 'touch ran'").err, cause)
    end
    assert.is_false(box:exists "ran")
  end)
end)

describe("bench.log", function()
  local box
  before_each(function() box = sandbox.new() end)

  it("makes a sample of each match in the output or in a log, and metrics of the last", function()
    box:write("job.log", "e=99\n")
    exits(
      0,
      box:script [[bench.experiment {
      command = "printf 'step 1 1.5D-3 a\\nnoise\\nstep 2 2 =b'; echo e=7 >> job.log",
      collectors = {
        bench.log { pattern = "^step (%d+) (%S+) (%S+)", columns = { "step", "residual", "tag" } },
        bench.log { pattern = "e=(%d+)", columns = { "e" }, file = "job.log", name = "energy" },
        bench.log { pattern = "x=(%d+)", columns = { "x" }, file = "none.log", name = "none" },
      },
      runs = 1,
    }]]
    )
    local samples, first = box:read "out/runs/0001/log.csv", box:runs()[1]
    assert.matches("^t,step,residual,tag\n[^,]+,1,0.0015,a\n[^,]+,2,2,", samples)
    lacks(samples, ",=b")
    assert.same({ 2, 7 }, { first.metrics["log.step"], first.metrics["energy.e"] })
    lacks(box:read "out/runs/0001/energy.csv", ",99")
    has(first.collectors.none.notes[1], "there is no file")
  end)

  it("wants a name for each capture", function()
    local result = box:script 'bench.log { pattern = "(%d+) (%d+)", columns = { "a" } }'
    has(exits(2, result).err, "x.lua:1: columns: the pattern has 2 captures")
  end)
end)
