local analysis = require "benchlua.report.summary"
local folder = require "tests.support.folder"
local json = require "benchlua.base.json"
local sandbox = require "tests.support.sandbox"
local simulate = require "tests.support.simulate"
local tables = require "benchlua.base.tables"

local has, threads = sandbox.has, simulate.threads

local function summarize(options) return analysis.summarize(folder.results(options)) end

-- `values` maps each count to its objective, or to false for a failure. Rounds differ by `jitter`.
local function sweep(values, options)
  options = options or {}
  local name, counts = options.scale or "threads", tables.keys(values)
  return summarize(tables.merge({
    axes = { { name = name, values = counts } },
    plan = { scale = name, objective = options.objective },
    measure = function(params, round)
      local value = values[params[name]]
      if not value then return { status = "failed", wall = 0.001 } end
      value = value * (1 + (options.jitter or 0) * (round % 5 - 2) / 2)
      return { wall = value, user = math.abs(value), sys = 0, metrics = { ops = value } }
    end,
  }, options))
end

local function headline(...) return sweep(...).answers[1].headline end

local function caveats(...) return table.concat(sweep(...).answers[1].caveats, "\n") end

local MOST_OPS = { objective = { name = "ops", direction = "maximize" } }

describe("a summary's points", function()
  it("have the median, its interval, and the speedup over the smallest count", function()
    local points = sweep({ [2] = 8, [16] = 2 }, { jitter = 0.01 }).points
    assert.same({ { threads = 2 }, { threads = 16 } }, { points[1].params, points[2].params })
    assert.same({ 10, 2, { 1.98, 2.02 } }, { points[2].n, points[2].median, points[2].ci })
    assert.same({ 4, 0.5 }, { points[2].speedup, points[2].efficiency })
    assert.near(4 * 1.0142, points[2].speedup_ci[2], 0.001)
    assert.same({ 1, 1 }, points[1].speedup_ci)
  end)

  it("leave out runs that failed or were interrupted", function()
    local statuses = { "ok", "failed", "ok", "timeout", "ok", "interrupted" }
    local point = summarize({
      rounds = 6,
      measure = function(_, round)
        local load = { mode = "add", target = 30, achieved = round }
        return {
          status = statuses[round],
          wall = round,
          user = round,
          sys = round,
          load = load,
          metrics = { m = round },
        }
      end,
    }).points[1]
    assert.same({ 3, 2, { 1, 3, 5 } }, { point.n, point.failed, point.values })
    assert.same({ 3, 3, 3, 2 }, { point.median_run, point.load, point.metrics.m, point.cpus_used })
  end)

  it("do not take a launcher's CPU time for the workload's", function()
    local function remote() return { wall = 1, user = 0, sys = 0, max_rss = 1, remote = true } end
    local point = summarize({ measure = remote }).points[1]
    assert.is_nil(point.cpus_used or point.max_rss)
  end)

  it("are provisional, with no intervals, under six rounds", function()
    local summary = sweep({ 2, 1 }, { rounds = 5 })
    assert.is_true(summary.provisional)
    assert.is_nil(summary.points[2].ci or summary.points[2].speedup_ci)
    has(summary.answers[1].caveats[1], "provisional")
    assert.is_false(sweep({ 2, 1 }, { rounds = 6 }).provisional)
  end)

  it(
    "have a speedup above 1 for more of what is maximized",
    function() assert.equal(3, sweep({ 100, 300 }, MOST_OPS).points[2].speedup) end
  )

  it("are measured against the smallest count that works", function()
    local summary = sweep { false, 4, 2 }
    assert.same({ 2, 2 }, { summary.scaling[1].baseline, summary.points[3].speedup })
  end)

  for _, all in ipairs { 0, -1 } do
    it("have a count of " .. all .. " beside the curve, as it often means all", function()
      local summary = sweep { [all] = 1, 8, 4, [4] = 2, [8] = 1 }
      local scaling, beside = summary.scaling[1], summary.points[1]
      assert.same({ 1, 8, { all } }, { scaling.baseline, scaling.recommended, scaling.beside })
      assert.same({ 8, 1 }, { beside.speedup, summary.points[3].efficiency })
      assert.is_nil(beside.efficiency)
      assert.near(0, scaling.usl.sigma, 1e-9)
      has(summary.answers[1].headline, "beside the curve: 1.00 s, a speedup of 8.00×.")
      has(headline { [all] = 1, 2 }, "Only 1 thread is on the curve")
      has(headline { [all] = 1, false }, ("Only %d threads gave a result"):format(all))
    end)
  end
end)

describe("the answer", function()
  it("is the smallest count within 5% of the best", function()
    local summary = sweep { 8, 4, 2.11, 2.1, 2, 2.5 }
    local scaling = summary.scaling[1]
    assert.same({ 1, 5, 4 }, { scaling.baseline, scaling.best, scaling.recommended })
    assert.equal(
      "Use 4 threads: 3.81× faster than 1, and more gain only 5.0%.",
      summary.answers[1].headline
    )
    assert.equal(4, summary.answers[1].point)
    has(summary.answers[1].limit, "At 4 threads the limit is ")
  end)

  it("says what more would do", function()
    assert.equal(
      "Use 2 threads: 2.00× faster than 1, and more gain nothing.",
      headline { 4, 2, 2.1 }
    )
    assert.equal("Use 1 thread: 2 are slower.", headline { 4, 5 })
    assert.equal("Use 1 thread: more gain nothing.", headline { 4, 4.1 })
    has(headline { 4, 2, false }, "Use 2 threads: 2.00× faster than 1, and more fail. ")
    has(headline({ 4, 2, 1.98 }, { jitter = 0.01 }), "more gain nothing")
  end)

  it("says when the largest count is still gaining", function()
    has(
      caveats({ 4, 2 }, { cpus = 64 }),
      "still gaining at 2 threads, the largest count tried: try more"
    )
    has(caveats({ 4, 2 }, { cpus = 2 }), "on 2 CPUs")
    has(caveats { 64, [63] = 64 / 63, [64] = 1 }, "still gaining at 64")
    assert.equal("", caveats { 4, 2, [4] = 1.97 })
  end)

  it("says when the intervals cannot tell", function()
    has(caveats({ 4, 2.15, 2, 3 }, { jitter = 0.03 }), "2 threads may be within 5% of the best")
    has(caveats({ 4, 2, 2.01 }, { jitter = 0.05 }), "3 threads may be over 5% faster")
    assert.equal("", caveats({ 4, 2.15, 2, 3 }, { jitter = 0.005 }))
  end)

  it("speaks of the axis and the objective by their names", function()
    has(headline({ [4] = 2, [8] = 1 }, { scale = "ranks" }), "Use 8 ranks: 2.00× faster than 4")
    has(headline({ 1, 2 }, { scale = "processes" }), "Use 1 process:")
    has(headline({ 1, 2 }, { scale = "batches" }), "Use batches = 1:")
    has(headline({ 1, 3 }, MOST_OPS), "3.00× higher ops than with 1")
  end)

  it("gives values where they have no ratio", function()
    assert.equal(
      "Use 2 threads: ops is 0, against -4.00 with 1, and 3 are worse.",
      headline({ -4, 0, -1, -2 }, MOST_OPS)
    )
    assert.equal("Use 1 thread: more gain nothing.", headline { 0, 0, 0, 0 })
  end)

  it("is given for each load, here on 128 CPUs", function()
    local summary = summarize {
      cpus = 128,
      axes = { threads(1, 16, 32, 64, 128, 256), { name = "load", values = { 0, 50 } } },
      measure = function(params)
        return { wall = 1 / math.min(params.threads, 128 - 1.28 * params.load) }
      end,
    }
    assert.same(
      { { load = 0 }, 128 },
      { summary.scaling[1].params, summary.scaling[1].recommended }
    )
    assert.same(
      { { load = 50 }, 64 },
      { summary.scaling[2].params, summary.scaling[2].recommended }
    )
    assert.same({ threads = 64, load = 50 }, summary.points[summary.answers[2].point].params)
  end)

  it("names the best point and the next when there is no scale axis", function()
    local summary = summarize {
      axes = { { name = "command", values = { "aaaaaaaa", "bb", "ccc" } } },
      measure = function(params) return { wall = #params.command } end,
    }
    assert.equal("The best is 'bb': 1.50× faster than 'ccc'.", summary.answers[1].headline)
    assert.same({ 4, {} }, { summary.points[2].speedup, summary.scaling })
  end)

  it("is the median when there is nothing to choose from", function()
    local summary = summarize { measure = function() return { wall = 0.25 } end }
    assert.equal("The median wall time is 250 ms, over 10 runs.", summary.answers[1].headline)
    has(headline { 1, false }, "Only 1 thread gave a result")
  end)

  it("is none when no run gave a result, and nothing is made up", function()
    local summary = sweep { false, false }
    has(summary.answers[1].headline, "No answer: every run failed. ")
    assert.same(
      { params = { threads = 1 }, n = 0, failed = 10, values = {}, metrics = {} },
      summary.points[1]
    )
    assert.equal('[{"params":{}}]', json.encode(summary.scaling))
    has(headline({ 1 }, { rounds = 0 }), "no run has finished")
    has(
      headline({ 1 }, { objective = { name = "x", direction = "minimize" } }),
      "no run gave a value for x"
    )
  end)

  it("says what ended the rounds", function()
    local results = folder.results { measure = function() return { wall = 1 } end }
    for ended, words in pairs {
      budget = "budget of 120 s",
      precision = "within ±2%",
      [false] = "unfinished",
    } do
      results.state.ended = ended or nil
      has(analysis.summarize(results).ending, words)
    end
  end)
end)

describe("the Universal Scalability Law", function()
  local function law(sigma, kappa, counts, options)
    local values = {}
    for _, n in ipairs(counts) do
      local throughput = 50 * n / (1 + sigma * (n - 1) + kappa * n * (n - 1))
      values[n] = options == MOST_OPS and throughput or 1 / throughput
    end
    return sweep(values, options).scaling[1].usl
  end

  it("is recovered from times and from throughputs, with or without a count of 1", function()
    for _, usl in ipairs {
      law(0.03, 0.0005, { 1, 2, 4, 8, 16, 32, 64, 128 }, { cpus = 128 }),
      law(0.03, 0.0005, { 8, 16, 48, 64 }, MOST_OPS),
    } do
      assert.near(0.03, usl.sigma, 1e-8)
      assert.near(0.0005, usl.kappa, 1e-10)
      assert.near(50, usl.lambda, 1e-5)
      assert.near(44.045, usl.peak, 0.001)
      has(
        usl.words,
        "a share of 3.0% that does not scale and a coherence cost of 0.0500% for each pair"
      )
      has(usl.words, "a peak near 44 threads.")
    end
  end)

  it("has no peak without a coherence cost, and keeps its coefficients in bounds", function()
    local amdahl = law(0.1, 0, { 1, 2, 4, 8 })
    assert.same({ 0 }, { amdahl.kappa, amdahl.peak })
    has(amdahl.words, "fits with a share of 10% that does not scale.")
    local superlinear = law(-0.01, 0, { 1, 2, 4, 8 })
    assert.same({ 0, 0 }, { superlinear.sigma, superlinear.kappa })
    assert.equal(1, law(1.01, 0, { 1, 2, 4, 8 }).sigma)
  end)

  it("takes no noise for a peak, and still finds one through noise", function()
    local generator, peaks = require("benchlua.base.random").new(1), { [0] = 0, [0.02] = 0 }
    local noise, usl = require "tests.support.noise", require "benchlua.measure.usl"
    local counts = { 1, 2, 4, 8, 16 }
    for kappa in pairs(peaks) do
      for _ = 1, 100 do
        local fit = usl.fit(
          counts,
          tables.map(
            counts,
            function(n)
              return noise.normal(generator, 0.02) * n / (1 + 0.1 * (n - 1) + kappa * n * (n - 1))
            end
          )
        )
        if fit and fit.peak then peaks[kappa] = peaks[kappa] + 1 end
      end
    end
    assert.is_true(peaks[0] <= 3 and peaks[0.02] >= 97)
  end)

  it("is the least-squares fit to scattered throughputs", function()
    local values = { 70, [8] = 640, [16] = 990, [32] = 1420, [64] = 1490, [128] = 1380 }
    local usl = sweep(values, MOST_OPS).scaling[1].usl
    local function misfit(fit)
      local sum = 0
      for n, x in pairs(values) do
        sum = sum + (x - fit.lambda * n / (1 + fit.sigma * (n - 1) + fit.kappa * n * (n - 1))) ^ 2
      end
      return sum
    end
    for _, name in ipairs { "sigma", "kappa", "lambda" } do
      for _, factor in ipairs { 0.9999, 1.0001 } do
        assert.is_true(misfit(usl) < misfit(tables.merge(usl, { [name] = usl[name] * factor })))
      end
    end
  end)

  it("names no peak outside the measured counts", function()
    for _, counts in ipairs { { 1, 2, 4, 8 }, { 48, 64, 96, 128 } } do
      sandbox.lacks(law(0.03, 0.0005, counts).words, "peak")
    end
  end)

  it("claims no ceiling where noise hides a peak at larger counts", function()
    local generator, noise = require("benchlua.base.random").new(1), require "tests.support.noise"
    for _ = 1, 20 do
      local values = {}
      for n = 1, 16 do
        values[n] = noise.normal(generator, 0.01) * (1 + 0.02 * (n - 1) + 0.0004 * n * (n - 1)) / n
      end
      local said = sweep(values, { cpus = 16, rounds = 1 }).scaling[1].usl.words
      has(said, "From 1 thread to 16, ")
      assert.is_nil(said:find "peak" or said:find "×" or said:find " no ")
    end
  end)

  it("is left out with under four counts, or when it fits badly", function()
    assert.is_nil(law(0.1, 0, { 1, 2, 4 }))
    assert.is_nil(sweep({ 4, 2, [4] = 2, [8] = 2 }).scaling[1].usl)
    assert.is_nil(sweep({ 4, 1, 3, 1, 5 }).scaling[1].usl)
  end)
end)
