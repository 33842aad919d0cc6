local analysis = require "benchlua.analysis"
local sandbox = require "tests.support.sandbox"
local schedule = require "benchlua.plan.schedule"
local simulate = require "tests.support.simulate"
local tables = require "benchlua.base.tables"

local function search(wall, options)
  local results = simulate.results(tables.merge({
    axes = { simulate.search(1, 128) },
    cpus = 128,
    measure = function(params, round)
      local seconds = wall(params.threads, params, round)
      return { wall = seconds, status = seconds and "ok" or "failed" }
    end,
  }, options))
  return analysis.summarize(results), results.state.search
end

local function peak_at(knee)
  return function(n) return math.max(n / knee, knee / n) / 100 end
end

describe("a search", function()
  it("begins with the ends, the powers of two, and the machine's counts", function()
    local options =
      { axes = { simulate.search(3, 100) }, cpus = 48, machine = { cores = 24, quota = 5.5 } }
    local _, records = search(peak_at(16), options)
    assert.same({ 3, 4, 6, 8, 16, 24, 32, 48, 64, 100 }, records[1].steps[1])
    assert.equal(10, #schedule.warmup_points(simulate.experiment(options)))
  end)

  it("closes in on a sharp peak wherever it is, with few counts", function()
    for knee = 1, 128 do
      local summary = search(peak_at(knee))
      assert.is_true(#summary.points <= 12)
      assert.near(knee, summary.scaling[1].recommended, 0.13 * knee)
    end
  end)

  it("tries nothing between counts where the curve can hide nothing", function()
    local summary, records = search(function(n) return 1 / math.min(n, 32) end)
    assert.equal(1, #records[1].steps)
    assert.equal(32, summary.scaling[1].recommended)
  end)

  it("gives the usual rounds to the finalists alone, the smallest count among them", function()
    local summary, records = search(peak_at(16), { plan = { runs = 7 } })
    local finalists = tables.set(records[1].finalists)
    assert.is_true(finalists[1] and finalists[16] and #records[1].finalists == 4)
    for _, point in ipairs(summary.points) do
      assert.equal(finalists[point.params.threads] and 10 or 3, point.n)
    end
    assert.is_false(summary.provisional)
  end)

  it("is not won by a count that had only the first rounds", function()
    local summary = search(function(n, _, round) return peak_at(4)(n) * (round > 3 and 9 or 1) end)
    assert.equal(4, summary.scaling[1].best)
  end)

  it("is made anew for each combination of the other axes", function()
    local axes = { simulate.search(1, 128), { name = "knee", values = { 6, 45 } } }
    local summary = search(function(n, params) return peak_at(params.knee)(n) end, { axes = axes })
    assert.same({ 6, 45 }, { summary.scaling[1].recommended, summary.scaling[2].recommended })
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
      11,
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
    local summary = search(function() return 20 end)
    assert.equal(1, summary.rounds)
    assert.is_true(summary.provisional)
    sandbox.has(summary.ending, "cut the search short")
  end)
end)
