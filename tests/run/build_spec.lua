local builds = require "benchlua.run.builds"
local files = require "benchlua.base.files"
local sandbox = require "tests.support.sandbox"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

-- A compiler whose program differs each time, and works only where it was made.
local COMPILER = [[
echo "$1" >> built
test "$1" != bad || { echo "app.c:3: error: no $1"; seq 9; exit 1; }
echo "$1" > "$2/data"
test ! -e hold || { rm hold; touch held; sleep 999; }
printf '#!/bin/sh\ncat "%s/data" # %s\n' "$2" $$ > "$2/app"; chmod +x "$2/app"
]]

describe("`build`", function()
  local box
  before_each(function()
    box = sandbox.new()
    box:write("cc", COMPILER)
    box:write("app.c", "old")
  end)

  local RUN = "benchlua run --collect none --build 'sh cc {opt} {build} app.c' '{build}/app' "

  local function built() return select(2, box:read("built"):gsub("\n", "")) end

  it("runs once for each value of its axes, in a folder of any name", function()
    local out = "it's my résultat"
    local result =
      exits(0, box:sh(RUN .. ('-w 1 -r 2 -L opt "a b,c" -L load 0 --out "%s"'):format(out)))
    assert.equal(2, built())
    for _, run in ipairs(box:runs(out)) do
      assert.equal(run.params.opt .. "\n", box:read(("%s/%s/stdout"):format(out, run.dir)))
    end
    lacks(result.err, "has changed")
    local winner = box:json(out .. "/summary.json").choice[1]
    local pasted = box:sh(("rm -r it*; %s\n%s"):format(winner.build_command, winner.command))
    assert.equal(winner.params.opt .. "\n", exits(0, pasted).out)
  end)

  it("rules out the points of a failed one, with the compiler's message", function()
    local result = exits(1, box:sh(RUN .. "-w 1 -r 3 -L opt bad,good -L n 1,2 --out out"))
    has(result.out, "A failed build rules out opt bad: exit status 1: app.c:3: error: no bad.")
    assert.equal(2, built())
    lacks(result.out, "warm-up")
    assert.equal(2 + 6, #box:runs())
    assert.equal("good", box:json("out/summary.json").choice[1].params.opt)
  end)

  for _, signal in ipairs { "INT", "KILL" } do
    it("ends with benchlua at SIG" .. signal .. ", and is then not taken for whole", function()
      box:write("hold", "")
      local job = box:start("exec " .. RUN .. "-r 1 -L opt a --out out")
      box:await "held"
      job:signal(signal)
      job:wait()
      sandbox.wait_for("the build to end", function() return not next(box:processes()) end)
      exits(0, box:sh "benchlua resume out")
      assert.equal(2, built())
    end)
  end

  it("is reused by `resume`, and made again if it was moved or deleted", function()
    exits(0, box:sh(RUN .. "-r 1 -L opt a --out out"))
    for index, line in ipairs {
      "benchlua resume out --runs 2",
      "mv out moved; benchlua resume moved --runs 3",
      "rm moved/builds/*/app; benchlua resume moved --runs 4",
      "rm -r moved/builds; benchlua resume moved --runs 5",
    } do
      lacks(exits(0, box:sh(line)).err, "has changed")
      assert.equal(index, built())
    end
  end)

  it("refuses to mix in a build of an edited source", function()
    exits(0, box:sh(RUN .. "-r 1 -L opt a --out out"))
    exits(0, box:sh "echo new > app.c; benchlua resume out --runs 2")
    has(exits(2, box:sh "benchlua resume out opt=b").err, "app.c has changed")
    exits(0, box:sh "benchlua resume out --allow-rebuilt")
  end)

  it("starts a server again for each of its builds", function()
    exits(
      0,
      box:script [[bench.experiment {
      sweep = { opt = { "a", "b" } }, runs = 1, warmup = 1, collectors = {},
      build = "sh cc {opt} {build}", command = "cat up", check = "grep {opt}",
      server = { ready = "test -e up", grace = 600, command =
        "trap 'rm up; exit' INT; {build}/app > new; mv new up; while :; do sleep 0.05; done" },
    }]]
    )
    has(box:runs()[1].server.command, "{build}/app")
  end)

  it("counts against a budget that the user gave", function()
    local line = "benchlua run -M 1 --budget 9m --collect none --build 'sleep 0.1' --out firm true"
    exits(0, box:sh(line))
    assert.is_true(box:runs("firm")[1].set_up >= 0.1)
    assert.is_true(box:runs("firm")[1].elapsed >= box:runs("firm")[1].set_up)
  end)

  it("is dropped by a tuning once newer ones fill the room", function()
    for number = 1, 15 do
      box:write(("builds/%x/app"):format(number), "")
      box:write(("builds/%x.json"):format(number), ('{"bytes": %d}'):format(80 << 20))
    end
    builds.prune { ledger = { root = box.dir } }
    assert.equal(2 * 15, #files.list(box:path "builds"))
    builds.prune { ledger = { root = box.dir }, tune = {} }
    assert.equal(2 * 12, #files.list(box:path "builds"))
  end)

  for flags, cause in pairs {
    ["--build 'make O={opt}' ./app"] = "needs a folder of its own",
    ["--build 'make O={opt} B={build}' ./app"] = "nothing runs what it makes",
    ["--build make -L build 1,2 ./app"] = "an axis has that name too",
    ["--build make --setup 'ls {build}' ./app"] = "{build} has no value there",
  } do
    it(
      "refuses " .. flags,
      function() has(exits(2, box:sh("benchlua run -L opt a,b " .. flags)).err, cause) end
    )
  end
end)
