local guest = require "tests.support.guest"
local sandbox = require "tests.support.sandbox"

-- The run of a program that waits for a mutex throughout.
local function locked()
  local command =
    "stacked locks & until [ -e ready ]; do sleep 0.1; done; seen threads 3; kill $!; wait"
  return guest.experiment(("command = %q, collectors = { 'threads', 'stacks' }"):format(command)).run
end

describe("a wait for a mutex #guest", function()
  it("is seen with Yama at 1, as benchlua is the workload's ancestor", function()
    local run = locked()
    assert.is_true(run.metrics["threads.mutex"] > 0)
    assert.equal(0, run.metrics["stacks.denied"])
  end)

  -- Yama cannot be lowered from 3, so that comes after all other specs.
  for scope, tag in pairs { [2] = "", [3] = " #alone" } do
    it(("is only a futex with Yama at %d, and the run says why%s"):format(scope, tag), function()
      local _ <close> = guest.yama(scope)
      local run = locked()
      assert.is_true(run.metrics["threads.futex"] > 0)
      assert.is_nil(run.metrics["threads.mutex"])
      sandbox.has(run.collectors.threads.notes[1], "ptrace_scope")
      sandbox.has(run.collectors.stacks.notes[1], "ptrace_scope is " .. scope)
    end)
  end
end)
