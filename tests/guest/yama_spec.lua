-- This file sorts last, as Yama cannot be lowered from 3.

local guest = require "tests.support.guest"

-- Ended by the clock, as handing a lock to another emulated CPU can take any time.
local LOCKED = [[command = "timeout 3 LIMITED locked 4 100 600", accept = { 124 }]]

describe("a wait for a mutex #guest", function()
  it("is seen with Yama at 1, as benchlua is the workload's ancestor", function()
    local results = guest.experiment(LOCKED)
    assert.is_true(results.run.metrics["threads.mutex"] > 1)
    guest.is_limited_by("lock", results)
  end)

  it("is still called a lock with Yama at 3, from the threads' states alone", function()
    guest.yama(3)
    guest.is_limited_by("lock", guest.experiment(LOCKED))
  end)
end)
