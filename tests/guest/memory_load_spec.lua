local bench = require "benchlua"
local guest = require "tests.support.guest"
local sandbox = require "tests.support.sandbox"

local function mebibytes_on(node)
  local pages = 0
  for count in bench.read("/proc/self/numa_maps"):gmatch(" N" .. node .. "=(%d+)") do
    pages = pages + count
  end
  return pages * bench.page_size / (1 << 20)
end

describe("a memory load #guest", function()
  for node, cpus in pairs { [0] = "2-3", [1] = "12" } do
    it(("on CPU %s has its buffers on NUMA node %d"):format(cpus, node), function()
      local before = mebibytes_on(node)
      local _ <close> = bench.burn { percent = 0, kind = "memory", cpus = cpus }
      assert.near(128, mebibytes_on(node) - before, 16)
    end)
  end

  it("that does not fit under a cgroup's limit is refused, and not killed", function()
    local job <close> = guest.cgroup { ["memory.max"] = "100M" }
    local result = sandbox.new():sh(job.enter .. "benchlua burn 50 --kind memory --for 1s")
    assert.matches("needs 256 MiB .* free under its cgroup's limit", sandbox.exits(2, result).err)
  end)
end)
