-- Needs the cluster of with-cluster.sh, whose nodes share this machine and bind no task.

local sandbox = require "tests.support.sandbox"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

local SCRIPT = [[local bench = require "benchlua"
bench.experiment {
  runs = 1, %s
  command = bench.mpirun { "sh", "-c", "echo $OMP_NUM_THREADS $(taskset -cp $$ | cut -d: -f2); seen threads 3", %s },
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

  local function ranks_say(what, options, fields)
    local source = [[local bench = require "benchlua"
      bench.experiment { runs = 1, command = bench.mpirun { "sh", "-c", "echo %s", %s }, %s }]]
    box:write("x.lua", source:format(what, options, fields or ""))
  end

  for start, cpus in pairs {
    ["salloc -p smt --exclusive"] = 16,
    ["salloc -p smt -c 6 env SRUN_CPUS_PER_TASK=6"] = 6, -- as inherited from Slurm 23.11
    ["env SLURM_PARTITION=smt"] = 4,
  } do
    it("gives two free ranks of srun more than one core: " .. start, function()
      ranks_say("$SLURM_CPUS_ON_NODE", "ranks = 2, launcher = 'srun'")
      exits(0, box:sh(start .. " benchlua x.lua --out out"))
      assert.equal((cpus .. "\n"):rep(2), output(box:runs()[1]))
    end)
  end

  -- BENCHLUA_TEST_MPIRUN names one more, such as Intel MPI's.
  for _, launcher in ipairs { "mpirun.openmpi", "srun", os.getenv "BENCHLUA_TEST_MPIRUN" } do
    it("asks for a task for each rank in a job that shares its node: " .. launcher, function()
      local options = ("ranks = 2, launcher = %q"):format(launcher)
      ranks_say("$SLURM_JOB_CPUS_PER_NODE", options, "slurm = { exclusive = false }")
      exits(0, box:sh "benchlua x.lua --slurm --out out")
      assert.equal("2\n2\n", output(box:runs()[1]))
    end)
  end

  it("does so too for an mpirun that the command or its script names", function()
    box:write("start", "mpirun.openmpi --allow-run-as-root -np $1 echo rank")
    for _, command in ipairs { "sh start {np}", box:read("start"):gsub("$1", "2") .. "" } do
      local source =
        "bench.experiment { runs = 1, command = %q, slurm = { exclusive = false }, %s }"
      local sweep = command:find "{np}" and "sweep = { np = { 2 } }" or ""
      exits(0, box:script(source:format(command, sweep), "--slurm"))
      assert.equal("rank\nrank\n", output(box:runs()[1]))
      box:sh "rm -r out"
    end
  end)

  -- Open MPI 4 tells only the ranks of its own node, which it knows by the host's name.
  for _, case in ipairs {
    { job = "-N1 -n1 -c2", nodes = "$(hostname -s)", ranks = 2, yield = false },
    { job = "-N2 -n2 -c2", nodes = "$(hostname -s),n2", ranks = 4, yield = false },
    { job = "-N2 -n2 -c1", nodes = "$(hostname -s),n2", ranks = 4, yield = true },
  } do
    it("lets Open MPI's ranks yield only if the job has too few CPUs: " .. case.job, function()
      ranks_say(
        "$OMPI_MCA_mpi_oversubscribe",
        "launcher = 'mpirun.openmpi', ranks = " .. case.ranks
      )
      local start = "sbatch --wait %s -o log --wrap 'SLURM_NODELIST=%s benchlua x.lua --out out'"
      exits(0, box:sh(start:format(case.job, case.nodes)))
      local said = output(box:runs()[1])
      assert.matches("^" .. ("%d\n"):rep(case.ranks) .. "$", said)
      assert.equal(case.yield, said:find "1" ~= nil)
    end)
  end

  it("fails only the runs that the node of a job array cannot hold", function()
    box:write("x.lua", SCRIPT:format(ON_NODES, "", "1, 9999", '"smt"'))
    has(exits(1, box:sh "benchlua x.lua --slurm --out out").err, "9999 workers do not fit")
    for _, run in ipairs(box:runs()) do
      assert.equal(run.params.ranks == 1 and "ok" or "not-started", run.status)
    end
    assert.equal(2, #box:runs())
  end)
end)
