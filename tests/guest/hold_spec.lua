local bench = require "benchlua"
local guest = require "tests.support.guest"
local sandbox = require "tests.support.sandbox"

describe("hold, for a user with no root #guest", function()
  it("finds no fault with the idle meter of a kernel that times all idle time", function()
    local results = guest.experiment [[command = "sleep 2", collectors = {},
      burn = { percent = 60, mode = "hold", cpus = "4", source = "idle" }]]
    assert.is_true(results.run.load.own > 0)
    sandbox.lacks(table.concat(results.run.warnings), "may be off")
  end)

  it("steers by schedstat with no cpuidle driver", function()
    local load <close> = bench.burn { percent = 60, cpus = { 4 }, mode = "hold" }
    sandbox.wait_for("work", function() return load:read().own[4] > 0.1 end)
    assert.equal("schedstat", load:stats().source)
    load:set(100) -- a thread that never sleeps leaves the kernel's count behind
    sandbox.wait_for("the total to follow", function()
      local stats = load:stats()
      return stats.seconds > 0.3 and (stats.total or 0) > 90
    end)
  end)
end)
