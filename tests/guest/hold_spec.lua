local guest = require "tests.support.guest"
local sandbox = require "tests.support.sandbox"

describe("hold, for a user with no root #guest", function()
  it("finds no fault with the idle meter of a kernel that times all idle time", function()
    local results = guest.experiment [[command = "sleep 5", collectors = {},
      burn = { percent = 60, mode = "hold", cpus = "4" }]]
    assert.is_true(results.run.load.own > 0)
    sandbox.lacks(table.concat(results.run.warnings), "may be off")
  end)
end)
