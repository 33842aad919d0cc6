local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local exits, has = sandbox.exits, sandbox.has

describe("an execution's iteration", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function logged()
    local lines = {}
    for line in box:read("log"):gmatch "[^\n]+" do
      lines[#lines + 1] = line
    end
    return lines
  end

  it("is a new whole number in extra runs, added rounds and the check for drift", function()
    local command = "'echo {threads} $BENCHLUA_ITERATION $HYPERFINE_ITERATION >> log'"
    exits(0, box:sh("benchlua run -r 2 -L threads 1,2 --explain --out out " .. command))
    box:sh "benchlua explain out threads=2"
    exits(0, box:sh "benchlua resume out threads=3; benchlua resume out --runs 3")
    local lines = logged()
    assert.is_true(#lines > 9 + #box:runs "out/explain" and #box:runs "out/explain" > 1)
    assert.equal(#lines, #tables.keys(tables.set(lines)))
    for _, line in ipairs(lines) do
      assert.matches("^%d (%d+) %1$", line)
    end
  end)

  for _, signal in ipairs { "INT", "KILL" } do
    it("is not used again by the run that repeats one after SIG" .. signal, function()
      local job = box:start [[exec benchlua run -w 1 -r 2 --out out \
        'echo $BENCHLUA_ITERATION >> log; [ $BENCHLUA_ITERATION != 1 ] || { touch began; sleep 60; }']]
      box:await "began"
      job:signal(signal)
      job:wait()
      exits(0, box:sh "benchlua resume out")
      assert.same({ "warmup-0", "0", "1", "warmup-1", "2" }, logged())
      local runs = box:runs()
      assert.same({ 2, 2 }, { runs[#runs].round, runs[#runs].iteration })
      sandbox.wait_for(
        "the first start to be gone",
        function() return not next(box:processes()) end
      )
    end)
  end

  it("goes on counting the warm-ups of a server that starts again", function()
    exits(
      0,
      box:script [[bench.experiment { command = "echo {n} $BENCHLUA_ITERATION >> log", warmup = 1,
        server = { command = "trap 'rm up; exit' INT; touch up; while sleep 0.0{n}; do :; done", ready = "test -e up" },
        sweep = { n = { 1, 2 } }, runs = 3, collectors = {}, grace = 600 }]]
    )
    assert.is_true(#logged() >= 10)
    assert.equal(#logged(), #tables.keys(tables.set(logged())))
  end)

  it("is not shared by the tasks of a job array, in their warm-ups either", function()
    exits(0, box:sh "benchlua run -w 2 -r 1 --out out 'echo $BENCHLUA_ITERATION >> log'")
    box:sh [[mkdir out/tasks
      for task in 2 3 4; do SLURM_ARRAY_TASK_ID=$task benchlua slurm-task out & done; wait]]
    assert.same({ 12, 12 }, { #logged(), #tables.keys(tables.set(logged())) })
  end)

  it("follows the stored runs in a folder that has no ledger", function()
    -- The build is made again, and notes its source in the new ledger before any run.
    box:write("source", "")
    local line =
      "benchlua run -r 3 --build 'cat source' --out out 'echo $BENCHLUA_ITERATION >> log'"
    exits(0, box:sh(line))
    box:sh "rm -r out/ledger.txt out/builds; benchlua explain out"
    assert.same({ "0", "1", "2", "3" }, tables.first(logged(), 4))
  end)

  it("is announced for the extra runs by --dry-run", function()
    local shown = exits(0, box:sh "benchlua run -P threads 1 2 -M 2 --dry-run 'true {threads}'").out
    has(shown, "at most 2")
    has(shown, "After the rounds, the command and its hooks run")
    assert.is_nil(shown:find(("[^\n]"):rep(81)))
  end)
end)
