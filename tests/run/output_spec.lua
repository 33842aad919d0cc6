local lfs = require "lfs"
local sandbox = require "tests.support.sandbox"
local small_disk = require "tests.support.small_disk"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

local MIB = 1 << 20

describe("kept output", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function size(name) return lfs.attributes(box:path(name), "size") end

  it("has its start and its end, in whole lines, and says how much is missing #asan", function()
    local result = exits(0, box:sh "benchlua run -r 1 --out out 'seq 1500000'; seq 1500000 > all")
    local head, dropped, tail =
      box:read("out/runs/0001/stdout"):match "^(.*\n)%[benchlua left out (%d+) bytes here%]\n(.*)$"
    local all, run = box:read "all", box:runs()[1]
    assert.is_true(head == all:sub(1, #head) and "\n" .. tail == all:sub(-#tail - 1))
    assert.same({ #all, #all }, { #head + dropped + #tail, run.printed })
    assert.equal(tonumber(dropped), run.output_dropped)
    assert.near(4 * MIB - 2048, size "out/runs/0001/stdout", 2048)
    has(result.err, "only the start and the end")
  end)

  it("is whole for patterns, functions and `conclude`", function()
    exits(
      0,
      box:script [[bench.experiment { command = "seq 9000; echo rate 42; seq 9000", runs = 1,
        keep_output = "2KiB", conclude = "cp $BENCHLUA_RUN_DIR/stdout seen",
        metrics = { rate = "rate (%d+)", bytes = function(run) return #run.stdout end } }]]
    )
    local metrics = box:runs()[1].metrics
    assert.same({ 42, size "seen" }, { metrics.rate, metrics.bytes })
    has(box:read "seen", "rate 42")
    lacks(box:read "out/runs/0001/stdout", "rate 42")
  end)

  it("is capped for standard error and for hooks too", function()
    exits(
      0,
      box:script [[bench.experiment { command = "seq 9000 >&2", runs = 1, keep_output = 1024,
        setup = "seq 9000", prepare = "seq 9000", conclude = "seq 9000", cleanup = "seq 9000" }]]
    )
    local run = "runs/0001/"
    for _, name in ipairs {
      run .. "stderr",
      run .. "prepare.log",
      run .. "conclude.log",
      "setup.log",
      "cleanup.log",
    } do
      assert.matches("^1\n.*left out.*\n9000\n$", box:read("out/" .. name))
      assert.is_true(size("out/" .. name) <= 1024, name)
    end
  end)

  it("is capped for a server", function()
    exits(
      0,
      box:script [[bench.experiment { command = "true", runs = 1, keep_output = 1024,
        server = { command = "seq 9000; touch up; exec sleep 60", ready = "test -e up" } }]]
    )
    assert.matches("^1\n.*left out.*\n9000\n$", box:read "out/runs/0001/server.log")
  end)

  it("shrinks once the folder has kept 64 MiB, also after a resume", function()
    exits(0, box:sh "benchlua run -r 16 --collect none --out out 'head -c 5M /dev/zero'")
    exits(0, box:sh "benchlua resume out --runs 17")
    assert.same({ 4 * MIB, 16 << 10 }, { size "out/runs/0016/stdout", size "out/runs/0017/stdout" })
  end)

  it("is whole on request, for run_test, and where `conclude` has moved it", function()
    local command = "head -c 5M /dev/zero"
    exits(0, box:sh(("benchlua run -r 1 --keep-output all --out all '%s'"):format(command)))
    exits(
      0,
      box:sh(("benchlua run -r 1 -C 'mv $BENCHLUA_RUN_DIR/stdout moved' '%s'"):format(command))
    )
    exits(0, box:script(("bench.run_test(%q, {}, 'o', 'test')"):format(command)))
    for _, name in ipairs { "all/runs/0001/stdout", "moved", "test/o.out" } do
      assert.equal(5 * MIB, size(name))
    end
    has(exits(2, box:sh "benchlua run --keep-output lots true").err, "a size of 1 KiB or more")
  end)

  describe("on a small disk #root #asan", function()
    -- Writes 24 MiB, and after each waits until the file takes under 8 of the disk's 16 MiB.
    local LONG_RUN = [[echo first; for i in $(seq 24); do head -c 1M /dev/zero || exit 1
      while [ $(stat -L -c %b /proc/$$/fd/1) -gt 16000 ]; do sleep 0.01; done; done; echo; echo last]]

    before_each(function() box:write("long.sh", LONG_RUN) end)

    it("does not fill it in one run, or in one hook", function()
      if not small_disk.is_possible() then return pending "nothing can be mounted here" end
      local line =
        "benchlua run -r 1 -s 'sh long.sh' --keep-output 1MiB --out disk/out 'sh long.sh'"
      exits(0, small_disk.sh(box, "16m", line .. " && cp -r disk/out ."))
      for _, name in ipairs { "out/runs/0001/stdout", "out/setup.log" } do
        assert.matches(
          "^first\n\0+\n%[benchlua left out %d+ bytes here%]\n\0+\nlast\n$",
          box:read(name)
        )
      end
    end)

    it("waits on another disk than home for its metrics and `conclude`", function()
      if not small_disk.is_possible() then return pending "nothing can be mounted here" end
      local result = small_disk.sh(
        box,
        "16m",
        [[mkdir tmp; HOME=$PWD/disk XDG_STATE_HOME= TMPDIR=$PWD/tmp benchlua run -r 1 \
          --metric 'rate=rate (%d+)' -C 'wc -c < $BENCHLUA_RUN_DIR/stdout > seen' \
          'yes | head -c 10M; echo rate 42; yes | head -c 10M' && rmdir tmp]]
      )
      exits(0, result)
      assert.equal(42, box:runs("results/latest")[1].metrics.rate)
      assert.equal(20 * MIB + 8, tonumber(box:read "seen"))
      assert.equal(
        "file",
        lfs.symlinkattributes(box:path "results/latest/runs/0001/stdout", "mode")
      )
    end)

    it("gives no metric from a part, and says why", function()
      if not small_disk.is_possible() then return pending "nothing can be mounted here" end
      local line =
        "benchlua run -r 1 --metric 'n=rate (%d+)' --out disk/out 'echo rate 1; sh long.sh'"
      has(small_disk.sh(box, "16m", line .. "; cp -r disk/out .").err, "outgrew the disk")
      assert.is_nil(box:runs()[1].metrics.n)
    end)
  end)
end)
