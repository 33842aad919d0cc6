local files = require "benchlua.base.files"
local lfs = require "lfs"
local sandbox = require "tests.support.sandbox"
local exits, has = sandbox.exits, sandbox.has

describe("a one-liner with no --out", function()
  local box
  before_each(function()
    box = sandbox.new()
    box:write("work/file", "TODO\n")
  end)

  local function start(line, state)
    return box:start(
      ('cd work; export XDG_STATE_HOME="%s"; exec benchlua %s'):format(
        state or box:path "state",
        line
      )
    )
  end

  local function sh(line, state) return start(line, state):wait() end

  local function is_delivered(runs)
    local names = files.list(box:path "work/results")
    assert.equal(2, #names)
    assert.equal(names[1], lfs.symlinkattributes(box:path "work/results/latest", "target"))
    assert.equal(runs, #box:runs "work/results/latest")
    assert.is_true(box:exists "work/results/latest/report.html")
    assert.same({}, files.list(box:path "state/benchlua"))
    return "results/" .. names[1]
  end

  local BLOCKING =
    [[run -r 3 'find . >> ../seen; [ $BENCHLUA_ITERATION != 1 ] || [ -e ../began ] || { touch ../began; sleep 60; }']]

  it("puts nothing in the working folder until it ends", function()
    local shown = exits(0, sh "run -r 3 'find . >> ../seen'").out
    assert.equal((".\n./file\n"):rep(3), box:read "seen")
    has(shown, "Report: " .. is_delivered(3) .. "/report.html")
  end)

  it("does so when the usual place is inside the working folder", function()
    exits(0, sh("run -r 1 'find . >> ../seen'", box:path "work/.state"))
    assert.equal(".\n./file\n", box:read "seen")
    is_delivered(1)
  end)

  it("is refused with both reasons if /var/tmp is inside it too", function()
    local namespaces = "unshare --map-root-user --mount"
    if box:sh(namespaces .. " true").status ~= 0 then
      return pending "there are no user namespaces here"
    end
    box:write(
      "inside.sh",
      "mount --bind work /var/tmp; cd /var/tmp; XDG_STATE_HOME=$PWD benchlua run 'touch ran'"
    )
    local said = exits(2, box:sh(namespaces .. " sh -e inside.sh")).err
    has(said, "/var/tmp/benchlua is inside the working folder; /var/tmp/benchlua-0 is inside")
    has(said, "--out")
    assert.same({ "file" }, files.list(box:path "work"))
  end)

  it("brings its results from another file system", function()
    local state = exits(0, box:sh "mktemp -d -p /dev/shm").out:match "[^\n]*"
    finally(function() files.remove_tree(state) end)
    exits(0, sh([[run -r 2 'echo kept; ln -s nowhere $BENCHLUA_RUN_DIR/link']], state))
    assert.equal("kept\n", box:read("work/" .. is_delivered(2) .. "/runs/0002/stdout"))
    assert.same({}, files.list(state .. "/benchlua"))
  end)

  it("keeps the original until its copy on another file system is on the disk", function()
    local state = exits(0, box:sh "mktemp -d -p /dev/shm").out:match "[^\n]*"
    finally(function() files.remove_tree(state) end)
    box:write("failing/sync", "#!/bin/sh\nexit 1\n")
    local line = "chmod +x failing/sync; export PATH=$PWD/failing:$PATH XDG_STATE_HOME=%s; "
      .. "cd work; benchlua run -r 2 echo"
    local kept = exits(2, box:sh(line:format(state))).err:match "stay in (%S+): sync failed"
    assert.equal(2, #box:runs(assert(kept)))
    assert.same({}, files.list(box:path "work/results"))
    exits(0, sh("report results/latest", state))
    is_delivered(2)
  end)

  it("is in results/ after Ctrl-C, and out of sight again while it is resumed", function()
    local job = start(BLOCKING)
    box:await "began"
    job:signal "INT"
    local said = exits(130, job:wait()).err
    local dir = is_delivered(2)
    has(said, "benchlua resume " .. dir)
    exits(0, sh("resume " .. dir))
    assert.equal(dir, is_delivered(4))
    assert.equal((".\n./file\n"):rep(4), box:read "seen")
  end)

  for _, way in ipairs { "results/latest", "the path that it printed" } do
    it("is resumed after kill -9 by " .. way, function()
      local job = start(BLOCKING)
      box:await "began"
      job:signal "KILL"
      local printed = job:wait().err:match "the results are in ([^\n]*)"
      sandbox.wait_for("the command to be stopped", function() return not next(box:processes()) end)
      exits(0, sh("resume " .. (way == "results/latest" and way or printed)))
      is_delivered(3)
      assert.equal((".\n./file\n"):rep(4), box:read "seen")
    end)
  end

  it("is out of sight for the extra runs of explain too", function()
    exits(0, sh "run -r 1 -P v 1.0 2.0 -D 1.0 'find . >> ../seen; sleep 0.3 # {v}'")
    has(exits(0, sh "explain results/latest v=2.0").out, "Report: " .. is_delivered(2))
    assert.is_true(box:exists "work/results/latest/explain/runs.jsonl")
    sandbox.lacks(box:read "seen", "results")
  end)

  it("leaves alone the folder of one that still runs", function()
    local job = start(BLOCKING)
    box:await "began"
    exits(0, sh "run -r 1 -n another true")
    assert.equal(2, #files.list(box:path "work/results"))
    job:signal "INT"
    exits(130, job:wait())
    assert.equal(3, #files.list(box:path "work/results"))
  end)

  it("is refused before it runs if results/ cannot be made", function()
    box:write("work/results", "")
    has(exits(2, sh "run 'touch ran'").err, "cannot make results")
    assert.is_false(box:exists "work/ran")
  end)

  it("has results/latest in common with a script", function()
    box:write("work/a.lua", 'require("benchlua").experiment { command = "true", runs = 1 }')
    exits(0, sh "a.lua")
    is_delivered(1)
    exits(0, sh "a.lua --runs 2")
    assert.equal(2, #box:runs "work/results/latest")
  end)
end)
