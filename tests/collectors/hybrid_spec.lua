local sandbox = require "tests.support.sandbox"

-- Stands in for a kernel on which the workload ran for 3 s on fast cores, and 1 s on slow ones.
local STAND_IN = [[
local bench = require "benchlua"
local stand_in = { name = "stand_in", getinfo = function() return 3600 end }
local UNITS = { [0] = { 900, 3 }, [4] = { 900, 3 }, [10] = { 100, 1 } }
function stand_in.start()
  local read = bench.read
  function bench.read(path)
    return path:find "cpu_core/type$" and "4\n" or path:find "cpu_atom/type$" and "10\n" or read(path)
  end
  function bench.counter(event) return { unit = UNITS[event.config >> 32], close = function() end } end
  function bench.count(counter)
    local has_run = counter.was_read and 1 or 0
    counter.was_read = true
    return has_run * counter.unit[1], has_run * 4, has_run * counter.unit[2]
  end
end
return stand_in
]]

describe("counters, on a hybrid CPU,", function()
  it("adds up both kinds of core, and does not scale the fast ones up", function()
    local box = sandbox.new()
    box:write("stand_in.lua", STAND_IN)
    sandbox.exits(
      0,
      box:script [[bench.experiment { command = "true", runs = 1,
        collectors = { bench.group { "stand_in.lua", "counters" } } }]]
    )
    assert.equal(1000, box:runs()[1].metrics["counters.cycles"])
  end)
end)
