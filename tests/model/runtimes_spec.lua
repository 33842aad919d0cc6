local activity = require "benchlua.analysis.activity"

local function kind_in(name)
  local stack = { state = "running", frames = { { name = name, library = "libjvm.so" } } }
  activity.annotate { stack }
  return stack.kind
end

describe("a thread of the JVM", function()
  it("waits for a monitor under the names of JDK 17 and of JDK 25", function()
    for name in
      ("enter EnterI ReenterI TrySpin enter_internal reenter_internal try_spin spin_enter"):gmatch "%S+"
    do
      assert.equal("lock", kind_in("ObjectMonitor::" .. name), name)
    end
    assert.equal("lock", kind_in "LightweightSynchronizer::fast_lock_spin_enter")
  end)

  it("does not wait for one when it gives it back or wakes another", function()
    assert.equal("work", kind_in "ObjectMonitor::exit")
    assert.equal("work", kind_in "ObjectMonitor::notify")
  end)
end)
