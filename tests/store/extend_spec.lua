local point = require "benchlua.model.point"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

-- Its result is read from the file "pace", so that it has no noise, and the machine can drift.
local SCRIPT = [[bench.experiment {
  command = "echo {threads} >> calls; echo $(($(cat pace) / {threads})) ms", collectors = {},
  metrics = { time = "(%%d+) ms" }, minimize = "time", sweep = { threads = %s }, %s
}]]

describe("resume, on a finished folder,", function()
  local box
  before_each(function()
    box = sandbox.new()
    box:write("pace", "2400")
  end)

  local function measure(values, fields) exits(0, box:script(SCRIPT:format(values, fields))) end

  local function resume(arguments) return box:sh("benchlua resume out " .. arguments) end

  local function counts()
    local found = {}
    for _, at in ipairs(box:json("out/summary.json").points) do
      found[point.key(at.params):match "%d+"] = at.n
    end
    return found
  end

  local function calls() return select(2, box:read("calls"):gsub("\n", "")) end

  local function warnings()
    return tables.set(
      tables.map(box:json("out/summary.json").warnings, function(it) return it.kind end)
    )
  end

  it("adds points and rounds, and measures only what is missing", function()
    measure("{ 1, 2, 4 }", "runs = 3")
    local before = box:read "out/runs.jsonl"
    has(exits(0, resume "threads=1,2,24 --runs 6").out, "Use 24 threads")
    assert.equal(before, box:read("out/runs.jsonl"):sub(1, #before))
    assert.same({ ["1"] = 6, ["2"] = 6, ["4"] = 6, ["24"] = 6 }, counts())
    assert.same({ 24, nil }, { calls(), warnings().drift })
    exits(0, resume "threads=24 --runs 6")
    exits(0, resume "")
    assert.same({ 24, 1 }, { calls(), #box:json("out/experiment.json").extensions })
  end)

  it("checks one old point for drift when only new ones are added", function()
    measure("{ 1, 4 }", "runs = 3")
    has(exits(0, resume "threads=2").err, "to check for drift")
    assert.same({ 10, 9, nil }, { calls(), #box:runs(), warnings().drift })
    assert.same({ 1, 2, 4 }, box:json("out/experiment.json").plan.axes[1].values)
  end)

  for _, arguments in ipairs { "threads=2", "--runs 5" } do
    it("says that the machine has drifted, after " .. arguments, function()
      measure("{ 1, 4 }", "runs = 3")
      box:write("pace", "3600")
      has(exits(0, resume(arguments)).err, "the same points were 50% worse")
      has(exits(0, box:sh "benchlua report out").err, "The machine has drifted")
    end)
  end

  it("adds a value to an axis of true and false", function()
    exits(
      0,
      box:script [[bench.experiment {
      command = { "true", "{fast}" }, sweep = { fast = { false, true } }, runs = 1, collectors = {} }]]
    )
    exits(0, resume "fast=auto")
    assert.same({ false, true, "auto" }, box:json("out/experiment.json").plan.axes[1].values)
  end)

  it("keeps `where`, and its old points", function()
    measure("{ 1, 2 }", "runs = 1, where = 'threads ~= 2 and threads < 8'")
    exits(0, resume "threads=4,8")
    assert.same({ ["1"] = 1, ["4"] = 1 }, counts())
  end)

  it("gives an experiment without fixed runs a new point, and then fixed runs", function()
    measure("{ 1, 2 }", "")
    has(exits(0, resume "threads=8 --budget 1m").out, "Use 8 threads")
    assert.equal(10, counts()["8"])
    exits(0, resume "--runs 12")
    assert.same({ ["1"] = 12, ["2"] = 12, ["8"] = 12 }, counts())
  end)

  it("lets a search try counts inside its range and beyond it", function()
    measure("bench.search(1, 8)", "")
    assert.is_nil(counts()["3"])
    has(exits(0, resume "threads=3,24").out, "Use 24 threads")
    assert.is_true(counts()["3"] > 0)
  end)

  it("refuses what cannot be added, and changes nothing", function()
    measure("{ 1, 2 }", "runs = 1")
    local snapshot = "cat out/experiment.json out/state.json out/runs.jsonl calls"
    local before = box:sh(snapshot).out
    for arguments, cause in pairs {
      ["thread=4"] = "did you mean 'threads'",
      ["load=50"] = "no such axis",
      ["threads="] = "give the values",
      ["threads"] = "AXIS=V1,V2",
      ["--runs 0"] = "--runs",
      ["--budget 1m"] = "only --runs",
    } do
      has(exits(2, resume(arguments)).err, cause)
    end
    assert.equal(before, box:sh(snapshot).out)
  end)

  it("loses no run to kill -9, and a plain resume finishes what was added", function()
    box:write(
      "x.lua",
      [[require("benchlua").experiment { runs = 2, collectors = {}, sweep = { threads = { 1, 2 } },
        command = "[ {threads} != 3 -o ! -e hold ] || { touch up; sleep 600; }" }]]
    )
    exits(0, box:sh "benchlua x.lua --out out; touch hold")
    local before, job =
      box:read "out/runs.jsonl", box:start "exec benchlua resume out threads=3 --runs 4"
    box:await "up"
    job:signal "KILL"
    job:wait()
    has(exits(0, box:sh "benchlua report out").out, "unfinished")
    exits(0, box:sh "rm hold; benchlua resume out")
    assert.equal(before, box:read("out/runs.jsonl"):sub(1, #before))
    assert.same({ ["1"] = 4, ["2"] = 4, ["3"] = 4 }, counts())
    sandbox.wait_for("the workload to end", function() return not next(box:processes()) end)
  end)

  it("samples a new baseline, as the explanation needs it", function()
    local command = ("'STAY=0.6 %s sleeps {threads}'"):format(sandbox.workload "stacked")
    exits(0, box:sh("benchlua run -r 1 -L threads 2,4 --explain --out out " .. command))
    exits(0, resume "threads=1")
    local sampled = box:json("out/summary.json").scaling[1].why.stacks[1]
    assert.equal(1, sampled.count)
    has(box:read(("out/explain/runs/%04d/stacks.folded"):format(sampled.run)), ";sleeps;")
  end)

  it("names a one-liner's new points, and refuses them where each has its own hook", function()
    exits(0, box:sh "benchlua run -r 1 -L n 1,2 -n 'level-{n}' --collect none --out out 'true {n}'")
    has(exits(0, resume "n=9").out, "level-9")
    exits(0, box:sh "benchlua run -r 1 -L n 1,2 -p true -p : --collect none --out own 'true {n}'")
    has(exits(2, box:sh "benchlua resume own n=9").err, "given for each point")
  end)

  it("adds to a one-liner, and to its exports", function()
    exits(
      0,
      box:sh "benchlua run -r 2 -L n 1,2 --collect none --export-json e.json 'echo {n}' 'true {n}'"
    )
    lacks(exits(0, box:sh "benchlua resume results/latest n=5").out, "Not tried")
    assert.same(
      { "echo 1", "true 1", "echo 2", "true 2", "echo 5", "true 5" },
      tables.map(box:json("e.json").results, function(it) return it.command end)
    )
    assert.equal(12, #box:runs "results/latest")
  end)
end)
