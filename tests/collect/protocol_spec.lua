local bench = require "benchlua"
local csv_rows = require "tests.support.csv_rows"
local sandbox = require "tests.support.sandbox"
local has = sandbox.has

-- As upvalues, these keep busted's environment out of the collectors.
local io, tostring = io, tostring

-- Calls are logged to a file, and the workload ends once the log has enough lines.
local function log(self, line)
  local file <close> = io.open(self.outdir .. "/log", "a")
  file:write(line, "\n")
end

local function until_lines(count, name)
  local wait = 'cd "$BENCHLUA_RUN_DIR"; until [ "$(cat %s | wc -l)" -ge %d ]; do sleep 0.01; done'
  return wait:format(name or "log", count)
end

describe("a watched file #asan", function()
  it("is read whole at any size", function()
    local box = sandbox.new()
    for _, size in ipairs { 0, 1, 16384, 16385, 50000 } do
      local content = ("abcdefg"):rep(size):sub(1, size)
      assert.equal(content, bench.watch(box:write("file", content))())
    end
    collectgarbage()
  end)
end)

describe("a collector #asan #tsan", function()
  local box
  before_each(function() box = sandbox.new() end)

  local function run(command, collectors)
    return bench.run_test(
      command,
      collectors,
      "out",
      box:path "run",
      { timeout = sandbox.PATIENCE, grace = sandbox.PATIENCE }
    )
  end

  local function rows(name)
    local all = {}
    for row in csv_rows(box:read("run/" .. name .. ".csv")) do
      all[#all + 1] = row
    end
    return all
  end

  it(
    "is started before the workload, polled at once and at the end, and woken from any interval",
    function()
      local record = run('echo workload >> "$BENCHLUA_RUN_DIR/log"', {
        {
          setoutdir = function(self, dir) log(self, "setoutdir " .. tostring(dir == self.outdir)) end,
          getinfo = function(self) return 3600, true, log(self, "getinfo") end,
          start = function(self)
            bench.sleep(0.1)
            log(self, "start " .. #bench.pids(self.run.pid))
          end,
          poll = function(self) return { n = 1 }, log(self, "poll") end,
          stop = function(self) log(self, "stop") end,
        },
      })
      local order =
        box:read("run/log"):gsub("\n", ","):gsub("workload,poll,poll", "poll,workload,poll")
      assert.equal("setoutdir true,getinfo,start 1,poll,workload,poll,stop,", order)
      assert.equal(2, record.collectors.collector.samples)
      assert.is_true(tonumber(rows("collector")[3][1]) >= record.wall)
    end
  )

  -- The wait is short, so on a busy machine it may take several tries. Without it, all would fail.
  it("has its first poll waited for", function()
    local tries = 0
    local function poll(self)
      bench.sleep(0.02)
      return true, log(self, "poll")
    end
    sandbox.wait_for("a poll before the workload", function()
      tries = tries + 1
      local command, dir =
        { "sh", "-c", 'cat "$BENCHLUA_RUN_DIR/log"; :' }, box:path("run" .. tries)
      bench.run_test(command, { { poll = poll } }, "out", dir)
      return box:read(dir .. "/out.out") == "poll\n"
    end)
  end)

  it("with runonce false alternates start and stop, and stop gives the samples", function()
    local record = run(until_lines(5), {
      {
        name = "cycle",
        getinfo = function() return 0.01, false end,
        start = function(self) log(self, "start") end,
        poll = function(self) log(self, "poll") end,
        stop = function(self) return { n = 1 }, log(self, "stop") end,
      },
    })
    local rest, cycles = box:read("run/log"):gsub("start\nstop\n", "")
    assert.same(
      { "", cycles, 0 },
      { rest, record.collectors.cycle.samples, record.collectors.cycle.restarts }
    )
    assert.is_true(cycles >= 3)
  end)

  for name, dead in pairs {
    ["0"] = function() return 0 end,
    ["false"] = function() return false end,
    ["nil"] = function() end,
  } do
    it("that polls " .. name .. " is restarted once a tick, and not after the last poll", function()
      local record = run(until_lines(6), {
        {
          getinfo = function() return 0.02 end,
          start = function(self) log(self, "start") end,
          poll = function(self)
            log(self, "poll")
            return dead()
          end,
          stop = function(self) log(self, "stop") end,
        },
      }).collectors.collector
      assert.equal(
        "start\npoll\n" .. ("poll\nstart\n"):rep(record.restarts) .. "poll\nstop\n",
        box:read "run/log"
      )
      assert.is_true(record.restarts >= 2)
      assert.equal(name == "nil", record.notes ~= nil)
    end)
  end

  it("that is alive with no sample is left alone, and has no file", function()
    local record = run("sleep 0.05", {
      bench.collector({ name = "a", poll = function() return true end }, { interval = 0.005 }),
      bench.collector({ name = "a", poll = function() return {} end }, { interval = 0.005 }),
      setmetatable({}, { __tostring = function() return "a" end }),
    })
    for _, name in ipairs { "a", "a-2", "a-3" } do
      assert.same({ 0, 0 }, { record.collectors[name].samples, record.collectors[name].restarts })
      assert.is_false(box:exists("run/" .. name .. ".csv"))
    end
  end)

  it("loses no late key, and leaves a missing or non-finite value empty", function()
    local record = run("true", {
      {
        name = "late",
        units = { a = "ms" },
        poll = function(self)
          self.polls = (self.polls or 0) + 1
          return self.polls == 1 and { { id = "x,\ny", a = 1 }, { id = "=1", a = 0 / 0 } }
            or { z = 2.5, t = 7 }
        end,
        stop = function(self)
          self.metrics.total, self.metrics.nan, self.metrics.text = 3, 0 / 0, "x"
        end,
      },
    })
    local table_of = rows "late"
    for _, row in ipairs(table_of) do
      table.remove(row, 1)
    end
    assert.same({
      { "id", "a", "t-2", "z" },
      { "x,\ny", "1", "", "" },
      { "=1", "", "", "" },
      { "", "", "7", "2.5" },
    }, table_of)
    assert.same({ ["late.total"] = 3 }, record.metrics)
    assert.same({ late = { a = "ms" } }, box:json "run/units.json")
  end)

  it("has random numbers of any size written to 12 digits", function()
    math.randomseed(8)
    local sample =
      { { v = 0.0 }, { v = 100.0 }, { v = -0.05 }, { v = 0.99999999999999 }, { v = 0.001 } }
    for index = 6, 2000 do
      sample[index] = { v = (math.random() - 0.5) * 10 ^ math.random(-6, 14) }
    end
    run({ "true" }, { { name = "n", stop = function() return sample end } })
    local written = rows "n"
    for index, exact in ipairs { "0", "100", "-0.05", "1", "0.001" } do
      assert.equal(exact, written[index + 1][2])
    end
    for index, row in ipairs(sample) do
      assert.near(row.v, tonumber(written[index + 1][2]), math.abs(row.v) * 1e-11)
    end
  end)

  it("counts the ticks that it missed, and does not make them up", function()
    local record = run(until_lines(4), {
      {
        getinfo = function() return 0.01 end,
        poll = function(self)
          bench.sleep(0.035)
          return { n = 1 }, log(self, "poll")
        end,
      },
    }).collectors.collector
    assert.is_true(record.missed >= 3 * (record.samples - 1))
  end)

  it("shares a thread with its group, and with no other", function()
    local function member(name)
      return {
        name = name,
        poll = function() return { thread = bench.read("/proc/thread-self/stat"):match "%d+" } end,
      }
    end
    run("true", { bench.group { member "a", member "b" }, member "c" })
    assert.equal(rows("a")[2][2], rows("b")[2][2])
    assert.are_not.equal(rows("a")[2][2], rows("c")[2][2])
  end)

  it(
    "starts each run as a fresh copy, with the script's globals and that run's parameters",
    function()
      sandbox.exits(
        0,
        box:script [[
      unrelated = io.tmpfile()
      STEP = 10
      function step() return STEP end
      local count = 0
      bench.experiment { command = "true {n}", sweep = { n = { 1, 2 } }, runs = 2, collectors = { {
        start = function() count = count + step() end,
        stop = function(self) self.metrics = { sum = count + self.run.params.n } end,
      } } }]]
      )
      assert.equal(4, #box:runs())
      for _, each in ipairs(box:runs()) do
        assert.equal(10 + each.params.n, each.metrics["collector.sum"])
      end
    end
  )

  describe("made by statcmd", function()
    it("has its arguments filled in, and gets SIGINT at the end", function()
      local program = box:write(
        "a tool",
        '#!/bin/sh\ntrap "echo average; exit" INT\necho $1 $2\nwhile :; do sleep 0.01; done\n'
      )
      box:sh "chmod +x 'a tool'"
      local record = run(
        "echo $PPID; " .. until_lines(1, "a_tool.out"),
        { bench.statcmd(program, { "{pid}", "{other}" }) }
      )
      assert.equal(
        box:read("run/out.out"):gsub("\n", " {other}\naverage\n"),
        box:read "run/a_tool.out"
      )
      assert.equal(0, record.collectors.a_tool.restarts)
    end)

    it("is ready before the workload starts", function()
      local slow = "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done; echo attached; sleep 600"
      local tool = bench.statcmd("sh", { "-c", slow })
      bench.run_test(
        { "cat", box:path "run/sh.out" },
        { tool },
        "out",
        box:path "run",
        { grace = 60 }
      )
      assert.equal("attached\n", box:read "run/out.out")
    end)

    it("is not waited for beyond grace, and then says so", function()
      local tool = bench.statcmd("sh", { "-c", "while :; do :; done" })
      local record = bench.run_test("true", { tool }, "out", box:path "run", { grace = 0.1 })
      has(record.collectors.sh.notes[1], "still busy")
    end)

    it("with runonce false appends one output after another", function()
      run(until_lines(3, "echo.out"), { bench.statcmd("echo", { "tick" }, 0.02, false) })
      has(box:read "run/echo.out", "tick\ntick\ntick\n")
    end)
  end)
end)
