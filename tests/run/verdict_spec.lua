local cgroup = require "benchlua.host.proc.cgroup"
local core = require "benchlua.core"
local lfs = require "lfs"
local sandbox = require "tests.support.sandbox"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

describe("what is said of a run", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function headline() return box:json("out/summary.json").answers[1].headline end

  for command, remote in pairs {
    ["grep -c srun log; echo srun 'a; srun b' # srun"] = false,
    ["timeout 9 cat srun"] = false,
    ["./srun"] = true,
    ["cd . && A=1 env B=2 timeout 9 nice -n 1 ./srun"] = true,
    ["sh -c 'true; ./srun'"] = true,
    ["sh wrapper.sh"] = true,
  } do
    it(("is that `%s` is %s"):format(command, remote and "remote" or "local"), function()
      box:write("log", "srun")
      box:write("wrapper.sh", "./srun; true")
      box:write("srun", "#!/bin/sh\nseen threads 3; true")
      box:sh "chmod +x srun"
      exits(0, box:script(("bench.experiment { runs = 1, command = %q }"):format(command)))
      assert.equal(remote, box:runs()[1].remote or false)
    end)
  end

  it("puts a count of 0 beside the curve of the others", function()
    exits(0, box:sh "benchlua run -r 1 --out out -L threads 0,1,2,4 'true {threads}'")
    local scaling = box:json("out/summary.json").scaling[1]
    assert.same({ 1, { 0 } }, { scaling.baseline, scaling.beside })
    has(headline(), "beside the curve")
    has(box:read "out/report.html", "beside the curve")
  end)

  it("is not that it ran out of memory, if it only exits as if it had", function()
    exits(0, box:sh "benchlua run -i -r 1 --out out 'exit 137'")
    has(headline(), "(exit status 137)")
  end)

  -- Kills for memory are counted for the whole machine, so other specs would hear of these.
  local parent = cgroup.own_folders("memory")[1]
  local can_limit = core.uid == 0 and parent and lfs.attributes(parent .. "/memory.limit_in_bytes")
  for ending, status in pairs { ["; exit"] = 0, [""] = 1 } do
    local spec = can_limit and it or pending
    spec(
      ("names a kill for memory in cgroup v1, with status %d #root #alone"):format(status),
      function()
        local group = ("%s/%s"):format(parent, box.dir:match "[^/]*$")
        assert(lfs.mkdir(group))
        finally(function() lfs.rmdir(group) end)
        box:write(group .. "/memory.limit_in_bytes", "20M")
        box:write("hog.sh", ("echo $$ > %s/cgroup.procs; exec tail /dev/zero"):format(group))
        exits(status, box:sh(("benchlua run -i -r 1 --out out 'sh hog.sh%s'"):format(ending)))
        has(headline(), "a kill for memory")
        assert.equal(1, select(2, box:read("out/summary.csv"):gsub("a kill for memory", "")))
      end
    )
  end

  it("includes each new error of a collector, but not one that differs by a number", function()
    local result =
      box:script [[bench.experiment { runs = 3, command = "echo >> count", collectors = {
      { name = "own", stop = function()
        local count = #require("benchlua").read "count"
        error(count < 3 and "no answer on port " .. count or "the disk is gone", 0)
      end } } }]]
    has(result.err, "no answer on port 1")
    has(result.err, "the disk is gone")
    lacks(result.err, "port 2")
  end)

  it("has no guess at the number of runs before one has ended", function()
    has(
      exits(0, box:script "bench.experiment { command = 'true', max_runs = 12 }").err,
      "x: run 1\n"
    )
    has(exits(0, box:sh "benchlua run -r 2 --out fixed true").err, "run 1 of 2\n")
  end)
end)
