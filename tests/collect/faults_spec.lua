local sandbox = require "tests.support.sandbox"
local exits, has = sandbox.exits, sandbox.has

-- ThreadSanitizer holds a signal back until the thread next calls the C library.
local SPIN = os.getenv "TSAN_OPTIONS" and "while true do bench.now() end" or "while true do end"

describe("a hard collector #slow #asan #tsan", function()
  local box
  before_each(function() box = sandbox.new() end)

  -- Two runs beside a healthy collector. They keep their timing, and the user hears of it once.
  local function survive(collector, said, command)
    -- On a busy machine a healthy collector may exceed a short grace, so only a hang gets one.
    local hangs = not said or said:find "^stuck" or said:find "interrupted"
    collector = collector:gsub("while true do end", SPIN)
    local result = exits(
      0,
      box:script(
        ([[
      local healthy = { name = "healthy", poll = function() return { n = 1 } end }
      bench.experiment { command = %q, runs = 2, grace = %s, collectors = { %s, healthy } }]]):format(
          command or "sleep 0.1",
          hangs and 0.5 or sandbox.PATIENCE,
          collector
        )
      )
    )
    local runs = box:runs()
    assert.equal(2, #runs)
    for _, run in ipairs(runs) do
      assert.is_true(run.status == "ok" and run.wall >= 0.1 and run.collectors.healthy.samples >= 2)
      assert.same({}, run.metrics)
    end
    if said then
      assert.equal(1, select(2, result.err:gsub(said:gsub("%p", "%%%0"), "")), result.err)
    end
    assert.same({}, box:processes())
    return runs[1].collectors, runs[2].collectors
  end

  for _, method in ipairs { "setoutdir", "getinfo", "start", "poll", "stop" } do
    it("raises in " .. method, function()
      local first = survive(
        ("{ name = 'bad', metrics = { zero = 0 }, %s = function() error 'oops' end }"):format(
          method
        ),
        "x.lua:2: oops"
      )
      has(first.bad.error, method .. "() raised")
    end)
  end

  for _, method in ipairs { "start", "poll", "stop" } do
    it("loops for ever in " .. method .. ", and is left out of later runs", function()
      local loop = "function() while true do pcall(function() while true do end end) end end"
      local _, second =
        survive(("{ name = 'bad', %s = %s }"):format(method, loop), "stuck in " .. method)
      assert.is_nil(second.bad)
    end)
  end

  it("spins during a long run, and is broken off before its end", function()
    local spinner = [[{ poll = function()
      local file <close> = io.open("freed", "w")
      file:write "flushed when the loop is broken off"
      while true do end
    end }]]
    survive(spinner, "stuck in poll", "until [ -s freed ]; do sleep 0.05; done; sleep 0.1")
  end)

  it("blocks in a read, and holds up no other's io.popen", function()
    box:sh "mkfifo pipe"
    local first = survive(
      [[{ name = "bad", poll = function() return io.open("pipe", "r+"):read() end },
      { name = "other", stop = function() return { n = io.popen("echo 1"):read "n" } end }]],
      "stuck in poll"
    )
    assert.equal(1, first.other.samples)
  end)

  it("is stuck inside C, where no interrupt reaches", function()
    local _, second = survive(
      [[{ name = "bad", poll = function() return ("a"):rep(99):find(("a*"):rep(20) .. "b") end }]],
      "cannot be interrupted"
    )
    assert.is_nil(second.bad)
  end)

  it("loops in a group, whose other members go on", function()
    local first, second = survive(
      [[bench.group { { name = "bad", start = function() while true do end end },
      { name = "mate", stop = function() return { n = 1 } end } }]],
      "stuck in start"
    )
    assert.same({ 1, 1 }, { first.mate.samples, second.mate.samples })
  end)

  for source, said in pairs {
    ["os.exit(0)"] = "cannot call os.exit",
    ["'text'"] = "poll() returned 'text'",
    ["42"] = "a bare number",
    ["{ a = {} }"] = "the sample's 'a' is a table",
    ["{ 1, 2 }"] = "a row must be a table",
    ["error { }"] = "poll() raised",
  } do
    it(
      "polls " .. source,
      function() survive(("{ poll = function() return %s end }"):format(source), said) end
    )
  end

  it("returns NaN", function()
    survive "{ poll = function() return { a = 0 / 0, b = 1 / 0 } end }"
    assert.matches("^t,a,b\n[%d.-]+,,\n", box:read "out/runs/0001/collector.csv")
  end)

  it(
    "returns ever-new keys",
    function()
      survive(
        [[{ poll = function()
      local row = {}
      for _ = 1, 600 do n = (n or 0) + 1; row["k" .. n] = 1 end
      return row
    end }]],
        "more than 1000 columns"
      )
    end
  )

  it(
    "gives a bad interval",
    function() survive("{ getinfo = function() return 0 end }", "at least 1 ms") end
  )

  it(
    "wraps a program that is missing",
    function() survive("bench.statcmd 'no-such-program'", "cannot run no-such-program") end
  )

  it("wraps a program that dies at once, with no storm of restarts", function()
    local dying = "bench.statcmd('sh', { '-c', 'echo; exit 1' }, 0.1)"
    local thrice =
      "until [ $(wc -l < $BENCHLUA_RUN_DIR/sh.out) -ge 3 ]; do sleep 0.1; done; sleep 0.1"
    local began = require("benchlua").now()
    local first, second = survive(dying, "it ended by itself (exit status 1)", thrice)
    local ticks = (require("benchlua").now() - began) / 0.1
    assert.is_true(first.sh.restarts >= 2 and first.sh.restarts + second.sh.restarts <= ticks)
  end)

  it("wraps a program that ignores SIGINT and SIGTERM, and is not thought stuck", function()
    local _, second = survive([[bench.statcmd("sh", { "-c", "trap '' INT TERM; sleep 600" })]])
    assert.is_nil(second.sh.error)
  end)

  it(
    "leaves a process and a burner running",
    function()
      survive "{ start = function() bench.spawn { 'sleep', 600 }; bench.burn { percent = 1 } end }"
    end
  )
end)
