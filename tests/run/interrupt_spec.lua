local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local exits, has = sandbox.exits, sandbox.has

-- The third run hangs, once.
local SWEEP = [[bench.experiment {
  runs = 3, sweep = { n = { 1, 2 }, load = { 5 } }, seed = 3, grace = 0.2,
  command = ': {n}; echo >> count; [ $(wc -l < count) != 3 ] || { touch up; sleep 600; }',
  collectors = { "cpu", bench.statcmd("sleep", { 600 }) },
  setup = "sleep 600 &", conclude = "echo conclude >> log", cleanup = "echo cleanup >> log",
}
os.execute "touch after"]]

local function statuses(box)
  return table.concat(tables.map(box:runs(), function(run) return run.status end), " ")
end

describe("an interrupt #asan", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function interrupt(job, signal, status)
    box:await "up"
    job:signal(signal)
    local result = exits(status, job:wait())
    assert.same({}, box:processes())
    return result
  end

  for signal, status in pairs { INT = 130, TERM = 143, HUP = 129 } do
    it("by SIG" .. signal .. " stops all, cleans up, and reports what finished", function()
      local result = interrupt(box:start_script(SWEEP), signal, status)
      assert.equal("ok ok interrupted", statuses(box))
      assert.equal(("conclude\n"):rep(3) .. "cleanup\n", box:read "log")
      assert.equal(1, box:json("out/summary.json").points[1].n)
      assert.same({ true, false }, { box:exists "out/report.html", box:exists "after" })
      has(result.err, "benchlua resume out")
    end)
  end

  for name, hook in pairs {
    ["a command in setup"] = "setup = 'touch up; sleep 600'",
    ["a loop in prepare"] = "prepare = function() io.open('up', 'w'):close(); while true do end end",
    ["the function that gives the command"] = "command = function() io.open('up', 'w'):close(); bench.sleep(600) end",
    ["a metric's function"] = "metrics = { m = function() io.open('up', 'w'):close(); bench.sleep(600) end }",
  } do
    it("breaks off " .. name .. ", and cleanup still runs", function()
      interrupt(
        box:start_script(
          ("bench.experiment { command = 'true', %s, cleanup = function() os.execute 'touch cleaned' end }"):format(
            hook
          )
        ),
        "INT",
        130
      )
      assert.is_true(box:exists "cleaned")
    end)
  end

  it("lets a conclude that is under way finish", function()
    local job =
      box:start_script "bench.experiment { command = 'true', conclude = 'touch up; until [ -e go ]; do sleep 0.02; done; touch whole' }"
    box:await "up"
    job:signal "INT"
    sandbox.wait_for(
      "the signal to be taken",
      function() return box:read(("/proc/%d/status"):format(job.pid)):find "ShdPnd:%s*0+\n" end
    )
    box:write("go", "")
    exits(130, job:wait())
    assert.is_true(box:exists "whole")
  end)

  for name, body in pairs {
    ["a loop"] = "while true do end",
    ["a sleep"] = "bench.sleep(600)",
    ["a wait"] = "bench.spawn({ 'sleep', 600 }):wait()",
    ["a loop in a coroutine"] = "coroutine.wrap(function() io.open('up', 'w'):close() while true do end end)()",
    ["a run"] = "bench.run_test 'touch up; sleep 600'",
  } do
    it("cannot be swallowed by a pcall around " .. name, function()
      local first = body:find "up" and "" or "io.open('up', 'w'):close()"
      local source =
        "bench.burn { percent = 5 } while true do pcall(function() %s %s end) os.execute 'touch swallowed' end"
      interrupt(box:start_script(source:format(first, body)), "INT", 130)
      assert.is_false(box:exists "swallowed")
    end)
  end

  it("is heard while a collector waits in os.execute", function()
    local job = box:start_script [[bench.experiment { command = "sleep 600", grace = 30,
      collectors = { { poll = function() os.execute "[ -e up ] || { touch up; sleep 1; }" return true end } } }]]
    interrupt(job, "INT", 130)
  end)

  it("a second time skips the grace time", function()
    local job =
      box:start_script [[bench.experiment { grace = 600, cleanup = "kill -0 $(cat server) && touch cleaned",
      setup = "sleep 600 & echo $! > server", collectors = { bench.statcmd("sh", { "-c", "trap '' INT; sleep 600" }) },
      command = "trap 'sleep 0.1; touch up' INT; touch began; while :; do :; done" }]]
    box:await "began"
    job:signal "INT"
    interrupt(job, "INT", 130)
    assert.is_true(box:exists "cleaned")
  end)

  it("a second time leaves the run interrupted, though the command has exited with 0", function()
    local job = box:start_script [[bench.experiment { runs = 1, grace = 600, collectors = {},
      command = "trap 'exit 0' INT; sleep 600 & echo $$ > new; mv new pid; wait" }]]
    box:await "pid"
    job:signal "INT"
    local main = "/proc/" .. tonumber(box:read "pid")
    sandbox.wait_for("the shell to exit", function() return not box:exists(main) end)
    box:sh "sleep 0.05" -- or it would be taken for an echo of the first
    job:signal "INT"
    exits(130, job:wait())
    assert.equal("interrupted", statuses(box))
  end)

  it("that reaches the command too leaves the run interrupted", function()
    local job = box:start_script [[bench.experiment { runs = 1, collectors = {},
      command = "trap 'exit 0' TERM; echo $$ > new; mv new pid; while :; do :; done" }]]
    box:await "pid"
    exits(0, box:sh(("kill -TERM %d $(cat pid)"):format(job.pid)))
    exits(143, job:wait())
    assert.equal("interrupted", statuses(box))
  end)

  it("by a hang-up is ignored under nohup", function()
    box:write(
      "x.lua",
      "require('benchlua').experiment { runs = 1, command = 'touch up; until [ -e go ]; do sleep 0.02; done' }"
    )
    local job = box:start "exec nohup benchlua x.lua --out out"
    box:await "up"
    job:signal "HUP"
    box:write("go", "")
    exits(0, job:wait())
    assert.equal("ok", statuses(box))
  end)

  it("by a closed output pipe loses no results", function()
    box:write(
      "x.lua",
      "require('benchlua').experiment { runs = 3, command = 'until [ -e closed ]; do sleep 0.02; done' }"
    )
    box:sh "benchlua x.lua --out out 2>&1 | { exec <&-; touch closed; }"
    assert.same({ "ok ok ok", true }, { statuses(box), box:exists "out/report.html" })
  end)

  it("by kill -9 leaves nothing alive, and every finished run stored", function()
    local job = box:start_script(SWEEP)
    box:await "up"
    job:signal "KILL"
    exits(137, job:wait())
    sandbox.wait_for("all to end", function() return next(box:processes()) == nil end)
    assert.equal("ok ok", statuses(box))
    exits(0, box:sh "benchlua resume out")
    assert.same({ 1, 2, 4, 5, 6, 7 }, tables.map(box:runs(), function(run) return run.run end))
  end)

  it("by os.exit or an error still stops what the script started", function()
    local spawn =
      "bench.spawn { command = 'trap \"\" INT TERM; touch up; sleep 600', grace = 0.1 } repeat until io.open 'up' "
    exits(3, box:script(spawn .. "os.exit(3)"))
    assert.same({}, box:processes())
    exits(2, box:script(spawn .. "error 'oops'"))
    assert.same({}, box:processes())
  end)
end)
