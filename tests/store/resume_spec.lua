local core = require "benchlua.core"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local exits, has = sandbox.exits, sandbox.has

-- Interrupts benchlua in the run that `stop_at` names, if that file exists.
local SCRIPT = [[
local function prepare()
  count = (count or 0) + 1
  if count == tonumber(bench.read "stop_at" or "") then
    os.remove "stop_at"
    os.execute "kill -TERM $PPID"
    bench.sleep(60)
  end
end
local function experiment(axis)
  return bench.experiment {
    sweep = { threads = axis }, runs = 3, seed = 5, collectors = {}, prepare = prepare,
    command = { "true" }, minimize = "cost",
    metrics = { cost = function(run) return 1 / run.params.threads + run.params.threads / 100 end },
  }
end
]]

local function measured(box, dir)
  return tables.map(
    box:runs(dir),
    function(run)
      return run.status ~= "interrupted" and run.round .. ":" .. run.params.threads or nil
    end
  )
end

describe("resume", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function interrupted(calls, at, arguments)
    box:write("stop_at", tostring(at or 4))
    exits(143, box:script(SCRIPT .. (calls or "experiment { 1, 2, 4 }"), arguments))
  end

  for name, axis in pairs { sweep = "{ 1, 2, 4 }", search = "bench.search(1, 32)" } do
    it("finishes a " .. name .. " in the order that it would have had", function()
      interrupted("experiment(" .. axis .. ")", name == "search" and 22 or 5)
      exits(0, box:sh 'benchlua x.lua --out whole && cd / && benchlua resume "$SANDBOX/out"')
      assert.same(measured(box, "whole"), measured(box))
      assert.same(box:json "whole/state.json", box:json "out/state.json")
    end)
  end

  it("keeps the overrides of the first start, and works on a moved folder", function()
    interrupted(nil, 2, "threads=7,9 --runs 2")
    exits(0, box:sh "mv out 'moved é' && benchlua resume 'moved é'")
    local runs = measured(box, "moved é")
    table.sort(runs)
    assert.same({ "1:7", "1:9", "2:7", "2:9" }, runs)
    assert.is_false(box:exists "out")
  end)

  it("gives a complete experiment its stored results, and goes on with the next", function()
    interrupted(
      "local best = experiment({ 1, 8 }).scaling[1].best; experiment { best }; experiment { 3 }",
      8
    )
    local first = box:read "out/runs.jsonl"
    exits(0, box:sh "benchlua resume out-2 && benchlua resume out")
    assert.equal(first, box:read "out/runs.jsonl")
    assert.same({ "1:8", "2:8", "3:8" }, measured(box, "out-2"))
    assert.equal(3, #measured(box, "out-3"))
  end)

  it("drops a torn last line with a note, and does that run again #asan", function()
    interrupted()
    box:write(
      "out/runs.jsonl",
      box:read("out/runs.jsonl"):match "^[^\n]*\n[^\n]*\n" .. '{"run":3,"rou'
    )
    has(exits(0, box:sh "benchlua report out").err, "cut short")
    has(exits(0, box:sh "benchlua resume out").err, "cut short")
    assert.equal(9, #measured(box))
  end)

  it("does not take runs whose lines end in CR for one torn line", function()
    interrupted()
    local saved = box:read("out/runs.jsonl"):gsub("\n", "\r")
    box:write("out/runs.jsonl", saved)
    has(exits(2, box:sh "benchlua resume out").err, "line 1 is damaged")
    assert.equal(saved, box:read "out/runs.jsonl")
  end)

  it("names damage elsewhere by its line, and overwrites nothing", function()
    interrupted()
    local whole = box:read "out/runs.jsonl"
    for _, line in ipairs {
      "{oops",
      "[]",
      '{"run":9,"round":1,"params":{},"status":"ok","wall":"1"}',
      whole:match "[^\n]*",
    } do
      box:write("out/runs.jsonl", (whole:gsub("\n", "\n" .. line:gsub("%%", "%%%%") .. "\n", 1)))
      local before = box:sh("cat out/*.json* out/report.html").out
      has(exits(2, box:sh "benchlua resume out").err, "runs.jsonl: line 2 is damaged")
      has(exits(2, box:sh "benchlua report out").err, "runs.jsonl: line 2 is damaged")
      assert.equal(before, box:sh("cat out/*.json* out/report.html").out)
    end
  end)

  it("reads files that passed through a Windows editor", function()
    interrupted()
    for _, name in ipairs { "x.lua", "out/runs.jsonl", "out/experiment.json", "out/state.json" } do
      box:write(
        name,
        "\239\187\191"
          .. box
            :read(name)
            :gsub("\n", "\r\n")
            :gsub(name == "out/runs.jsonl" and "\r\n$" or "^$", "")
      )
    end
    exits(0, box:sh "benchlua resume out")
    assert.equal(9, #measured(box))
  end)

  it("refuses a changed script or plan, and warns of a changed machine", function()
    interrupted "experiment { 1, 2, tonumber(os.getenv 'THIRD') or 4 }"
    local source = box:read "x.lua"
    box:write("x.lua", source .. "os.execute 'touch ran'")
    has(exits(2, box:sh "benchlua resume out").err, "x.lua has changed")
    assert.is_false(box:exists "ran")
    box:write("x.lua", source)
    has(exits(2, box:sh "THIRD=5 benchlua resume out").err, "other `axes`")
    box:write("out/experiment.json", (box:read("out/experiment.json"):gsub('"kernel":"', "%0old-")))
    has(exits(0, box:sh "benchlua resume out").err, "the machine has changed")
  end)

  it("is kept out of a folder in use #asan", function()
    local job = box:start_script "bench.experiment { command = 'touch up; sleep 600' }"
    box:await "up"
    has(exits(2, box:sh "benchlua resume out").err, "in use by another benchlua")
    job:signal "INT"
    exits(130, job:wait())
  end)

  it("refuses a newer format, and a folder that holds no results", function()
    interrupted()
    box:write(
      "out/experiment.json",
      (box:read("out/experiment.json"):gsub('"format":1', '"format":2'))
    )
    for _, command in ipairs { "resume out", "report out", "compare out out" } do
      has(exits(2, box:sh("benchlua " .. command)).err, "has format 2")
    end
    has(exits(2, box:sh "benchlua resume .").err, "not a results folder")
  end)

  it("goes on after runs.jsonl could not grow", function()
    box:write(
      "x.lua",
      "require('benchlua').experiment { command = { 'true', '{threads}' }, sweep = { threads = { 1 } }, runs = 40, collectors = {} }"
    )
    local result = exits(2, box:sh "ulimit -f 8; benchlua x.lua --out out")
    has(result.err, "runs.jsonl: File too large")
    has(result.err, "benchlua resume out")
    assert.equal("\n", box:read("out/runs.jsonl"):sub(-1))
    exits(0, box:sh "benchlua resume out")
    assert.equal(40, #measured(box))
  end)

  local can_mount = core.uid == 0 and os.execute "unshare --mount true 2>/dev/null"
  for fault, case in pairs {
    full = { "cat /dev/zero > disk/filler", "rm disk/filler", "No space left" },
    ["read-only"] = {
      "mount --bind -o ro disk/out/runs disk/out/runs",
      "umount disk/out/runs",
      "Read-only",
    },
  } do
    local spec = can_mount and it or pending
    spec("goes on after the disk was " .. fault .. ", and blames no run #root", function()
      box:write(
        "x.lua",
        ([[require("benchlua").experiment { runs = 5, sweep = { threads = { 1 } }, command = "echo {threads}",
        conclude = "echo >> count; [ $(wc -l < count) != 2 ] || %s" }]]):format(case[1])
      )
      box:write(
        "steps.sh",
        ([[mkdir disk; mount -t tmpfs -o size=4m none disk
        benchlua x.lua --out disk/out 2> first; echo $? >> first; %s
        benchlua resume disk/out && cp -r disk/out out]]):format(case[2])
      )
      exits(0, box:sh "unshare --mount sh steps.sh")
      has(box:read "first", case[3])
      assert.matches("\n2\n$", box:read "first")
      assert.same({ "1:1", "2:1", "3:1", "4:1", "5:1" }, measured(box))
    end)
  end
end)
