-- Needs the cluster of with-cluster.sh: `make test-slurm`.

local sandbox = require "tests.support.sandbox"
local exits, has = sandbox.exits, sandbox.has

local SWEEP = [[require("benchlua").experiment {
  runs = 2, sweep = { n = { 1, 2 } }, collectors = {}, slurm = { partition = "main", time = "5m" },
  command = "echo {n} >> ran; echo took 9 s; [ $SLURM_ARRAY_TASK_ID = 1 ] && echo took 2 ms || echo took 2000 us",
  metrics = { t = "took (%d+)", twice = function(run) return 2 * run.metrics.t end },
}]]

describe("metrics in a job array #slurm", function()
  it("stop each task if they are ambiguous, and then have one unit in all", function()
    local box = sandbox.new()
    has(exits(2, box:script(SWEEP, "--slurm --out out")).err, "resume out --pick last")
    assert.equal(2, #box:runs())
    exits(0, box:sh "benchlua resume out --pick last")
    local runs = box:runs()
    assert.same({ 4, 4 }, { #runs, #box:read "ran" // 2 })
    local value = ({ ms = 2, us = 2000 })[runs[1].units.t]
    for _, run in ipairs(runs) do
      assert.same({ t = value, twice = 2 * value }, run.metrics)
    end
  end)
end)
