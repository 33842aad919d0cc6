local json = require "benchlua.base.json"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"

local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

local RUN = "benchlua run -q --collect none "

describe("metrics in an experiment", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function by_threads(name, dir)
    local found = {}
    for _, run in ipairs(box:runs(dir)) do
      local value = assert(run.metrics[name], "a run lacks " .. name)
      assert.equal(found[run.params.threads] or value, value)
      found[run.params.threads] = value
    end
    return found
  end

  -- As 0.1.0 stored it: with no patterns and no units.
  local function as_released(dir)
    local experiment = box:json(dir .. "/experiment.json")
    experiment.plan.patterns = nil
    box:write(dir .. "/experiment.json", json.encode(experiment))
    local lines = tables.map(box:runs(dir), function(run)
      run.units = nil
      return json.encode(run) .. "\n"
    end)
    box:write(dir .. "/runs.jsonl", table.concat(lines))
    os.remove(box:path(dir .. "/ledger.txt"))
  end

  describe("that are ambiguous", function()
    local PHASES = RUN
      .. [[-P threads 1 2 -r 6 --metric 'rate=(%S+) ops/s' --maximize rate --out out 'sh p {threads}' ]]
    before_each(
      function()
        box:write(
          "p",
          'echo >> ran; echo "start: $((8 / $1)) ops/s"; echo "all: $((10 * $1)) ops/s"'
        )
      end
    )

    it("stop it at once with no answer, and `resume --pick` keeps that run", function()
      local result = exits(2, box:sh(PHASES))
      for _, part in ipairs {
        "  | start: ",
        "  | all: ",
        'pick = "last" }',
        "resume out --pick last",
      } do
        has(result.err, part)
      end
      assert.equal("", result.out)
      for _, command in ipairs { "resume out", "report out", "compare out out" } do
        has(exits(2, box:sh("benchlua " .. command)).err, "is ambiguous in run 1")
      end
      exits(0, box:sh "benchlua report out --pick max")
      has(exits(2, box:sh "benchlua resume out --pick lats").err, "did you mean 'last'?")
      assert.equal("\n", box:read "ran")
      has(exits(0, box:sh "benchlua resume out --pick last").out, "Use 2 threads")
      assert.equal(12, #box:read "ran")
      exits(0, box:sh "benchlua resume out threads=3")
      assert.same({ 10, 20, 30 }, by_threads "rate")
      lacks(box:read "out/runs.jsonl", "no metric")
    end)

    it("take `--pick`, and `report` can try another", function()
      has(exits(0, box:sh(PHASES .. "--pick rate=last")).out, "Use 2 threads")
      has(box:read "out/script.lua", 'rate = { pattern = "(%S+) ops/s", pick = "last" }')
      has(exits(0, box:sh "benchlua report out --pick first").out, "Use 1 thread")
      assert.same({ 10, 20 }, by_threads "rate")
      has(exits(2, box:sh "benchlua report out --metric 'x=(%d+) ops'").err, "  | start: ")
      exits(0, box:sh "benchlua report out --metric 'x=(%d+) ops' --pick sum --maximize x")
      assert.equal(18, box:json("out/summary.json").points[1].median)
    end)

    it("keep the values of a folder of 0.1.0, until another pick is asked for", function()
      exits(0, box:sh(PHASES .. "--pick last"))
      exits(0, box:sh(PHASES:gsub("%-%-out out", "--out old") .. "--pick first"))
      as_released "old"
      has(exits(0, box:sh "benchlua report old").out, "Use 1 thread")
      exits(0, box:sh "benchlua compare out old --fail-above 1%") -- both by the last match
      local before = box:read "old/runs.jsonl"
      os.remove(box:path "old/runs/0003/stdout")
      has(exits(2, box:sh "benchlua resume old --pick sum").err, "run 3 would lose its 'rate'")
      assert.equal(before, box:read "old/runs.jsonl")
    end)

    it("give their value to functions after `resume --pick`", function()
      local script = [[require("benchlua").experiment { command = "sh p {threads}", runs = 1,
        sweep = { threads = { 1, 2 } }, collectors = {},
        metrics = { rate = "(%S+) ops/s", twice = function(run) return 2 * run.metrics.rate end } }]]
      exits(2, box:script(script, "--out out"))
      exits(0, box:sh "benchlua resume out --pick last")
      assert.same({ 20, 40 }, by_threads "twice")
    end)

    it("raise in run_test", function()
      local script =
        [[require("benchlua").run_test("sh p 1", {}, "o", "o", { metrics = { r = "%d+" } })]]
      has(exits(2, box:script(script)).err, "  | all: 10 ops/s")
    end)

    it("refuse a wrong pick before anything runs", function()
      for flags, cause in pairs {
        [PHASES .. "--pick avg"] = "expected 'first' or 'last'",
        [PHASES .. "--pick rat=last"] = "did you mean 'rate'?",
        [PHASES .. "--pick last --pick first"] = "given twice",
        [RUN .. "--pick last 'sh p 1'"] = "there is no pattern",
      } do
        has(exits(2, box:sh(flags)).err, cause)
      end
      assert.is_false(box:exists "ran")
    end)
  end)

  describe("whose unit changes", function()
    local LATENCY = RUN .. [[-r 6 --metric 'lat=lat ([%d.]+)' --minimize lat 'sh p {threads}' ]]
    before_each(
      function()
        box:write(
          "p",
          "case $1 in 1) echo lat 1.90ms;; 2) echo lat 950.00us;; 3) echo lat 1.5s;; esac"
        )
      end
    )

    it("keep one unit through `resume`, also in a folder of 0.1.0", function()
      exits(0, box:sh(LATENCY .. "-L threads 1 --out out"))
      as_released "out"
      local result = exits(0, box:sh "benchlua resume out threads=2")
      has(result.out, "Use 2 threads")
      has(result.out .. result.err, "given in ms")
      exits(0, box:sh "benchlua resume out threads=3")
      assert.same({ 1.9, 0.95, 1500 }, by_threads "lat")
    end)

    it("are compared in one unit", function()
      local same = RUN .. "-r 8 --metric 'lat=lat ([%d.]+)' --minimize lat 'cat said' --out "
      for dir, said in pairs { quick = "950us", slow = "1.9ms", other = "5MB" } do
        box:write("said", "lat " .. said)
        exits(0, box:sh(same .. dir))
      end
      has(exits(2, box:sh "benchlua compare quick other").err, "cannot be compared")
      for _ = 1, 2 do
        exits(1, box:sh "benchlua compare quick slow --fail-above 5%")
        exits(0, box:sh "benchlua compare slow quick --fail-above 5%")
        as_released "quick"
      end
    end)

    it("are read in the unit of their limit", function()
      exits(
        0,
        box:sh(LATENCY .. "-P threads 1 3 --at-most lat=1000us --at-least lat=0.5ms --out out")
      )
      local function kept()
        local points = box:json("out/summary.json").points
        return tables.map(points, function(point) return point.within_limits end)
      end
      assert.same({ false, true, false }, kept())
      exits(0, box:sh "benchlua report out --at-most lat=1s")
      assert.same({ true, true, false }, kept())
    end)

    it("are left out if their limit's unit is of another kind", function()
      local limited = RUN .. "-r 1 --metric 'f=(%S+) ' 'echo 1.5 TFLOPS' --at-least f=900"
      box:sh(limited .. "GFLOPS --out out")
      assert.equal(1500, box:runs()[1].metrics.f)
      has(box:sh(limited .. "ms").err, "it has TFLOPS, and its limit has ms")
    end)

    it("stop at a limit that has none", function()
      local result = exits(2, box:sh(LATENCY .. "-P threads 1 2 --at-most lat=5 --out out"))
      has(result.err, "its limit has no unit")
      has(exits(0, box:sh "benchlua report out --at-most lat=5ms").out, "2 threads")
    end)

    it("keep one unit over calls of run_test", function()
      local script = [[for n = 1, 2 do
        local options = { metrics = { lat = "lat (%S+)" } }
        print(require("benchlua").run_test("sh p " .. n, {}, "o", "o" .. n, options).metrics.lat)
      end]]
      assert.equal("1.9\n0.95\n", exits(0, box:script(script)).out)
    end)
  end)

  it("are not read again from output that was kept only in part", function()
    exits(0, box:sh(RUN .. "-r 1 --keep-output 1MiB --out out 'seq 400000'"))
    local result = exits(2, box:sh "benchlua report out --metric 'n=(%d+)' --pick sum")
    has(result.err, "middle of the output was not kept")
  end)
end)
