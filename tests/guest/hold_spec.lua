local bench = require "benchlua"
local guest = require "tests.support.guest"
local sandbox = require "tests.support.sandbox"

describe("hold, for a user with no root #guest", function()
  it("finds no fault with the idle meter of a kernel that times all idle time", function()
    local results = guest.experiment [[command = "sleep 5", collectors = {},
      burn = { percent = 60, mode = "hold", cpus = "4", source = "idle" }]]
    assert.is_true(results.run.load.own > 0)
    sandbox.lacks(table.concat(results.run.warnings), "may be off")
  end)

  it("steers by schedstat with no cpuidle driver, and leaves room for another load", function()
    local other <close> = bench.burn { percent = 30, cpus = { 4 } }
    local load <close> = bench.burn { percent = 60, cpus = { 4 }, mode = "hold" }
    bench.sleep(3)
    local stats = load:stats()
    assert.equal("schedstat", stats.source)
    -- The host's stalls can only take from both.
    assert.is_true(stats.own > 5 and stats.own + other:stats().own < 65)
    load:set(100) -- a thread that never sleeps leaves the kernel's count behind
    bench.sleep(1)
    assert.is_true(load:stats().total > 90)
  end)
end)
