local files = require "benchlua.base.files"
local guest = require "tests.support.guest"
local merge = require "benchlua.run.slurm.merge"
local sandbox = require "tests.support.sandbox"
local stacks = require "tests.support.stacks"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

-- `results` is where the one-liner leaves them, if not in the box.
local function explains(box, prefix, results)
  local line = ("%s benchlua run -r 1 --explain '%s'"):format(
    prefix,
    stacks.awhile "stacked middle"
  )
  local result = exits(0, box:sh(line))
  lacks(result.err, "collector")
  lacks(result.out, "missing")
  has(box:read((results or "results") .. "/latest/explain/runs/0001/stacks.folded"), "middle;leaf")
end

describe("a cluster's mounts #guest:", function()
  it("with hidepid, a run is explained and the doctor answers", function()
    local _ <close> =
      guest.changed("mount -o remount,hidepid=2 /proc", "mount -o remount,hidepid=0 /proc")
    assert.is_nil(files.read "/proc/1/stat")
    local box = sandbox.new()
    explains(box, "")
    lacks(exits(0, box:sh "benchlua doctor").out, "check failed")
    has(exits(2, box:sh "benchlua watch 1").err, "hidepid")
  end)

  it("a /tmp that is full, read-only and noexec is not needed", function()
    local box = sandbox.new()
    box:write(
      "x.lua",
      [[local bench = require "benchlua"
      bench.experiment { command = bench.mpirun { "true", ranks = 1, launcher = "mpirun.mpich" }, runs = 1 }]]
    )
    -- The box is in /tmp, so it moves to /var/tmp for the commands of this mount namespace.
    box:write(
      "inside.sh",
      [[mount --bind . /var/tmp; cd /var/tmp; mount -t tmpfs -o ro,noexec,size=4k tmp /tmp
      exec setpriv --reuid=65534 --regid=65534 --clear-groups "$@"]]
    )
    local prefix = "/run/as-root --reuid=0 unshare --mount sh -e inside.sh"
    explains(box, prefix)
    exits(0, box:sh(prefix .. " benchlua x.lua"))
  end)

  describe("on NFS", function()
    local nfs
    setup(function() nfs = guest.nfs() end)
    teardown(function() local _ <close> = nfs end)

    it("a home holds a one-liner's results, which can be added to", function()
      local box, home =
        sandbox.new(), ("cd %s; export HOME=$PWD; mkdir -p work; cd work;"):format(nfs.here)
      explains(box, home, nfs.here .. "/work/results")
      lacks(exits(0, box:sh(home .. " benchlua resume results/latest --runs 2")).err, "locked")
      assert.equal(2, #box:runs(nfs.there .. "/work/results/latest"))
    end)

    it("runs that another client has just written are gathered", function()
      local box, runs = sandbox.new(), {}
      local function finish(round)
        local path = ("%s/out/tasks/%d/runs.jsonl"):format(nfs.there, round)
        local file <close> = assert(io.open(path, "a"))
        file:write(
          ('{"run":%d,"round":%d,"params":{"n":%d},"dir":"runs/0001","status":"ok","wall":1}\n'):format(
            #runs + 1,
            round,
            #runs + 1
          )
        )
      end
      exits(0, box:sh(("mkdir -p %s/out/tasks/1"):format(nfs.there)))
      local plan =
        { name = "x", runs = 1, metrics = {}, axes = { { name = "n", values = { 1, 2, 3 } } } }
      local results = { dir = nfs.here .. "/out", runs = {}, experiment = { plan = plan } }
      local gatherer =
        merge.new(plan, results, { append = function(_, run) table.insert(runs, run) end })
      for count = 0, 3 do
        gatherer:gather { 1 }
        assert.equal(count, #runs)
        if count < 3 then finish(1) end
      end
    end)
  end)
end)
