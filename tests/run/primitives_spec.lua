local bench = require "benchlua"
local sandbox = require "tests.support.sandbox"
local exits, has = sandbox.exits, sandbox.has

describe("bench.spawn #asan", function()
  it("waits, tells whether it is alive, and stops by SIGINT", function()
    local child = bench.spawn { "sleep", 600 }
    assert.is_true(child:alive())
    assert.is_nil(child:wait(0.01))
    assert.same({ child.pid }, bench.pids(child.pid))
    assert.same({ "signaled", 2 }, { child:stop().status, child:stop().signal })
    assert.is_false(child:alive())
    assert.same({}, bench.pids(child.pid))
  end)

  it("takes a shell command with its setting", function()
    local box = sandbox.new()
    local outcome = bench
      .spawn({ command = "echo $A; pwd; exit 3", env = { A = 1 }, cwd = box.dir, stdout = box:path "log" })
      :wait()
    assert.same(
      { "failed", 3, "1\n" .. box.dir .. "\n" },
      { outcome.status, outcome.exit_code, box:read "log" }
    )
  end)

  it("is stopped when its variable closes", function()
    local pid
    do
      local child <close> = bench.spawn "sleep 600"
      pid = child.pid
    end
    assert.is_nil(bench.read("/proc/" .. pid .. "/stat"))
  end)

  it("raises for a missing program or a wrong field", function()
    assert.error_matches(
      function() bench.spawn { "no-such-program" } end,
      "cannot run no%-such%-program"
    )
    assert.error_matches(function() bench.spawn { "true", cdw = "." } end, "did you mean 'cwd'")
  end)

  it("leaves io.popen its children", function()
    local pipe = io.popen "exit 4"
    bench.spawn({ "true" }):wait()
    assert.same({ nil, "exit", 4 }, { pipe:close() })
  end)
end)

describe("bench.sleep", function()
  it("sleeps at least as long as asked", function()
    local began = bench.now()
    bench.sleep "30ms"
    assert.is_true(bench.now() - began >= 0.03)
  end)
end)

describe("bench.run_test #asan", function()
  local box
  before_each(function() box = sandbox.new() end)

  it("makes its folder with the parents, and returns the record", function()
    local run = bench.run_test(
      "echo out; echo err >&2",
      { "memory" },
      "name",
      box:path "a/b",
      { dir_mode = "0750" }
    )
    assert.same(
      { "ok", "out\n", "err\n" },
      { run.status, box:read "a/b/name.out", box:read "a/b/name.err" }
    )
    assert.is_true(run.wall > 0 and box:exists "a/b/memory.csv")
    assert.equal("750\n", box:sh("stat -c %a a/b").out)
  end)

  it("warns that a shell's start-up counts, if a command in one takes under 10 ms", function()
    local process, screen = require "benchlua.host.command.process", require "benchlua.base.screen"
    local start, warn, wall = process.start, screen.warn, nil
    finally(function()
      process.start, screen.warn = start, warn
    end)
    screen.warn = function() end
    process.start = function(...)
      local child = start(...)
      function child.outcome() return { status = "ok", wall = wall, user = 0, sys = 0 } end
      return child
    end
    for index, case in ipairs { { "true", 0.009, 1 }, { "true", 0.011, 0 }, { { "true" }, 0.009, 0 } } do
      wall = case[2]
      local said =
        table.concat(bench.run_test(case[1], {}, "o", box:path(tostring(index))).warnings)
      assert.equal(case[3], select(2, said:gsub("under 10 ms", "")))
    end
  end)

  it("refuses a folder that exists", function()
    assert.error_matches(
      function() bench.run_test("true", {}, "name", box.dir) end,
      "exists already"
    )
  end)

  it("raises a test_failure, and away from a terminal keeps the folder unasked", function()
    local result = exits(
      1,
      box:script [[
      local _, failure = pcall(bench.run_test, "exit 3", {}, "name", "first")
      print(failure.kind, failure.command, failure.status, failure.exit_code)
      bench.run_test({ "sleep", 60 }, {}, "name", "second", { timeout = 0.05 })]]
    )
    assert.equal("test_failure\texit 3\tfailed\t3\n", result.out)
    has(result.err, "test_failure: sleep 60: timed out")
    sandbox.lacks(result.err, "Clean")
    assert.is_true(box:exists "first" and box:exists "second")
  end)

  for answer, kept in pairs { y = false, n = true } do
    it("asks at a terminal whether to clean up, and heeds " .. answer, function()
      box:write("x.lua", "require('benchlua').run_test('false', {}, 'name', 'dir')")
      local result = exits(
        1,
        box:sh(("printf 'what\\n%s\\n' | script -qec 'benchlua x.lua' /dev/null"):format(answer))
      )
      has(result.out, "Clean output directory? [y/n]")
      assert.equal(kept, box:exists "dir")
    end)
  end
end)
