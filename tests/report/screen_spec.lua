-- tests/corpus/replay_spec.lua checks the fit on every recording too: servers, MPI, Slurm's nodes,
-- long jobs and watches, with their stacks.

local Sheet = require "benchlua.report.terminal.sheet"
local compare = require "benchlua.app.compare"
local folder = require "tests.support.folder"
local gates = require "benchlua.measure.gate"
local layout = require "benchlua.report.layout"
local on_screen = require "benchlua.report.terminal.comparison"
local random = require "benchlua.base.random"
local recordings = require "tests.corpus.recordings"
local sandbox = require "tests.support.sandbox"
local screens = require "tests.support.screens"
local tables = require "benchlua.base.tables"

local exits, has, lacks = sandbox.exits, sandbox.has, sandbox.lacks

local made = tables.memo(function(kind) return screens.KINDS[kind]() end)

local function shown(kind, style) return (screens.of(made(kind), style)) end

local function whole(kind) return shown(kind, { verbose = true }) end

describe("an answer", function()
  for _, kind in ipairs(tables.keys(screens.KINDS)) do
    it("fits the screen for " .. kind, function() screens.check(shown(kind)) end)
  end

  it("keeps the rows that its sentences name, and says that there are more", function()
    local screen = shown "a limit on latency"
    for _, count in ipairs { 1, 5, 6, 20 } do
      assert.matches("\n +" .. count .. " +%d+ ms", screen)
    end
    assert.matches("The table has %d of the 20 points.", screen)
    has(screen, "More: benchlua report " .. screens.STYLE.folder .. " --verbose")
    assert.equal(20, select(2, whole("a limit on latency"):gsub("\n +%d+ +%d+ ms", "")))
  end)

  it("tells of failures and warnings before anything else gets room", function()
    local screen = shown "failures and warnings"
    has(screen, "warning: The results drift")
    has(screen, "It failed with 4 threads in 1 of 12 runs")
    has(screen, "`conclude` failed with 2 threads")
    assert.matches("warning: There are %d+ more warnings.", screen)
    has(whole "failures and warnings", "the load of round 12 fell short")
  end)

  it("leaves clutter to --verbose", function()
    lacks(shown "failures and warnings", "governor")
    has(whole "failures and warnings", "'ondemand' governor")
    local results = recordings.open "long-perf/solver-checkpoint"
    local screen, summary = screens.of(results)
    local rows = summary.choice[1].why.rows
    assert.is_true(rows[#rows].share < 0.03)
    lacks(screen, "\n  " .. rows[#rows].label .. "  ")
    has(screens.of(results, { verbose = true }), "\n  " .. rows[#rows].label .. "  ")
    has(screen, "solver.c:18, in write_checkpoint.")
    has(screen, "The line to change is ")
  end)

  it("counts untried points, and has no cost in powers of ten, and no unknown limit", function()
    has(shown "a budget that left points untried", "Not tried: 51 of the 60 points.")
    local function quick(p) return { wall = 0.1 / (p.threads or #p.command) } end
    local threads = { name = "threads", values = { 1, 2 } }
    local weighed =
      folder.results { axes = { threads }, plan = { min_efficiency = 0.5 }, measure = quick }
    has(screens.of(weighed), "A run costs 0.100 core-seconds.")
    local two =
      folder.results { axes = { { name = "command", values = { "a", "bb" } } }, measure = quick }
    lacks(screens.of(two), "unknown")
    has(screens.of(two, { verbose = true }), "Its limit is unknown")
  end)

  it("ends with a command that works", function()
    local box = sandbox.new()
    local function follow(command)
      local said = box:sh(command).out
      local commands = said:match "\nNext, [^:]*:%s+(.*)\nReport: " or error(said)
      return exits(0, box:sh("set -e\n" .. commands)).out, commands
    end
    -- With an axis of counts, the next step would depend on a live verdict.
    local run = "benchlua run --collect none --out 'my out' -L size 1,2 -r 1 "
    local _, commands = follow(run .. "--metric 'n=(%d+)' --minimize n ': {size}; echo 7'")
    assert.equal("benchlua resume 'my out' --runs 10", commands)
    assert.equal(20, #box:runs "my out")
    has(follow "benchlua run --out bad 'echo no such mesh >&2; exit 3'", "no such mesh")
  end)

  it("leads from the line to change to a comparison, unless that would need a secret", function()
    local results = recordings.open "long-perf/solver-checkpoint"
    local script = results.experiment.script
    script.args, script.cwd = { "run", "--out", "a", "-r", "6", "./heat {threads}" }, "/home/a"
    local style = { folder = "a", fresh = "a-2" }
    has(screens.of(results, style), "to compare with:\n  benchlua resume a --runs 6\n")
    for _, run in ipairs(tables.merge(results.runs)) do
      for round = 2, 6 do
        table.insert(results.runs, tables.merge(run, { round = round, run = #results.runs + 1 }))
      end
    end
    local expected = "changed and rebuilt it, to see the gain:\n"
      .. "  benchlua run --out a-2 -r 6 './heat {threads}'\n  benchlua compare a a-2\n"
    has(screens.of(results, style), expected)
    lacks(screens.of(results, tables.merge(style, { here = "/elsewhere" })), "benchlua run")
    script.args[#script.args] = "./heat --token=***"
    lacks(screens.of(results, style), "benchlua run")
  end)
end)

describe("a comparison of many points", function()
  it("fits the screen, with those that failed the gate", function()
    local old, new = made "12 conditions", screens.KINDS["12 conditions"]()
    for _, run in ipairs(new.runs) do
      run.wall = run.wall * (run.params.size == 3 and run.params.threads == 4 and 1.5 or 1)
    end
    local found = compare.results(old, new)
    local options = { old = "a", new = "b", gate = gates.of(found, 0.05), lines = 22 }
    local screen = on_screen.render(found, options)
    screens.check(screen)
    assert.equal(3, select(2, screen:gsub(" 1%.500 ", "")))
    has(screen, "of the 48 points")
  end)
end)

describe("a comparison with too few runs", function()
  it("offers more only for the folder that lacks them", function()
    local function results(rounds)
      return folder.results { measure = function() return { wall = 1 } end, rounds = rounds }
    end
    local found = compare.results(results(6), results(1))
    local screen = on_screen.render(found, { old = "a", new = "b" })
    has(screen, "benchlua resume b --runs ")
    lacks(screen, "benchlua resume a")
  end)
end)

describe("a prediction under many conditions", function()
  it("is a table that fits the screen", function()
    local box = sandbox.new()
    folder.write(screens.KINDS["12 conditions"](), box:path "out")
    local result = exits(0, box:sh "benchlua predict out threads=16,32")
    screens.check(result.err .. result.out)
    assert.matches("\n +0 +1 +32 +%d+ ms +[%d.]+ to %d+ ms\n", result.out)
    has(
      exits(0, box:sh "benchlua predict out threads=16 --verbose").out,
      "load 90, size 4\n16 threads: about"
    )
  end)
end)

describe("a sheet", function()
  it("takes no more room than it has, and loses no warning without counting it", function()
    local generator = random.new(1)
    local function sentences(most)
      local list = {}
      for index = 1, generator:integer(most + 1) - 1 do
        list[index] = ("Item %d%s. And so on."):format(index, (" word"):rep(generator:integer(60)))
      end
      return list
    end
    local function draw(rows) return ("row\n"):rep(#rows + 1) end
    for _ = 1, 60 do
      local sheet, warnings, rows = Sheet.new {}, sentences(12), sentences(40)
      sheet:warn(warnings)
      sheet:table { all = rows, ranked = rows, noun = "rows", draw = draw }
      sheet:gap()
      sheet:state(sentences(1)[1], 3)
      sheet:list(sentences(12), "problem", sheet.SAFETY)
      sheet:say(sentences(1)[1], sheet.CONTEXT)
      local output, told = sheet:render()
      assert.is_true(layout.height(screens.whole(output, told)) <= 23)
      local counted = tonumber((told[#told] or ""):match "(%d+) more warning")
      assert.equal(#warnings, counted and #told - 1 + counted or #told)
    end
  end)
end)
