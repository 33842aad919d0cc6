-- This file sorts last, as Yama cannot be lowered from 3.

local guest = require "tests.support.guest"
local sandbox = require "tests.support.sandbox"

-- Ended by the clock, as handing a lock to another emulated CPU can take any time.
local LOCKED = [[command = "timeout 3 LIMITED locked 4 100 600", accept = { 124 }]]

local function explain(program, arguments)
  local source = 'command = "%s %s", sweep = { threads = { 1, 4 } }, explain = true'
  local box = guest.experiment(source:format(sandbox.cause(program), arguments)).box
  return box:json("out/summary.json").scaling[1].why
end

describe("why, for a user with perf denied #guest", function()
  -- The emulated CPUs share fewer real ones, so only losses in which one thread runs are true here.
  for _, case in ipairs {
    { "locks", "mutex", "lock", "update_index", "locks.c" },
    { "phases", "serial-start", "serial", "parse_input", "phases.c" },
  } do
    local program, kind, cause, name, file = table.unpack(case)
    it(("names %s and its line, with Yama at 1"):format(cause), function()
      local why = explain(program, kind .. " {threads} 100 8")
      assert.same(
        { cause, name },
        { why.cause, (why.where[1] or {}).name },
        why.missing or why.text
      )
      sandbox.has(why.where[1].file, file)
      assert.is_number(why.where[1].line)
    end)
  end

  it("comes from the collectors with Yama at 2, and says what is missing", function()
    local _ <close> = guest.yama(2)
    local why = explain("phases", "serial-start {threads} 100 0.6")
    assert.same({ "serial", {} }, { why.cause, why.where })
    sandbox.has(why.missing, "ptrace_scope")
  end)
end)

describe("a wait for a mutex #guest", function()
  it("is seen with Yama at 1, as benchlua is the workload's ancestor", function()
    local results = guest.experiment(LOCKED)
    assert.is_true(results.run.metrics["threads.mutex"] > 1)
    guest.is_limited_by("lock", results)
  end)

  it("is still called a lock with Yama at 3, from the threads' states alone", function()
    guest.yama(3)
    guest.is_limited_by("lock", guest.experiment(LOCKED))
    sandbox.has(explain("phases", "serial-start {threads} 100 0.6").missing, "ptrace_scope")
  end)
end)
