local core = require "benchlua.core"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

local function experiment(box, fields, arguments)
  return box:script("bench.experiment { runs = 1, collectors = {}, " .. fields .. " }", arguments)
end

local function column(runs, key)
  return tables.map(runs, function(run) return run[key] or run.params[key] end)
end

describe("a run with no collectors", function()
  it("may have show_output set to false", function()
    local script =
      "bench.experiment { command = 'true', runs = 1, collectors = {}, show_output = false }"
    sandbox.exits(0, sandbox.new():script(script))
  end)
end)

describe("an experiment", function()
  local box
  before_each(function() box = sandbox.new() end)

  it("runs every point once a round, in an order that its seed fixes", function()
    local fields = "command = 'echo {a}{b}', sweep = { a = { 1, 2, 3 }, b = { 'x', 'y' } }"
    exits(0, experiment(box, fields, "--runs 3 --seed 7"))
    exits(
      0,
      box:sh "benchlua x.lua --runs 3 --seed 7 --out same && benchlua x.lua --runs 3 --seed 8 --out other"
    )
    local runs, seen = box:runs(), {}
    assert.equal(18, #runs)
    for index, run in ipairs(runs) do
      assert.same({ index, (index + 5) // 6 }, { run.run, run.round })
      assert.equal(run.params.a .. run.params.b .. "\n", box:read("out/" .. run.dir .. "/stdout"))
      seen[run.round .. run.params.a .. run.params.b] = true
    end
    assert.equal(18, #tables.keys(seen))
    assert.same(column(runs, "a"), column(box:runs "same", "a"))
    assert.are_not.same(column(runs, "a"), column(box:runs "other", "a"))
  end)

  it("leaves a whole folder with no secret in it, and returns the results", function()
    local result = exits(
      0,
      box:script [[
      local results = bench.experiment {
        name = "../demo", command = { "true", "{threads}" }, sweep = { threads = { 1, 2 } }, runs = 2,
        env = { TOKEN = os.getenv "SANDBOX" .. "-secret" },
      }
      print("points", #results.points, #results.runs, results.points[1].speedup)]]
    )
    has(result.out, "Report: out/report.html\npoints\t2\t4\t1.0\n")
    lacks(result.out .. result.err, "\27")
    local stored = box:json "out/experiment.json"
    assert.same(
      { 1, { "TOKEN" }, core.cpus() },
      { stored.format, stored.plan.env, stored.machine.cpus }
    )
    assert.same({ "x.lua", "--out", "out" }, stored.script.args)
    lacks(box:read "out/experiment.json", "-secret")
    assert.equal(box:read "x.lua", box:read "out/script.lua")
    assert.equal(2, box:json("out/summary.json").points[2].n)
    assert.is_true(box:exists "out/summary.csv" and box:exists "out/runs/0004/cpu.csv")
    local made = box:sh("cat out/summary.* out/report.html").out
    assert.equal(
      made,
      exits(0, box:sh "benchlua report out > log && cat out/summary.* out/report.html").out
    )
    exits(0, box:sh "benchlua x.lua && ls results/_._demo-20*/report.html")
  end)

  it(
    "gives each way of failing its status, goes on, and shows the end of standard error",
    function()
      local result = exits(
        1,
        experiment(
          box,
          [[
      sweep = { how = { "ok", "missing", "code", "137", "signal" } },
      env = { PATH = "/usr/bin:/bin" }, -- a folder that is closed to the user would change the error
      command = function(p) return ({
        ok = "true", missing = { "no-such-program" }, code = "echo first >&2; echo oops >&2; exit 3",
        ["137"] = "exit 137", signal = "sh -c 'kill -SEGV $$' > /dev/null",
      })[p.how] end]]
        )
      )
      local outcomes = {}
      for _, run in ipairs(box:runs()) do
        outcomes[run.params.how] = { run.status, run.exit_code }
      end
      assert.same({
        ok = { "ok", 0 },
        missing = { "not-started" },
        code = { "failed", 3 },
        ["137"] = { "failed", 137 },
        signal = { "signaled" },
      }, outcomes)
      has(result.err, "  | oops")
      has(result.err, "cannot run no-such-program: No such file")
      has(result.err, "killed by SIGSEGV")
      assert.same(
        { 1, 0, 0, 0, 0 },
        tables.map(box:json("out/summary.json").points, function(p) return p.n end)
      )
    end
  )

  it("gives a run that outlasts `timeout` its status, and goes on", function()
    exits(1, experiment(box, "command = 'sleep 600', timeout = '50ms'", "--runs 2"))
    assert.same({ "timeout", "timeout" }, column(box:runs(), "status"))
    assert.equal(0, box:json("out/summary.json").points[1].n)
  end)

  it("gives both possible causes when the search of the PATH is denied", function()
    box:write("closed/solver", "")
    local result = experiment(box, "command = { 'solver' }, env = { PATH = 'closed' }")
    has(result.err, "cannot run solver: It is not on the PATH, or permission to run it was denied")
  end)

  it("stops at the first failure when told to", function()
    exits(1, experiment(box, "command = 'false', on_failure = 'stop'", "--runs 5"))
    assert.equal(1, #box:runs())
  end)

  it("hands the workload its setting, with each value as text", function()
    local value = [[a b'c"$(x)]] .. "\255"
    box:write(value .. "/keep", "")
    box:write("in put", "fed\n")
    exits(
      0,
      experiment(
        box,
        ([[
      sweep = { v = { %q } }, env = { V = "<{v}>" }, cwd = "{v}", stdin = "in put", cpus = { %d },
      command = 'printf "%%s\\n" {v} "$V" "${PWD##*/}"; cat; nproc; touch "$BENCHLUA_RUN_DIR/own"']]):format(
          value,
          core.cpus()[1]
        )
      )
    )
    assert.equal(
      ("%s\n<%s>\n%s\nfed\n1\n"):format(value, value, value),
      box:read "out/runs/0001/stdout"
    )
    assert.is_true(box:exists "out/runs/0001/own")
  end)

  it("passes on no descriptor and no ignored or blocked signal", function()
    box:write(
      "x.lua",
      [[local held = io.open "x.lua"
      require("benchlua").experiment { runs = 1, command = { "sh", "-c", "ls /proc/$$/fd; exec grep -E 'Sig(Blk|Ign)' /proc/self/status" } }]]
    )
    exits(0, box:sh "trap '' INT QUIT HUP; benchlua x.lua --out out 9< x.lua")
    local listed, blocked, ignored =
      box:read("out/runs/0001/stdout"):match "^(.*)SigBlk:%s*(%x+)\nSigIgn:%s*(%x+)"
    assert.same(
      { "0\n1\n2\n", 0, 0 },
      { listed, tonumber(blocked, 16), tonumber(ignored, 16) & 0x7fffffff }
    )
  end)

  it("runs hooks in order, and does not record the warm-up", function()
    exits(
      0,
      experiment(
        box,
        [[
      sweep = { n = { 5 } }, warmup = 1, command = "echo run >> log", setup = "echo setup >> log",
      prepare = "echo prepare{n} >> log", cleanup = { "sh", "-c", "echo cleanup >> log" },
      conclude = function(params) os.execute("echo conclude" .. params.n .. " >> log") end]]
      )
    )
    assert.equal(
      "setup " .. ("prepare5 run conclude5 "):rep(2) .. "cleanup ",
      (box:read("log"):gsub("\n", " "))
    )
    assert.same({ 1 }, column(box:runs(), "run"))
  end)

  it("keeps what a hook starts alive until after its counterpart", function()
    local result = exits(
      0,
      experiment(
        box,
        [[
      setup = function()
        local server = bench.spawn { "sleep", 60 }
        os.execute("echo " .. server.pid .. " > server")
        server = nil
        collectgarbage()
      end,
      prepare = "if [ -e helper ]; then ! kill -0 $(cat helper) || exit 1; fi; sleep 60 & echo $! > helper",
      command = "kill -0 $(cat server helper)", conclude = "kill -0 $(cat helper)",
      cleanup = "kill -0 $(cat server)", grace = 0.05]],
        "--runs 2"
      )
    )
    lacks(result.err, "failed")
    assert.same({}, box:processes())
  end)

  it("ends at a failed setup, and still cleans up", function()
    local result = exits(
      1,
      experiment(
        box,
        "command = 'touch ran', setup = 'echo why >&2; exit 4', cleanup = 'touch cleaned'"
      )
    )
    has(result.err, "setup failed: exit status 4\nwhy")
    assert.same({ false, true }, { box:exists "ran", box:exists "cleaned" })
  end)

  it(
    "does not start a run whose prepare failed, and only warns of a failed conclude or cleanup",
    function()
      local result = exits(
        1,
        experiment(
          box,
          [[command = "touch ran", prepare = function() error "no data" end,
      conclude = "exit 5", cleanup = "exit 6"]]
        )
      )
      assert.same({ "not-started", false }, { box:runs()[1].status, box:exists "ran" })
      has(result.err, "prepare failed: x.lua:1: no data")
      has(result.err, "warning: conclude failed: exit status 5")
      has(result.err, "warning: cleanup failed: exit status 6")
    end
  )

  it("takes metrics from the output as programs print them, and invents none", function()
    local result = exits(
      0,
      experiment(
        box,
        [[
      command = [=[printf 'rate 1.2e3 ops\r\n17\r\nmean 1,5\r\n'; echo late 9 >&2]=],
      metrics = {
        rate = "rate (%S+) ops", alone = "^(%d+)$", late = "late (.-)\n",
        twice = function(run) return 2 * run.metrics.rate + #run.stderr end,
        absent = "nothing (%d+)", cut = "rate ([%d.]+)", comma = "mean (%S+)", half = "mean (%d+)",
        broken = function() error "oops" end, infinite = function() return 1 / 0 end,
      }, maximize = "rate"]]
      )
    )
    assert.same({ rate = 1200, alone = 17, late = 9, twice = 2407 }, box:runs()[1].metrics)
    for _, cause in ipairs {
      "matches nothing",
      "exponent",
      "has a comma",
      "a comma and more digits",
      "oops",
      "not finite",
    } do
      has(result.err, cause)
    end
  end)

  it("finds a metric that lies across two chunks of the output", function()
    exits(
      0,
      experiment(
        box,
        [[sweep = { pad = bench.range(65526, 65537) }, metrics = { n = "n=(%d+)" },
      command = "head -c {pad} /dev/zero; echo n=123456"]]
      )
    )
    for _, run in ipairs(box:runs()) do
      assert.equal(123456, run.metrics.n)
    end
  end)

  it("reports the workload's own peak memory, not benchlua's or an earlier run's", function()
    exits(
      0,
      box:script [[
      local heap = ("x"):rep(200 << 20)
      bench.experiment { runs = 2, collectors = {}, sweep = { size = { 1, 200 } },
        command = { "dd", "if=/dev/zero", "of=/dev/null", "count=1", "bs={size}M" } }
      return #heap]]
    )
    for _, run in ipairs(box:runs()) do
      assert.near(run.params.size << 20, run.max_rss, 30 << 20)
    end
  end)

  it("takes axis values from the command line, and runs nothing in a dry run", function()
    local result = exits(
      0,
      box:script(
        [[print(#bench.experiment {
      command = "touch ran-{threads}", sweep = { threads = { 1 } }, setup = "touch ran" }.points)]],
        "threads=3,5 load=10% --dry-run"
      )
    )
    has(result.out, "threads 5, load 10:  touch ran-5\n0\n")
    assert.same({ false, false }, { box:exists "ran", box:exists "out" })
  end)

  it("warns of an unused axis, and once of what each run does, even when quiet", function()
    local fields = "command = 'sleep 600 &', grace = 0.01, sweep = { n = { 1 } }"
    local result = exits(0, experiment(box, fields, "--runs 3 --quiet"))
    has(result.err, "the axis 'n' is used nowhere")
    assert.equal(1, select(2, result.err:gsub("left processes running", "")))
    lacks(result.err, "run 1 of")
    has(exits(0, box:sh "benchlua report out").err, "Nothing uses {n}")
  end)

  it("warns of a count that has no values, but not of other braces", function()
    local said = exits(0, box:sh "benchlua run --dry-run 'echo {threads} ${np} {other}'").err
    assert.equal(1, select(2, said:gsub("has no values", "")))
    has(said, "give -L threads 1,2,4")
  end)

  it("points from a collector's name to the user's file of that name", function()
    box:write("queue.lua", "return {}")
    has(exits(2, box:sh "benchlua run --collect queue true").err, "write queue.lua")
  end)

  it("gives each run of a very brief command its own output, and leaves no spare folder", function()
    exits(0, experiment(box, "command = { 'echo', '{n}' }, sweep = { n = { 1, 2 } }", "--runs 20"))
    for index, run in ipairs(box:runs()) do
      assert.same(
        { index, run.params.n .. "\n" },
        { run.run, box:read("out/" .. run.dir .. "/stdout") }
      )
    end
    assert.equal("40\n", box:sh("ls out/runs | wc -l").out)
  end)

  it("gives a script's second experiment a folder of its own", function()
    exits(0, box:script "for runs = 1, 2 do bench.experiment { command = 'true', runs = runs } end")
    assert.same({ 1, 2 }, { #box:runs "out", #box:runs "out-2" })
  end)

  it("works with files as people save them, in any folder and locale", function()
    local saved = function(source)
      return "\239\187\191#!/usr/bin/env benchlua\r\n" .. source:gsub("\n", "\r\n")
    end
    box:write("mes données/aide.lua", saved "return { value = 1.5 }\n")
    box:write(
      "mes données/sonde é.lua",
      saved "local aide = require 'aide'\nreturn { poll = function() return { v = aide.value } end }\n"
    )
    box:write(
      "mes données/é x.lua",
      saved [[assert(os.setlocale "de_DE.UTF-8")
require("benchlua").experiment { runs = 1, sweep = { x = { 0.5 } }, command = "echo {x}", collectors = { "sonde é.lua" } }
]]
    )
    box:write("dkjson.lua", "error 'a module from the working folder was loaded'")
    exits(0, box:sh "localedef -i de_DE -f UTF-8 ./de_DE.UTF-8")
    exits(
      0,
      box:sh [[LOCPATH=$PWD LC_ALL=de_DE.UTF-8 benchlua "mes données/é x.lua" --out "où ça"]]
    )
    assert.equal("0.5\n", box:read "où ça/runs/0001/stdout")
    assert.matches("^t,v\n%-?%d%.%d+,1%.5\n", box:read "où ça/runs/0001/sonde_é.csv")
  end)

  it("shows progress with the time left on a terminal", function()
    box:write(
      "x.lua",
      "require('benchlua').experiment { command = 'sleep 0.15', runs = 3, collectors = {} }"
    )
    local result = exits(0, box:sh "NO_COLOR=1 script -qec 'benchlua x.lua' /dev/null")
    assert.matches("\rx: run 3 of 3, %d+ s left", result.out)
    lacks(result.out, "\27")
  end)
end)
