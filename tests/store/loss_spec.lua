local folder = require "benchlua.store.folder"
local sandbox = require "tests.support.sandbox"
local exits, has = sandbox.exits, sandbox.has

local WAITS = "'touch up; until [ -e go ]; do sleep 0.02; done'"

describe("lost data", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function meanwhile(action)
    local job = box:start("exec benchlua run -r 3 --out out " .. WAITS)
    box:await "up"
    exits(0, box:sh(action))
    box:write("go", "")
    return job:wait()
  end

  for _, removal in ipairs { "rm -rf out", "mv out away", "find out -mindepth 1 -delete" } do
    it("by `" .. removal .. "` stops the experiment, which spares its successor #asan", function()
      local result = meanwhile(removal .. "; benchlua run -r 2 --out out true; cp -r out copy")
      has(exits(2, result).err, "out was removed or replaced")
      assert.equal("", box:sh("diff -r out copy").out)
    end)
  end

  for _, change in ipairs { "rm out/runs.jsonl", "echo >> out/runs.jsonl" } do
    it("by `" .. change .. "` during a run is named, and resume makes up for it", function()
      has(exits(2, meanwhile(change)).err, "runs.jsonl was removed or changed")
      exits(0, box:sh "benchlua resume out")
      assert.equal(3, box:json("out/summary.json").points[1].n)
    end)
  end

  for _, rounds in ipairs { "-r 6", "-m 6 -M 6" } do
    for _, cut in ipairs { "sed -i '4,$d'", "sed -i 5d", "rm" } do
      it(("by `%s` after %s is named, and resume makes up for it"):format(cut, rounds), function()
        exits(
          0,
          box:sh(("benchlua run %s --out out --collect none -L n 1,2 'true {n}'"):format(rounds))
        )
        exits(0, box:sh("cp -r out whole; " .. cut .. " out/runs.jsonl"))
        has(exits(0, box:sh "benchlua report out").err, "of the 12 runs that had finished")
        assert.is_nil(box:json("out/summary.json").ended)
        has(box:json("out/summary.json").answers[1].headline, "runs.jsonl lacks")
        has(box:sh("benchlua compare whole out").err, "of the 12 runs")
        has(exits(0, box:sh "benchlua resume out").err, "runs.jsonl lacks")
        local summary = box:json "out/summary.json"
        assert.same(
          { 6, 6, true },
          { summary.points[1].n, summary.points[2].n, summary.ended ~= nil }
        )
      end)
    end
  end

  local function fixture()
    exits(0, box:sh(("cp -r '%s/tests/fixtures/format-1' out"):format(sandbox.root)))
  end

  it("is named in a folder of 0.1.0 too", function()
    fixture()
    has(box:sh("sed -i '4,$d' out/runs.jsonl; benchlua report out").err, "only 3 of the 12 runs")
  end)

  for _, arguments in ipairs {
    "compare out out",
    "report out",
    "run --print-script true",
    "run --dry-run true",
    "run -r 1 true",
    "run -r 1 true --export-json /dev/full >/dev/null #",
    "run -r 1 true --export-csv -",
    "--version",
    "--help",
    "collectors",
    "cpu --count 1",
    "prints.lua",
  } do
    it("on a full device gives status 2 for " .. arguments, function()
      fixture()
      box:write("prints.lua", "print 'a'; os.exit(0)")
      has(exits(2, box:sh(("benchlua %s > /dev/full"):format(arguments))).err, "write")
    end)
  end

  it("is not what a reader causes that has left", function()
    local late = "until [ -e closed ]; do sleep 0.02; done; benchlua --version; echo $? > status"
    assert.equal("", box:sh(("{ %s; } | { exec <&-; touch closed; }"):format(late)).err)
    assert.equal("0\n", box:read "status")
  end)

  it("does not come of a report that overlaps a sweep's last write #asan", function()
    local sweep = box:start("exec benchlua run -r 3 --out out " .. WAITS)
    box:await "up"
    exits(0, box:sh "benchlua report out")
    local turn = folder.lock_summaries(box:path "out") -- as a slow report would
    local report = box:start "exec benchlua report out"
    box:write("go", "")
    box:await "out/state.json"
    assert.equal(0, box:json("out/summary.json").points[1].n)
    turn:close()
    exits(0, sweep:wait())
    exits(0, report:wait())
    assert.equal(3, box:json("out/summary.json").points[1].n)
  end)

  it("does not come of a report that overlaps the end of `explain`", function()
    exits(0, box:sh "benchlua run -r 1 --out out true && rm out/summary.json")
    local turn = folder.lock_summaries(box:path "out")
    local explain = box:start "exec benchlua explain out"
    local waits = ("ls -l /proc/%d/fd | grep -q summary.lock"):format(explain.pid)
    exits(0, box:sh(("until %s || [ -e out/summary.json ]; do sleep 0.05; done"):format(waits)))
    assert.is_false(box:exists "out/summary.json")
    turn:close()
    explain:wait()
    assert.is_true(box:exists "out/summary.json")
  end)
end)
