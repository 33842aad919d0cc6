local analysis = require "benchlua.report.summary"
local folder = require "tests.support.folder"
local sandbox = require "tests.support.sandbox"
local screens = require "tests.support.screens"
local simulate = require "tests.support.simulate"

local has, lacks = sandbox.has, sandbox.lacks

-- `walls` has, for each load, the seconds of 1, 2 and 4 threads. `false` is a failure.
local function results(walls, plan)
  local place = { 1, 2, [4] = 3 }
  local function measure(p)
    local wall = walls[p.load // 50 + 1][place[p.threads]]
    return wall and { wall = wall, metrics = { memory = p.threads * p.load } }
      or { status = "failed" }
  end
  local axes = { simulate.threads(1, 2, 4), { name = "load", values = { 0, 50 } } }
  return folder.results { axes = axes, measure = measure, plan = plan, cpus = 4, rounds = 6 }
end

local function overall(walls, plan) return analysis.summarize(results(walls, plan)).overall end

describe("the best choice under all conditions", function()
  it("has the least worst regret, though it may win under none", function()
    local found = overall { { 4, 1.2, 1 }, { 4, 4.4, 8 } }
    assert.same(
      { { threads = 2 }, { load = 0 }, { 2, 5 } },
      { found.params, found.worst, found.points }
    )
    assert.near(0.2, found.regret, 1e-9)
    assert.equal(
      "Use 2 threads, the best under all loads: at worst, with load 0, it is 20% slower than 4 threads.",
      found.headline
    )
  end)

  it("has the fewest workers among those that are as good as the best", function()
    local found = overall { { 4, 2.05, 2 }, { 4, 3.1, 3 } }
    assert.same({ threads = 2 }, found.params)
    has(found.headline, "it wins under each")
  end)

  it("never fails, breaks a limit or is wasteful under any of them", function()
    local scaling = { { 4, 2, 1 }, { 4, 2, 1.6 } }
    assert.same({ threads = 4 }, overall(scaling).params)
    assert.same({ threads = 2 }, overall({ scaling[1], { 4, 2, false } }).params)
    assert.same({ threads = 2 }, overall(scaling, { at_most = { memory = 150 } }).params)
    assert.same({ threads = 2 }, overall(scaling, { min_efficiency = 0.7 }).params)
  end)

  it("is not called the best if there is no other", function()
    local axes = { simulate.threads(1), { name = "load", values = { 0, 50 } } }
    local lone = folder.results { axes = axes, measure = function() return { wall = 1 } end }
    has(analysis.summarize(lone).overall.headline, "no other choice than 1 thread")
  end)

  it("does not name an axis that is the same under all of them", function()
    local axes = {
      simulate.threads(1, 2),
      { name = "buffers", values = { 128 } },
      { name = "cached", values = { true, false } },
    }
    local function measure(p) return { wall = p.cached and 4 / p.threads or 1 + p.threads } end
    local screen = screens.of(folder.results { axes = axes, measure = measure, rounds = 6 })
    assert.matches("\ncached +1 +2 +use\n", screen)
    has(screen, "at worst, with cached false, it is")
    lacks(screen, "buffers")
  end)

  it("is absent where none holds under all, and the headline says so", function()
    assert.same(
      { headline = "No one choice was measured and went well under all loads." },
      overall { { 4, false, false }, { false, 2, 1 } }
    )
    assert.same(
      { headline = "There is an answer only with load 0." },
      overall { { 4, 2, 1 }, { false, false, false } }
    )
  end)

  it(
    "follows one grid on the screen, and each condition's own answer is left to --verbose",
    function()
      local made = results { { 4, 1.2, 1 }, { 4, 4.4, false } }
      local screen = screens.of(made)
      assert.matches(
        "\nload +1 +2 +4 +use\n +0 +4.00 s +1.20 s +1.00 s +4\n +50 +4.00 s +4.40 s +failed +1\n",
        screen
      )
      has(screen, "With load 50: It failed with 4 threads")
      lacks(screen, "Use 4 threads")
      has(screens.of(made, { verbose = true }), "Use 4 threads: 4.00× faster than 1.")
    end
  )

  it(
    "has a row for each of 12 conditions",
    function()
      assert.equal(
        12,
        select(2, screens.of(screens.KINDS["12 conditions"]()):gsub("\n +%d+ +%d +%d%.", ""))
      )
    end
  )

  it("is the best command at its own best count, where commands are the conditions", function()
    local screen = screens.of(screens.KINDS["two commands at each count"]())
    has(screen, "The best is 'gzip' with 4 threads: 1.33× faster than 'zstd -19' with 4 threads.")
    assert.matches("\n +8 +1%.601 [^\n]* slower\n", screen)
  end)
end)
