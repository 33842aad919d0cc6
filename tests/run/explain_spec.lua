local core = require "benchlua.core"
local extra = require "benchlua.run.extra"
local planning = require "benchlua.plan"
local runner = require "benchlua.run.runner"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

local COMMAND = require "benchlua.run.workload.command"

-- An explanation may rest on a single sampled run, so each must have enough samples by itself.
local SAMPLED = "; [ ! -e $BENCHLUA_RUN_DIR/stacks.jsonl ] || seen stacks 30"
local LOCKED = text.shell_word(sandbox.cause "locks") .. " mutex {threads} 95 0.15" .. SAMPLED

local function why_in(box) return box:json("out/summary.json").scaling[1].why end

local function purposes(box)
  return tables.map(
    box:runs "out/explain",
    function(run) return run.purpose .. " " .. run.params.threads end
  )
end

describe("the extra runs #slow", function()
  local function sweep(box, fields, flags)
    local script =
      "bench.experiment { command = 'sleep 0.01 # {threads}', sweep = { threads = { 1, 2 } }, %s }"
    return exits(0, box:script(script:format(fields), flags))
  end

  for _, case in ipairs {
    { "max_runs = 2", "", true },
    { "runs = 2", "", false },
    { "min_runs = 2, budget = '1ms'", "", false },
    { "runs = 2, explain = false, collectors = {}", "--explain", true },
  } do
    it(("are %smade with %s %s"):format(case[3] and "" or "not ", case[1], case[2]), function()
      local box = sandbox.new()
      sweep(box, case[1], case[2])
      assert.equal(case[3], box:exists "out/explain/runs/0001/stacks.folded")
      assert.equal(4, #box:runs())
      assert.equal(2, box:json("out/summary.json").points[1].n)
    end)
  end

  -- The cases above show that the runs follow the plan, so these look only at the plan.
  for _, case in ipairs {
    { "collectors = { 'system', 'threads' }", "", "extra runs, within the budget" },
    { "runs = 2, explain = true", "", "extra runs" },
    { "", "--runs 2" },
    { "collectors = {}", "" },
    { "explain = false", "" },
    { "", "--no-explain" },
    { "minimize = 'max_rss'", "" },
  } do
    it(("are %splanned with %s %s"):format(case[3] and "" or "not ", case[1], case[2]), function()
      local shown = sweep(sandbox.new(), case[1], case[2] .. " --dry-run").out
      assert.equal(case[3], shown:match "\n  explain +([^\n]*)")
    end)
  end

  it("come between setup and cleanup, with prepare and conclude", function()
    local box = sandbox.new()
    local hooks =
      "setup = 'echo S >> log', prepare = 'echo p >> log', conclude = 'echo c >> log', cleanup = 'echo C >> log'"
    sweep(box, "runs = 1, explain = true, " .. hooks)
    local runs = 2 + #box:runs "out/explain"
    assert.equal("S\n" .. ("p\nc\n"):rep(runs) .. "C\n", box:read "log")
  end)

  it("fail without failing the sweep, and that is said", function()
    local box = sandbox.new()
    local command = "'echo {threads} >> log; test $(wc -l < log) -le 2'"
    local result =
      exits(0, box:sh("benchlua run -r 1 --explain -L threads 1,2 --out out " .. command))
    has(result.out, "An extra run failed (exit status 1)")
  end)

  it("leave a finished experiment when Ctrl-C ends them", function()
    local box = sandbox.new()
    local command =
      "'case $BENCHLUA_RUN_DIR in */explain/*) touch begun; sleep 600;; esac # {threads}'"
    local job = box:start("exec benchlua run -r 1 --explain -L threads 1,2 --out out " .. command)
    box:await "begun"
    job:signal "INT"
    lacks(exits(130, job:wait()).err, "benchlua resume")
    assert.equal("runs", box:json("out/summary.json").ended)
  end)

  it("keep a control to its CPUs, beside a load on the others if it has one", function()
    local cpus = core.cpus()
    local own, other = cpus[1], cpus[#cpus]
    local command = ("grep -h Cpus_allowed_list /proc/self/status; cd /proc/%d/task; "):format(
      core.pid
    ) .. "for task in *; do ! grep -qx burn $task/comm || grep Cpus_allowed_list $task/status; done"
    local plan = planning.make({ command = command }, { name = "x.lua" }, { kinds = { COMMAND } })
    for purpose, beside in pairs { alone = false, cpu = { other }, memory = { other } } do
      local box = sandbox.new()
      local trial = { params = {}, purpose = purpose, cpus = { own }, beside = beside or nil }
      assert.equal("ok", extra.run(plan, runner.attempt(trial, box.dir)).status)
      local expected = beside and ("%d\n%d\n"):format(own, other) or own .. "\n"
      assert.equal(expected, (box:read("stdout"):gsub("Cpus_allowed_list:\t", "")))
    end
  end)

  it("refuse a wrong table of runtimes before anything runs", function()
    for fields, cause in pairs {
      ["{ { libraries = { 'x' } } }"] = "each entry needs `name`",
      ["{ { name = 'a', libraries = { '[x' } } }"] = "not a well-formed Lua pattern",
      ["{ { name = 'a', waits = { { kind = 'lokc', functions = {} } } } }"] = "did you mean 'lock'?",
    } do
      local box = sandbox.new()
      has(
        exits(2, box:script("bench.experiment { command = 'true', runtimes = " .. fields .. " }")).err,
        cause
      )
      assert.is_false(box:exists "out")
    end
  end)
end)

describe("benchlua explain", function()
  it("samples a real program afterwards, and changes no timed run", function()
    local box = sandbox.new()
    exits(0, box:sh("benchlua run -r 1 -L threads 1,2 --out out " .. text.shell_word(LOCKED)))
    has(box:sh("benchlua report out --verbose").out, "`benchlua explain out`")
    local runs = box:read "out/runs.jsonl"
    exits(0, box:sh "benchlua explain out threads=2")
    local why = why_in(box)
    assert.equal(2, why.count)
    has(box:read(("out/explain/runs/%04d/stacks.folded"):format(why.stacks[2].run)), "update_index")
    assert.equal(runs, box:read "out/runs.jsonl")

    local summary = box:read "out/summary.json"
    exits(0, box:sh "mv out moved && benchlua report moved")
    assert.equal(summary, box:read "moved/summary.json")
  end)

  it(
    "explains another count, from the script that was measured, and runs no later experiment",
    function()
      local box = sandbox.new()
      exits(
        0,
        box:script [[
      bench.experiment { command = "seen threads 4 # {threads}", sweep = { threads = { 1, 2, 3 } }, runs = 1 }
      os.execute "echo x >> later"]]
      )
      box:write("x.lua", "error 'changed'")
      exits(0, box:sh "benchlua explain out threads=3")
      assert.equal(3, why_in(box).count)
      assert.same({ "stacks 1", "stacks 3" }, tables.keys(tables.set(purposes(box))))
      assert.equal("x\n", box:read "later")
    end
  )

  it("samples a command with no scale axis and no collectors", function()
    local box = sandbox.new()
    local command = "'sleep 0.2; [ ! -e go ] || { seen threads 4; seen stacks 30; }'"
    exits(0, box:sh("benchlua run -r 1 --collect none --out out " .. command))
    exits(0, box:sh "touch go && benchlua explain out")
    assert.is_table(box:json("out/summary.json").answers[1].why.stacks)
    has(box:sh("cat out/explain/runs/*/stacks.folded").out, "nanosleep")
  end)

  it("works on a folder of format 1", function()
    local box = sandbox.new()
    exits(
      0,
      box:sh(("cp -R %s out"):format(text.shell_word(sandbox.root .. "/tests/fixtures/format-1")))
    )
    local runs = box:read "out/runs.jsonl"
    box:write("bin/sha256sum", "#!/bin/sh\nexec sleep 0.7\n") -- as long, for no CPU time
    exits(0, box:sh 'chmod +x bin/sha256sum && PATH="$PWD/bin:$PATH" benchlua explain out')
    assert.is_table(why_in(box).stacks)
    assert.equal(runs, box:read "out/runs.jsonl")
  end)

  it("refuses a point that was not measured, before anything runs", function()
    local box = sandbox.new()
    exits(0, box:sh "benchlua run -r 1 -L threads 1,2 --out out 'true {threads}'")
    has(exits(2, box:sh "benchlua explain out threads=8").err, "threads=8 was not measured")
    has(exits(2, box:sh "benchlua explain out thread=2").err, "did you mean 'threads'?")
    has(exits(2, box:sh "benchlua explain out 2").err, "AXIS=VALUE")
    has(exits(2, box:sh "benchlua explain .").err, "not a results folder")
    assert.is_false(box:exists "out/explain")
  end)
end)
