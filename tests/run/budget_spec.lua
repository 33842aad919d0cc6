local allocation = require "benchlua.run.slurm.allocation"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

local function statuses(box)
  return tables.set(tables.map(box:runs(), function(run) return run.status end))
end

describe("a run that has lost by far", function()
  local COMMAND = "[ {threads} = 1 ] || sleep 600"

  it("is a bound on the screen, in the tables, in the exports and on the page", function()
    local box = sandbox.new()
    local result = exits(
      0,
      box:sh(
        ("benchlua run -L threads 1,4096 -M 6 --cut-off --out out --no-explain '%s' "):format(
          COMMAND
        ) .. "--export-json e.json --export-csv e.csv --export-markdown e.md"
      )
    )
    local run = tables.find(box:runs(), function(each) return each.params.threads == 4096 end)
    assert.equal("cut-off", run.status)
    assert.is_true(run.bound >= 0.25 and run.wall >= run.bound)
    assert.matches("4096 +> %d+", result.out)
    has(result.out, "Use 1 thread: more are slower.")
    lacks(result.out .. result.err, "fail")

    local point = box:json("out/summary.json").points[2]
    assert.same({ 0, 0, true }, { point.n, point.failed, point.bound >= run.bound })
    assert.is_nil(point.median)
    assert.matches("^[^\n]*,bound,", box:read "out/summary.csv")
    local exported = box:json "e.json"
    assert.same({ 1, point.bound }, { #exported.results, exported.problems[1].bound })
    for _, name in ipairs { "out/summary.csv", "e.csv", "e.md" } do
      has(box:read(name), "cut off")
    end
    assert.matches("<td>&gt; [%d.]+", box:read "out/report.html")
    lacks(box:read "out/report.html", "never measured")
    assert.same({}, box:processes())
  end)

  it("still fails by a timeout that comes first", function()
    local box = sandbox.new()
    exits(
      1,
      box:script(([[bench.experiment { command = %q, sweep = { threads = { 1, 4096 } },
      cut_off = true, timeout = 0.2, max_runs = 1, collectors = {} }]]):format(COMMAND))
    )
    assert.is_true(statuses(box).timeout)
    assert.is_nil(statuses(box)["cut-off"])
  end)
end)

describe("a budget", function()
  local box
  before_each(function() box = sandbox.new() end)

  it("that is too short for one run ends it, and says so", function()
    local result = exits(1, box:script "bench.experiment { command = 'sleep 600', budget = 0.2 }")
    has(result.out, "The budget of 0.2 s is too short for one run.")
    assert.same({ ["cut-off"] = true }, statuses(box))
  end)

  it("does not keep min_runs from being done", function()
    exits(0, box:script "bench.experiment { command = 'sleep 0.1', budget = 0.01, min_runs = 2 }")
    assert.same({ 2, { ok = true } }, { #box:runs(), statuses(box) })
  end)

  it("counts the setup, and leaves half of itself after the warm-up", function()
    local result = box:script [[bench.experiment { setup = "sleep 0.1", budget = 0.6, warmup = 5,
      command = "case $BENCHLUA_ITERATION in warmup*) sleep 600; esac", max_runs = 1 }]]
    has(result.err, "the warm-up was cut short")
    assert.is_true(box:runs()[1].elapsed >= 0.3)
  end)

  it("is capped by the end of a Slurm allocation", function()
    box:write("x.lua", "require('benchlua').experiment { command = 'sleep 600' }")
    local result =
      box:sh "SLURM_JOB_ID=7 SLURM_JOB_END_TIME=$(($(date +%s) + 1)) benchlua x.lua --out out"
    has(result.err, "the allocation leaves")
    has(result.out, "The allocation had no time for one run.")
  end)

  it("reads the time left as squeue prints it", function()
    assert.equal(5, allocation.parse_span "0:05\n")
    assert.equal(3723, allocation.parse_span "1:02:03\n")
    assert.equal(2 * 86400 + 3723, allocation.parse_span "2-01:02:03\n")
    for _, other in ipairs { "UNLIMITED\n", "NOT_SET\n", "INVALID\n", "" } do
      assert.is_nil(allocation.parse_span(other))
    end
  end)
end)
