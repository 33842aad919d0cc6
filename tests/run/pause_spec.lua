local core = require "benchlua.core"
local pauses = require "benchlua.run.pauses"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local exits, has = sandbox.exits, sandbox.has

local WAITS = "touch up; until [ -e go ]; do sleep 0.02; done"

describe("a run during which benchlua was stopped #asan", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function paused(source)
    local job = box:start_script(source:format(WAITS))
    box:await "up"
    exits(0, box:sh(("kill -STOP %d; sleep 0.3; kill -CONT %d; touch go"):format(job.pid, job.pid)))
    return exits(0, job:wait())
  end

  for name, fields in pairs { ["a load"] = "sweep = { load = { 5 } }", nothing = "collectors = {}" } do
    it("is done again, with " .. name .. " beside it", function()
      has(paused("bench.experiment { runs = 2, command = %q, " .. fields .. " }").err, "done again")
      local runs = tables.map(box:runs(), function(run) return run.round .. " " .. run.status end)
      assert.same({ "1 interrupted", "1 ok", "2 ok" }, runs)
      assert.equal(2, box:json("out/summary.json").points[1].n)
    end)
  end

  it("is not charged to the budget", function()
    local began = core.now()
    paused "bench.experiment { max_runs = 1, collectors = {}, command = %q }"
    local stopped, repeated = table.unpack(box:runs())
    assert.is_true(stopped.wall > 0.3 and repeated.elapsed <= core.now() - began - stopped.wall)
  end)

  it(
    "has a warning from run_test",
    function() has(paused("bench.run_test %q").err, "stopped and continued during the run") end
  )

  it("is not repeated for ever", function()
    local source = "bench.experiment { command = 'true', collectors = {}, prepare = %s }"
    local result = box:script(source:format "function() os.execute 'kill -CONT $PPID' end")
    has(exits(2, result).err, "in 10 runs in a row")
  end)
end)

describe("a suspended machine", function()
  it("is noticed once, by the time that only the boot clock counts", function()
    local real, suspended = core.pauses, 100
    finally(function() core.pauses = real end)
    core.pauses = function() return 0, suspended end
    local latest = pauses.tracker()
    suspended = 100.001
    assert.is_nil(latest())
    suspended = 103
    assert.equal("the machine was suspended", latest())
    assert.is_nil(latest())
  end)
end)
