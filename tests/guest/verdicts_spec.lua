-- The emulated CPUs share the host's few, so one that is woken may start late. These cases are
-- therefore strong ones, and last a few seconds. The verdict `lock` is in yama_spec.lua.

local guest = require "tests.support.guest"

-- stylua: ignore
local CASES = {
  { "cpu", "two threads on two sockets", 2, "plain {threads} 100 6", "cpus = '2,10'" },
  { "oversubscribed", "six threads on one core", 6, "plain {threads} 100 5", "cpus = '2-3'" },
  { "serial", "one thread before a barrier of twelve", 12, "phased {threads} 99 3" },
  { "waiting", "threads that sleep", 4, "crowd {threads} 0 3" },
  { "neighbor", "a thread beside a load", 1, "plain {threads} 100 1.5",
    "cpus = '9', burn = { percent = 100 }" },
}

describe("the verdict #guest", function()
  for _, case in ipairs(CASES) do
    local kind, name, threads, arguments, more = table.unpack(case)
    it(("on %s is %s"):format(name, kind), function()
      local fields = "sweep = { threads = { %d } }, command = 'LIMITED %s', %s"
      guest.is_limited_by(kind, guest.experiment(fields:format(threads, arguments, more or "")))
    end)
  end
end)
