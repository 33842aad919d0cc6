local doctor = require "tests.support.doctor"
local guest = require "tests.support.guest"
local sandbox = require "tests.support.sandbox"
local has = sandbox.has

local LOWER = "lower kernel.perf_event_paranoid from 3 to 2"

describe("benchlua doctor, for a user with no root #guest", function()
  it("says what is barred, and what the administrator can change", function()
    local found = doctor.findings(sandbox.new())
    assert.same({ "partly", LOWER }, { found.stacks.status, found.stacks.admin })
    has(found.stacks.detail, "From ptrace, as perf events are denied")
    has(found.stacks.detail, "ptrace_scope is 1")
    assert.equal("no", found.counters.status)
    assert.matches("lower it from %d to 1", found.counters.admin)
    has(found.load.detail, "schedstat meter")
    assert.equal("yes", found.threads.status)
    assert.equal("The cgroup has no CPU quota and no memory limit.", found.limits.detail)
  end)

  it("finds an ancestor cgroup's limits, and a Yama that bars all stacks", function()
    local _ <close> = guest.yama(2)
    local group <close> = guest.cgroup { ["cpu.max"] = "150000 100000", ["memory.max"] = "200M" }
    local found = doctor.findings(sandbox.new(), {}, group.enter)
    assert.matches("quota of 1.5 CPUs and 1%d%d MiB of memory left", found.limits.detail)
    has(found.limits.user, "throttled")
    assert.same({ "no", LOWER }, { found.stacks.status, found.stacks.admin })
  end)
end)
