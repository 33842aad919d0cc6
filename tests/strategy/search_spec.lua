local analysis = require "benchlua.report.summary"
local curves = require "tests.support.curves"
local grid = require "benchlua.model.grid"
local sandbox = require "tests.support.sandbox"
local searching = require "benchlua.strategy.search"
local simulate = require "tests.support.simulate"
local tables = require "benchlua.base.tables"

local function searched(wall, options)
  return simulate.results(tables.merge({
    axes = { simulate.search(1, 128) },
    cpus = 128,
    plan = { budget = 1e9 },
    measure = function(params, round)
      local seconds = wall(params.threads, params, round)
      return { wall = seconds or 0.001, status = seconds and "ok" or "failed" }
    end,
  }, options or {}))
end

local function search(wall, options)
  local results = searched(wall, options)
  return analysis.summarize(results), results.state.search
end

local function peak_at(knee)
  return function(n) return math.max(n / knee, knee / n) end
end

describe("a search", function()
  it("begins with the ends, the powers of two, and the machine's counts", function()
    local options =
      { axes = { simulate.search(3, 100) }, cpus = 48, machine = { cores = 24, quota = 5.5 } }
    local _, records = search(peak_at(16), options)
    assert.same({ 3, 4, 6, 8, 16, 24, 32, 48, 64, 100 }, records[1].steps[1])
    assert.equal(10, #searching.new(simulate.experiment(options)).first)
  end)

  it("closes in on a sharp peak wherever it is, with few counts", function()
    for knee = 1, 128 do
      local results = searched(peak_at(knee))
      assert.is_true(
        #tables.groups(results.runs, function(run) return run.params.threads end) <= 18
      )
      assert.near(knee, simulate.winner(results).params.threads, 0.08 * knee)
    end
  end)

  it("tries nothing between counts where the curve can hide nothing", function()
    local summary, records = search(function(n) return 1 / n end)
    assert.equal(1, #records[1].steps)
    assert.equal(128, summary.scaling[1].recommended)
  end)

  it("tries the cores of a cache and of a socket", function()
    local _, records = search(peak_at(16), simulate.machine(2, 3, 7))
    local first = tables.set(records[1].steps[1])
    assert.is_true(first[7] and first[21] and first[42] and first[84])
  end)

  it("finds the edge of a cliff wherever it is", function()
    for edge = 3, 120 do
      local results = searched(function(n) return n <= edge and 100 / n or 500 / edge end)
      assert.is_true(1.08 * simulate.winner(results).params.threads >= edge, edge)
    end
  end)

  it("finds the largest count that keeps a limit", function()
    local summary = search(nil, {
      plan = { budget = 1e9, at_most = { p99 = 44 } },
      measure = function(p) return { wall = 1 / p.threads, metrics = { p99 = p.threads } } end,
    })
    assert.equal(44, summary.scaling[1].best)
  end)

  it("goes on when all its first points break a limit", function()
    local summary = search(nil, {
      axes = { simulate.search(1, 16), { name = "block", values = { 1, 2 } } },
      cpus = 16,
      plan = { budget = 1e9, choose = { "block" }, at_most = { p99 = 2 } },
      measure = function(p)
        return { wall = 1 / p.threads, metrics = { p99 = p.block == 2 and p.threads or 9 } }
      end,
    })
    assert.same({ threads = 2, block = 2 }, summary.choice[1].params)
  end)

  it("does not stop on a false plateau", function()
    local law = curves.through { { 1, 1 }, { 2, 1.6 }, { 8, 1.6 }, { 32, 6.4 }, { 128, 6 } }
    assert.near(32, search(function(n) return 9 / law(n) end).scaling[1].recommended, 2)
  end)

  it("spends few runs on the slowest counts", function()
    local summary = search(function(n) return 100 / n end)
    assert.same(
      { 3, 1, 10 },
      { summary.points[1].n, summary.points[2].n, summary.points[#summary.points].n }
    )
    assert.is_false(summary.provisional)
  end)

  it("gives fixed runs to every count that it tries", function()
    for _, point in ipairs(search(peak_at(22), { plan = { runs = 7 } }).points) do
      assert.equal(7, point.n)
    end
  end)

  it("finds ranks, threads and a placement, and tries few of their combinations", function()
    local plan =
      { scale = "ranks", counts = { "ranks", "threads" }, choose = { "place" }, budget = 1e9 }
    local summary = search(
      function(_, p)
        return peak_at(8)(p.ranks) * peak_at(4)(p.threads) * (p.place == "spread" and 1 or 1.3)
      end,
      {
        axes = {
          tables.merge(simulate.search(1, 128), { name = "ranks" }),
          simulate.search(1, 128),
          { name = "place", values = { "compact", "spread" } },
        },
        plan = plan,
      }
    )
    assert.same({ ranks = 8, threads = 4, place = "spread" }, summary.choice[1].params)
    assert.is_true(#summary.points < 60)
    for _, point in ipairs(summary.points) do
      assert.is_true(point.count <= 128)
    end
  end)

  it("keeps to the counts that `where` allows, though none is a power of two", function()
    local plan =
      { axes = { simulate.search(1, 128) }, scale = "threads", budget = 1e9, where = true }
    grid.restrict(plan, function(p) return p.threads % 7 == 0 end)
    local summary = search(peak_at(42), { plan = plan })
    assert.equal(42, summary.scaling[1].recommended)
    for _, point in ipairs(summary.points) do
      assert.equal(0, point.params.threads % 7)
    end
  end)

  it("is made anew for each combination of the other axes", function()
    local axes = { simulate.search(1, 128), { name = "knee", values = { 6, 45 } } }
    local summary = search(function(n, params) return peak_at(params.knee)(n) end, { axes = axes })
    assert.equal(6, summary.scaling[1].recommended)
    assert.near(45, summary.scaling[2].recommended, 3)
  end)

  it("follows a metric to maximize, also below zero", function()
    local summary = search(nil, {
      plan = { objective = { name = "score", direction = "maximize" } },
      measure = function(params)
        local score = -math.abs(params.threads - 23)
        return { metrics = { score = score } }
      end,
    })
    assert.equal(23, summary.scaling[1].recommended)
  end)

  it("passes over counts that fail, and ends if all do", function()
    assert.equal(
      12,
      search(function(n) return n > 1 and n <= 12 and 1 / n or nil end).scaling[1].best
    )
    local summary = search(function() end)
    assert.same({ 3, "runs" }, { summary.rounds, summary.ended })
  end)

  it(
    "copes with a range of one count",
    function()
      assert.equal(5, search(peak_at(1), { axes = { simulate.search(5, 5) } }).scaling[1].best)
    end
  )

  it("says so when the budget cuts it short", function()
    local summary = search(function() return 20 end, { plan = { budget = 90, firm_budget = true } })
    assert.equal(1, summary.rounds)
    sandbox.has(summary.answers[1].headline, "Not tried: 5 of the 9 points.")
    for index, count in ipairs { 1, 2, 4, 8 } do
      assert.same({ count, 0 }, { summary.points[index].params.threads, summary.points[index].n })
    end
    assert.is_true(summary.provisional)
    sandbox.has(summary.ending, "cut the search short")
  end)
end)
