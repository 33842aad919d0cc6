local activity = require "benchlua.diagnose.stacks.activity"
local tables = require "benchlua.base.tables"

local function kind_in(name)
  local stack = { state = "running", frames = { { name = name, library = "libjvm.so" } } }
  return activity.of({ stack })[1].kind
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

describe("a thread in fcntl", function()
  local function kind_when(state, wait)
    local frames = { { name = "__libc_fcntl64", library = "libc.so.6" } }
    local stack = { state = state, call = "fcntl", wait = wait, frames = frames }
    stack = activity.of({ stack })[1]
    return stack.kind, stack.waits_in
  end

  it("waits for a file lock if it is blocked, and works if it runs", function()
    assert.same({ "lock", "a file lock" }, { kind_when("blocked", "asleep") })
    assert.equal("work", (kind_when "running"))
  end)
end)

describe("a thread", function()
  local function told(fields, ...)
    return activity.of({ tables.merge(fields, { frames = { ... } }) })[1]
  end
  local RUNNING, BODY = { state = "running" }, { name = "relax", library = "solver" }

  it("works in a runtime's template that is inlined into the program", function()
    local inlined = { name = "tbb::blocked_range::end", library = "solver", inlined = true }
    assert.equal("work", told(RUNNING, inlined, BODY).kind)
  end)

  it("is placed in the program, and not in what is inlined from the system's headers", function()
    local inlined =
      { name = "memcpy", library = "solver", inlined = true, file = "/usr/include/string.h" }
    assert.equal("relax", told(RUNNING, inlined, BODY).own[1].name)
  end)

  it("waits for storage if the kernel says so, whatever function it is in", function()
    local lock = { name = "pthread_mutex_lock", library = "libc.so.6" }
    assert.equal("disk", told({ state = "blocked", wait = "disk" }, lock, BODY).kind)
  end)
end)
