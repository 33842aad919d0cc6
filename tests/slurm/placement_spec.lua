-- Needs the cluster of with-cluster.sh, whose nodes share this machine and bind no task.

local sandbox = require "tests.support.sandbox"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

local SCRIPT = [[local bench = require "benchlua"
bench.experiment {
  runs = 1, %s
  command = bench.mpirun { "sh", "-c", "echo $OMP_NUM_THREADS $(taskset -cp $$ | cut -d: -f2); sleep 1", %s },
  sweep = { ranks = { %s }, place = bench.placements { %s } },
}]]

local ON_NODES = 'collectors = { bench.on_each_node "threads" },'

describe("a placement on Slurm #slurm", function()
  local box
  before_each(function() box = sandbox.new() end)
  after_each(function()
    sandbox.wait_for(
      "the queue to empty",
      function() return box:sh("squeue --noheader").out == "" and not next(box:processes()) end
    )
  end)

  local function output(run) return box:read("out/" .. run.dir .. "/stdout") end

  it("has flags that srun takes, and warns that the cluster did not pin the ranks", function()
    local all = '"free", "compact", "spread", "smt"'
    box:write("x.lua", SCRIPT:format(ON_NODES, 'launcher = { "srun", "--overlap" }', 4, all))
    local result = box:sh "OMP_NUM_THREADS=7 salloc -N2 --exclusive benchlua x.lua --out out"
    assert.equal(4, #box:runs()) -- the nodes' CPUs are not known here, so none is left out
    for _, run in ipairs(box:runs()) do
      assert.matches("^" .. ("1 [^\n]+\n"):rep(4) .. "$", output(run))
    end
    assert.matches(
      "%(and 2 other points%) did not use the CPUs.*The launcher did not pin the ranks",
      (exits(0, result).err:gsub("%s+", " "))
    )
  end)

  -- Open MPI goes through srun here, as the node's name is not the host's.
  for launcher, collectors in pairs { ["mpirun.openmpi"] = ON_NODES, ["mpirun.mpich"] = "" } do
    it("pins and confirms the ranks in a job of one node and one task: " .. launcher, function()
      box:write("x.lua", SCRIPT:format(collectors, ("launcher = %q"):format(launcher), 2, '"smt"'))
      exits(0, box:sh "sbatch --wait -N1 -n1 -c2 -o log --wrap 'benchlua x.lua --out out'")
      local first, second = output(box:runs()[1]):match "^1 (%d+)\n1 (%d+)\n$"
      assert.is_true(first ~= second, output(box:runs()[1]))
      lacks(box:read "log", "placement of")
      lacks(box:read "log", "not where")
    end)
  end

  it("fails only the runs that the node of a job array cannot hold", function()
    box:write("x.lua", SCRIPT:format("", "", "1, 9999", '"smt"'))
    has(exits(1, box:sh "benchlua x.lua --slurm --out out").err, "9999 workers do not fit")
    for _, run in ipairs(box:runs()) do
      assert.equal(run.params.ranks == 1 and "ok" or "not-started", run.status)
    end
    assert.equal(2, #box:runs())
  end)
end)
