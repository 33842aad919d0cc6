local sandbox = require "tests.support.sandbox"
local exits, has = sandbox.exits, sandbox.has

local function refused(box, result, cause)
  has(exits(2, result).err, cause)
  sandbox.lacks(result.err, "benchlua/")
  assert.is_false(box:exists "ran")
  assert.is_false(box:exists "out")
end

describe("bad input is refused before anything runs:", function()
  for _, case in ipairs {
    { "colectors = {}", "x.lua:3: unknown field 'colectors' (did you mean 'collectors'?)" },
    { "runs = 0", "x.lua:3: runs: expected a whole number from 1" },
    { "runs = = 1", "x.lua:3: unexpected symbol" },
    { "sweep = { threads = {} }", "threads: the axis is empty" },
    { "sweep = { threads = { 1, 1.0 } }", "listed twice" },
    { "sweep = { threads = { 0 / 0 } }", "expected a number" },
    { "sweep = { load = { 120 } }", "expected a percent from 0 to 100, got 120" },
    {
      "sweep = { n = bench.range(1, 1e12) }",
      "x.lua:3: 1000000000000 values are more than the limit",
    },
    { "sweep = { a = bench.range(1, 1000), b = bench.range(1, 1000) }", "1000000 points are more" },
    { "sweep = { a = bench.range(1, 1000) }, runs = 1e6", "runs are more than the limit" },
    { "sweep = { n = bench.search(1, 8) }", "only the scale axis can be a search" },
    { "sweep = { ranks = { 1 } }, scale = 'rank'", "did you mean 'ranks'?" },
    { "sweep = { n = { 1 } }, cleanup = 'rm {n}'", "{n} has no value there" },
    { "cpus = '8000'", "CPU 8000 is offline, missing or not allowed" },
    { "cpus = '{c}', sweep = { c = { bench.cpus()[1], 8000 } }", "CPU 8000" },
    { "cpus = 1", "could be an id or a count" },
    { "collectors = { 'sytem' }", "did you mean 'system'?" },
    { "collectors = { 'gone.lua' }", "gone.lua: No such file" },
    { "collectors = { { poll = 3 } }", "poll must be a function" },
    { "collectors = { { name = 'c', log = io.tmpfile() } }", "c.log is an open file" },
    { "collectors = { bench.collector('cpu', { intervall = 1 }) }", "did you mean 'interval'?" },
    { "collectors = { bench.collector('cpu', { interval = 0 }) }", "at least 1 ms" },
    { "collectors = bench.range(1, 2)", "expected a collector" },
    {
      "collectors = { table.unpack(setmetatable({}, { __index = function() return {} end }), 1, 65) }",
      "more than 64",
    },
    { "timeout = 'soon'", "timeout: expected a duration" },
    { "on_failure = 'stpo'", "did you mean 'stop'?" },
    { "metrics = { rate = '(%d+' }", "not a well-formed Lua pattern" },
    { "metrics = { rate = '%d+' }, maximize = 'rat'", "did you mean 'rate'?" },
    { "user = 'no-such-user'", "there is no user" },
    { "dir_mode = 777", "an octal mode in quotes" },
    { "burn = { mode = 'hold' }", "to say how much" },
    { "env = { A = {} }", "env: A: expected text" },
    { "precision = 2", "a share such as" },
  } do
    it(case[1], function()
      local box = sandbox.new()
      refused(
        box,
        box:script(
          "bench.experiment {\ncommand = 'touch ran', setup = 'touch ran',\n" .. case[1] .. "}"
        ),
        case[2]
      )
    end)
  end

  for _, case in ipairs {
    { "thread=1", "did you mean 'threads'?" },
    { "threads=", "the axis is empty" },
    { "load=abc", "expected a percent" },
    { "--runs 0", "--runs: expected a whole number" },
    { "--seed x", "--seed: expected a whole number" },
    { "--rnus 1", "unknown option '--rnus'" },
    { "stray", "AXIS=V1,V2" },
    { "--slurm", "--slurm needs `runs`" },
  } do
    it(case[1], function()
      local box = sandbox.new()
      refused(
        box,
        box:script(
          "bench.experiment { command = 'touch ran {threads}', sweep = { threads = { 1 } } }",
          case[1]
        ),
        case[2]
      )
    end)
  end

  it("a missing folder or input", function()
    local box = sandbox.new()
    refused(
      box,
      box:script "bench.experiment { command = 'touch ran', cwd = 'gone' }",
      "there is no folder gone"
    )
    refused(
      box,
      box:script "bench.experiment { command = 'touch ran', stdin = 'gone' }",
      "there is no file gone"
    )
  end)

  it("a used output folder", function()
    local box = sandbox.new()
    box:write("out/precious", "kept")
    has(exits(2, box:script "os.execute 'touch ran'").err, "out is not empty")
    assert.is_false(box:exists "ran")
    assert.equal("kept", box:read "out/precious")
  end)

  it("a missing script, a mistyped command, and a script in UTF-16", function()
    local box = sandbox.new()
    refused(box, box:sh "benchlua gone.lua", "gone.lua: No such file")
    refused(box, box:sh "benchlua reprot", "did you mean 'report'?")
    box:write("wide.lua", "\255\254x\0=\0001\0")
    refused(box, box:sh "benchlua wide.lua", "UTF-16")
  end)
end)
