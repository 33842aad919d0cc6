local guest = require "tests.support.guest"
local sandbox = require "tests.support.sandbox"
local exits, has = sandbox.exits, sandbox.has

describe("a cgroup v2 CPU quota #guest", function()
  local HALF_A_CPU = { ["cpu.max"] = "50000 100000" }

  it("around benchlua is stored, and its stops are counted", function()
    local job <close> = guest.cgroup(HALF_A_CPU)
    local results = guest.experiment([[command = "limited plain 2 100 0.5"]], job.enter)
    assert.same({ 0.5, 0.5 }, { results.machine.quota, results.run.metrics["cgroup.quota"] })
    assert.is_true(results.run.metrics["cgroup.stops"] > 0)
  end)

  it("that a launcher moves the workload into is found too", function()
    local job <close> = guest.cgroup(HALF_A_CPU)
    local command = job.enter .. "seen threads 3 && limited plain 2 100 0.5"
    local results = guest.experiment(("command = %q"):format(command))
    assert.is_nil(results.machine.quota)
    assert.equal(0.5, results.run.metrics["cgroup.quota"])
    assert.is_true(results.run.metrics["cgroup.stops"] > 0)
  end)

  it("is named when it holds the burner back", function()
    local job <close> = guest.cgroup(HALF_A_CPU)
    local result = sandbox.new():sh(job.enter .. "benchlua burn 90 --cpus 3,11 --for 1s")
    has(exits(0, result).err, "the cgroup's CPU quota stopped the burner")
  end)
end)

describe("a cgroup v2 memory limit #guest", function()
  it("that makes the workload page shows in its faults and its reads", function()
    local job <close> = guest.cgroup { ["memory.max"] = "16M" }
    local run =
      guest.experiment(("command = %q"):format(job.enter .. "limited paging 1 24 0.5")).run
    assert.is_true(run.major_faults > 0 and run.metrics["threads.read"] > 0)
  end)

  it("that kills the workload fails that run, and no other", function()
    local job <close> = guest.cgroup { ["memory.max"] = "32M" }
    local box = sandbox.new()
    box:write(
      "x.lua",
      [[require("benchlua").experiment { runs = 1, collectors = {}, sweep = { size = { "1M", "64M" } },
      command = "dd if=/dev/zero of=/dev/null count=1 bs={size}" }]]
    )
    has(exits(1, box:sh(job.enter .. "benchlua x.lua --out out")).err, "killed by SIGKILL")
    local statuses = {}
    for _, run in ipairs(box:runs()) do
      statuses[run.params.size] = run.status
    end
    assert.same({ ["1M"] = "ok", ["64M"] = "signaled" }, statuses)
  end)
end)
