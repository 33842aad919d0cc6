local bench = require "benchlua"
local core = require "benchlua.core"
local guest = require "tests.support.guest"
local sandbox = require "tests.support.sandbox"
local exits, has = sandbox.exits, sandbox.has

local EPERM, EACCES = 1, 13

describe("the guest's user #guest", function()
  it("is not root, and has no capability", function()
    assert.not_equal(0, core.uid)
    assert.matches("CapEff:%s*0+\n", bench.read "/proc/self/status")
  end)

  it("may open no perf event, not even on its own thread", function()
    local counter, _, errno = core.counter { type = 1, config = 0, pid = 0 }
    assert.is_nil(counter)
    assert.is_true(errno == EACCES or errno == EPERM)
  end)

  it("may trace its descendants, and no other process", function()
    assert.equal("1", guest.get(guest.YAMA))
    local child <close> = bench.spawn { "sleep", "600" }
    local path = ("/proc/%d/syscall"):format(child.pid)
    assert.is_string(bench.read(path))
    has(exits(1, sandbox.new():sh("cat " .. path)).err, "Operation not permitted")
  end)

  it("is told why there are no counters, and still gets the run", function()
    local results = guest.experiment [[command = { "true" }, collectors = { "counters" }]]
    assert.equal("ok", results.run.status)
    has(results.err, "perf_event_paranoid")
    assert.same({}, results.run.metrics)
  end)

  it("gets the idle meter, and the reasons against the better ones", function()
    local result = exits(0, sandbox.new():sh "benchlua cpu --interval 0.1 --count 1")
    for _, part in ipairs { "idle meter", "needs root", "cgroup v1" } do
      has(result.out .. result.err, part)
    end
  end)
end)
