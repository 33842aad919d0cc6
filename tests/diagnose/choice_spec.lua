local analysis = require "benchlua.report.summary"
local compare = require "benchlua.app.compare"
local comparison = require "benchlua.report.comparison"
local folder = require "tests.support.folder"
local hybrid = require "tests.support.hybrid"
local sandbox = require "tests.support.sandbox"
local tables = require "benchlua.base.tables"
local terminal = require "benchlua.report.terminal"

local has, lacks = sandbox.has, sandbox.lacks

local PLACE = { name = "place", values = { "compact", "spread" } }

local function judged(results, style)
  local summary = analysis.summarize(results)
  return summary, (terminal.render(summary, results, style):gsub("%s+", " "))
end

local function occurrences(whole, part) return select(2, whole:gsub(part, "")) end

---The fields of a run in which `team` threads worked for `wall` seconds.
local function busy(wall, team)
  local metrics = { ["threads.samples"] = 20, ["threads.team"] = team, ["threads.running"] = team }
  return { wall = wall, user = wall * team, sys = 0, metrics = metrics }
end

local function axis(name, ...) return { name = name, values = { ... } } end

describe("the choice over several axes", function()
  it("is one answer, with the fastest point, the cost and the command", function()
    local summary, screen =
      judged(hybrid.results { axes = { PLACE }, plan = { choose = { "place" } } })
    local winner = summary.choice[1]
    assert.equal(1, #summary.choice)
    assert.same({ ranks = 8, threads = 16, place = "spread" }, winner.params)
    local seconds = 3600 / 8 * (0.02 + 0.98 / 16) + 0.9 * 7 + 20
    assert.near(3620 / seconds, winner.speedup, 1e-9)
    assert.near(3620 / seconds / 128, winner.efficiency, 1e-9)
    assert.near(128 * seconds / 3600, winner.core_hours, 1e-9)
    assert.equal("mpirun -np 8 ./solver -t 16 mesh.in", winner.command)
    assert.equal(1, occurrences(screen, "Use "))
    has(
      screen,
      "Use 8 ranks × 16 threads (spread): 57.59× faster than 1 worker, at 45% efficiency."
    )
    has(screen, "A run costs 2.24 core-hours. " .. winner.command)
    has(screen, "of the 60 points")
  end)

  it("takes the fastest that is efficient enough, and names the fastest of all", function()
    local summary, screen = judged(hybrid.results { plan = { min_efficiency = 0.7 } })
    local winner = summary.choice[1]
    assert.same({ ranks = 8, threads = 4 }, winner.params)
    assert.same({ ranks = 8, threads = 16 }, winner.fastest.params)
    has(screen, "Use 8 ranks × 4 threads: 24.87× faster than 1 worker, at 78% efficiency.")
    has(
      screen,
      "The fastest is 8 ranks × 16 threads: 57.59× at 45% efficiency, for 1.73× the core-hours."
    )
    assert.same({}, summary.answers[1].caveats)
    assert.same({ ranks = 8, threads = 8 }, winner.why.params)
    assert.equal(64, winner.why.count)
  end)

  it("says why it recommends the smallest count", function()
    local _, screen = judged(hybrid.results { plan = { min_efficiency = 1 } })
    has(screen, "Use 1 rank × 1 thread: the faster ones are under 100% efficient.")
  end)

  it("doubts a winner whose efficiency may be under the limit", function()
    local summary = judged(hybrid.results { plan = { min_efficiency = 0.776 } })
    has(summary.answers[1].caveats[1], "8 ranks × 4 threads may be under 77.6% efficient")
  end)

  it("keeps an answer for each condition, and an entry of scaling for each line", function()
    local summary, screen =
      judged(hybrid.results { axes = { axis("size", 1, 10) } }, { verbose = true })
    local conditions = tables.map(summary.choice, function(winner) return winner.conditions end)
    assert.same({ { size = 1 }, { size = 10 } }, conditions)
    assert.equal(2, occurrences(screen, "Use 8 ranks × 16 threads: "))
    assert.equal(10, #summary.scaling)
    assert.same({ threads = 16, size = 1 }, summary.scaling[5].params)
    assert.equal(8, summary.scaling[5].best)
  end)

  it("compares the ways to split one count with each other", function()
    local summary, screen =
      judged(hybrid.results { keep = function(p) return p.ranks * p.threads == 128 end })
    assert.is_nil(summary.choice[1].efficiency)
    has(
      screen,
      "Use 8 ranks × 16 threads: 1.04× faster than the next best, 16 ranks × 8 threads."
    )
  end)

  it("never picks a point that mostly fails", function()
    local summary, screen = judged(hybrid.results {
      measure = function(p, round)
        local fails = p.ranks == 8 and p.threads == 16 and round > 3
        return { wall = hybrid.seconds(p), status = fails and "failed" or "ok" }
      end,
    })
    assert.same({ ranks = 16, threads = 8 }, summary.choice[1].params)
    has(screen, "It failed with 8 ranks × 16 threads in 7 of 10 runs")
  end)

  it("chooses with no count axis, for each condition", function()
    local summary, screen = judged(
      folder.results {
        axes = { axis("block", 16, 64), axis("input", "a", "b") },
        plan = { choose = { "block" } },
        measure = function(p) return { wall = (p.block == 16) == (p.input == "a") and 1 or 2 } end,
      },
      { verbose = true }
    )
    assert.same({ block = 16, input = "a" }, summary.choice[1].params)
    assert.same({ block = 64, input = "b" }, summary.choice[2].params)
    has(screen, "The best is block 64: 2.00× faster than block 16.")
  end)

  it("leaves a count of 0 out of the contest", function()
    local summary, screen = judged(folder.results {
      axes = { axis("ranks", 1, 2), axis("threads", 0, 1) },
      plan = { counts = { "ranks", "threads" } },
      measure = function(p) return { wall = (p.threads == 0 and 1 or 8) / p.ranks } end,
    })
    assert.same({ ranks = 2, threads = 1 }, summary.choice[1].params)
    has(screen, "so 2 ranks × 0 threads stands beside the curve")
  end)

  it("is named by a comparison if it has changed", function()
    local old, new = hybrid.results(), hybrid.results { plan = { min_efficiency = 0.7 } }
    assert.same({}, compare.results(old, old).choices)
    has(
      comparison.markdown(compare.results(old, new), { old = "a", new = "b" }),
      "Changed recommendation: from 8 ranks × 16 threads to 8 ranks × 4 threads."
    )
  end)

  it("has no winner where nothing ran", function()
    local results = hybrid.results()
    results.runs, results.state = {}, {}
    local summary, screen = judged(results)
    assert.is_nil(summary.choice[1].params)
    has(screen, "No answer")
  end)
end)

describe("weak scaling", function()
  local function weak(seconds, team)
    return judged(folder.results {
      cpus = 16,
      axes = { axis("threads", 1, 4, 16) },
      plan = { weak = true },
      measure = function(p) return busy(seconds[p.threads], team and team[p.threads] or p.threads) end,
    })
  end

  it("takes an unchanged time for full efficiency, and finds no slower code in it", function()
    local summary, screen = weak { [1] = 10, [4] = 10, [16] = 10 }
    assert.same({ 16, 1 }, { summary.choice[1].speedup, summary.choice[1].efficiency })
    assert.equal(16, summary.scaling[1].recommended)
    assert.equal("none", summary.scaling[1].why.cause)
    assert.equal(1, summary.points[3].bottleneck.measures.inflation)
    has(screen, "Use 16 threads: 16.00× the work of 1 in the same time, at 100% efficiency.")
  end)

  it("accounts for the time that was added", function()
    local slower = weak({ [1] = 10, [4] = 10, [16] = 20 }).scaling[1].why
    assert.near(0.5, slower.account.work, 1e-9)
    assert.near(0.5, slower.account.inflation, 1e-9)
    has(slower.text, "Why 16 threads give 8.00× and not 16×")
    local idle = weak({ [1] = 10, [4] = 10, [16] = 20 }, { [16] = 8 }).scaling[1].why
    assert.near(0.5, idle.account.serial, 1e-9)
  end)
end)

describe("the count axes, when none is named", function()
  local function found(axes, team, plan)
    return judged(folder.results {
      cpus = 16,
      axes = axes,
      plan = plan,
      measure = function(p) return busy(100 * (p.size or 1) / team(p), team(p)) end,
    })
  end

  it("are those that the working threads follow, whatever their names", function()
    local axes = { axis("a", 1, 2, 4), axis("b", 1, 2), axis("size", 1, 2) }
    local summary, screen = found(axes, function(p) return p.a * p.b end)
    assert.same({ "a", "b" }, summary.counts)
    assert.same({ a = 4, b = 2, size = 2 }, summary.choice[2].params)
    has(screen, "The count is taken to be a × b, as the number of working threads follows it.")
  end)

  it("are none if the threads follow nothing, or only by chance", function()
    assert.is_nil(found({ axis("level", 1, 2, 4) }, function() return 2 end).scale)
    assert.is_nil(found({ axis("size", 100, 200) }, function(p) return p.size // 100 end).scale)
  end)

  it("do not include a size that only caps the threads", function()
    for _, threads in ipairs { axis("threads", 1, 2, 4), axis("threads", 2, 4) } do
      local summary, screen = found(
        { threads, axis("size", 1, 2, 4) },
        function(p) return math.min(p.threads, p.size) end
      )
      assert.same({ "threads" }, summary.counts)
      lacks(screen, "taken to be")
    end
  end)

  it("give each point the speedup that is shown, and scaling an entry for each line", function()
    local axes = { axis("threads", 1, 2), axis("ranks", 1, 4) }
    local summary, screen = found(axes, function(p) return p.ranks * p.threads end)
    local line = summary.scaling[2]
    assert.same(
      { { ranks = 4 }, 1, 2, 2 },
      { line.params, line.baseline, line.best, line.recommended }
    )
    assert.same({ 8, 1 }, { summary.points[4].speedup, summary.points[4].efficiency })
    assert.equal(8, summary.choice[1].speedup)
    has(screen, "Use 2 threads × 4 ranks: 8.00× faster")
  end)

  it(
    "go by the names of ranks and threads if the runs cannot tell, and not against the runs",
    function()
      local axes = { axis("threads", 1, 2), axis("np", 1, 2) }
      local _, screen =
        judged(folder.results { axes = axes, measure = function() return { wall = 1 } end })
      has(screen, "taken to be threads × np, by those names")
      assert.same({ "threads" }, found(axes, function(p) return p.threads end).counts)
    end
  )

  it("are not looked for once the user has named one", function()
    local axes = { axis("threads", 1, 2), axis("ranks", 1, 4) }
    local summary = found(
      axes,
      function(p) return p.ranks * p.threads end,
      { counts = { "threads" } }
    )
    assert.equal(2, #summary.choice)
  end)
end)
