local analysis = require "benchlua.report.summary"
local json = require "benchlua.base.json"
local noise = require "tests.support.noise"
local point = require "benchlua.model.point"
local random = require "benchlua.base.random"
local sandbox = require "tests.support.sandbox"
local simulate = require "tests.support.simulate"
local strategy = require "benchlua.strategy"
local tables = require "benchlua.base.tables"

local THREADS = { simulate.threads(1, 2, 3, 4) }

-- Its points are conditions, so none competes with another.
local SIZES = { { name = "size", values = { 1, 2, 3, 4 } } }

local function steady() return { wall = 1 } end

local function noisy(size)
  local generator = random.new(1)
  return function() return { wall = noise.normal(generator, size) } end
end

-- The number of runs, and what ended them.
local function outcome(plan, measure)
  local results = simulate.results { axes = SIZES, plan = plan, measure = measure }
  return { #results.runs, results.state.ended }
end

local function course(runs)
  return tables.map(
    runs,
    function(run) return ("%d %s %s"):format(run.round, point.key(run.params), run.status) end
  )
end

-- A sweep over the counts that `walls` has, on 8 CPUs.
local function sweep(walls, plan, options)
  local counts = tables.keys(walls)
  table.sort(counts)
  local results = simulate.results(tables.merge({
    axes = { simulate.threads(table.unpack(counts)) },
    plan = tables.merge({ budget = 1e6 }, plan or {}),
    cpus = 8,
    measure = function(params) return { wall = walls[params.threads] } end,
  }, options or {}))
  local summary, at = analysis.summarize(results), {}
  for _, each in ipairs(summary.points) do
    at[each.params.threads] = each
  end
  return at, summary, results
end

local function threads_of(trials)
  return table.concat(tables.map(trials, function(trial) return trial.params.threads end))
end

describe("a sweep of a long job", function()
  it("expects a smaller count's run to last as long, since it is stopped too", function()
    local plan = { budget = 50, firm_budget = true, progress = { pattern = "(%d+)" } }
    assert.equal(1, sweep({ [1] = 20, [8] = 20 }, plan)[1].n)
  end)
end)

describe("a strategy with fixed runs", function()
  local function order(seed)
    local options = { axes = THREADS, plan = { runs = 3 }, seed = seed, measure = steady }
    return threads_of(simulate.results(options).runs)
  end

  it("runs every point once a round, in an order that only the seed decides", function()
    assert.equal("132413423412", order(42))
    assert.not_equal(order(42), order(43))
  end)

  it("gives one round alone the order that it has among the others", function()
    local experiment = simulate.experiment { axes = THREADS, plan = { runs = 3 }, seed = 42 }
    local trials = strategy.one_round(experiment, {}, 3):next({}, math.huge)
    assert.equal("3412", threads_of(trials))
  end)

  it("gives a batch in that order too, and then only what has not come back", function()
    local experiment = simulate.experiment { axes = THREADS, plan = { runs = 3 }, seed = 42 }
    local rounds = strategy.rounds(experiment, {})
    local trials = rounds:next({}, math.huge)
    assert.same({ "132413423412", "13241" }, { threads_of(trials), threads_of(rounds:next({}, 5)) })
    local runs = tables.map(
      { 12, 1, 6, 7 },
      function(index)
        return tables.merge(trials[index], { status = index == 7 and "interrupted" or "ok" })
      end
    )
    assert.equal("324142341", threads_of(rounds:next(runs, math.huge)))
    assert.same({}, rounds:state())
  end)

  it("gives every point every run, whatever the budget and however slow it is", function()
    local plan = { runs = 12, budget = 1, firm_budget = true }
    local at, summary = sweep({ [1] = 1, [8] = 1, [16] = 900 }, plan, { seconds_left = 1 })
    assert.same({ 12, 12, 12, "runs" }, { at[1].n, at[8].n, at[16].n, summary.ended })
  end)

  it("makes up for the runs that points lack after a race", function()
    local walls = { [1] = 8, [2] = 4, [8] = 1, [16] = 900 }
    local _, _, raced = sweep(walls)
    local at = sweep(walls, { runs = 7 }, { stored = raced.runs })
    assert.same({ 7, 7, 10, 7 }, { at[1].n, at[2].n, at[8].n, at[16].n })
  end)
end)

describe("a strategy of points that do not compete", function()
  it("ends after ten rounds that are precise", function()
    assert.same({ 40, "precision" }, outcome({}, steady))
    assert.same({ 40, "precision" }, outcome({}, function() return { wall = 0 } end))
  end)

  it("goes on with all until the noisiest is precise", function()
    local rough = noisy(0.1)
    local summary = analysis.summarize(simulate.results {
      axes = SIZES,
      plan = { budget = 1e6 },
      measure = function(params) return params.size == 3 and rough() or steady() end,
    })
    local noisiest = summary.points[3]
    assert.equal("precision", summary.ended)
    assert.is_true(noisiest.n > 40 and noisiest.ci[2] - noisiest.ci[1] <= 0.04 * noisiest.median)
    assert.equal(noisiest.n, summary.points[1].n)
  end)

  it("does min_runs whatever the budget, and never more than max_runs", function()
    assert.same({ 16, "budget" }, outcome({ min_runs = 4, budget = 1, firm_budget = true }, steady))
    assert.same({ 28, "precision" }, outcome({ min_runs = 7 }, steady))
    assert.same({ 24, "precision" }, outcome({ min_runs = 2 }, steady))
    assert.same({ 12, "max_runs" }, outcome({ max_runs = 3 }, steady))
    assert.same({ 60, "max_runs" }, outcome({ max_runs = 15 }, noisy(0.3)))
  end)

  it("does not wait for points that give no results", function()
    local function failing(rule)
      return function(...) return rule(...) and { status = "failed", wall = 0.001 } or steady() end
    end
    assert.same({ 33, "precision" }, outcome({}, failing(function(p) return p.size == 2 end)))
    assert.same({ 12, "runs" }, outcome({}, failing(function() return true end)))
    assert.same({ 40, "runs" }, outcome({}, failing(function(_, round) return round > 1 end)))
    local no_such_metric = { objective = { name = "ops", direction = "maximize" } }
    assert.same({ 12, "runs" }, outcome(no_such_metric, steady))
  end)
end)

describe("a race", function()
  local WALLS = { [1] = 8, [2] = 4, [4] = 2, [6] = 1.08, [8] = 1, [16] = 1.6, [32] = 50 }

  it("begins with the count that fills the machine, and goes outwards from it", function()
    local _, _, results = sweep(WALLS)
    local order = tables.map(
      results.runs,
      function(run) return run.round == 1 and run.params.threads or nil end
    )
    assert.same({ 8, 6, 4, 16, 2, 1, 32 }, order)
  end)

  it("repeats the winner, the close ones and the baseline, and not the beaten", function()
    local at, summary = sweep(WALLS)
    assert.same({ 10, 6, 6 }, { at[8].n, at[6].n, at[1].n })
    assert.same({ 1, 1, 1 }, { at[2].n, at[4].n, at[16].n })
    assert.same({ "precision", false }, { summary.ended, summary.provisional })
    assert.is_table(at[8].speedup_ci)
  end)

  it("lets the slowest run finish, also beyond the default budget", function()
    assert.equal(50, sweep(WALLS)[32].median)
    assert.equal(9000, sweep({ [8] = 1, [32] = 9000 }, { budget = 120 })[32].median)
  end)

  it("cuts off a run that has lost by far if asked, as no time and no failure", function()
    local at, summary = sweep(WALLS, { cut_off = true })
    assert.same({ 0, 0, 2.25 }, { at[32].n, at[32].failed, at[32].bound })
    assert.is_nil(at[32].median)
    assert.same({}, summary.warnings)
    sandbox.has(
      summary.answers[1].headline,
      "These were cut off early, so they have no measured time: 32 threads after 2.25 s."
    )
  end)

  it("answers from a bound alone that more are slower", function()
    local _, summary = sweep({ [8] = 1, [32] = 50 }, { cut_off = true })
    sandbox.has(summary.answers[1].headline, "Use 8 threads: more are slower.")
  end)

  it("cuts off neither the baseline, nor with min_runs, nor for another objective", function()
    assert.equal(900, sweep({ [1] = 900, [8] = 1 }, { cut_off = true })[1].median)
    assert.equal(50, sweep(WALLS, { min_runs = 1, cut_off = true })[32].median)
    local goal = { name = "wall", direction = "maximize" }
    assert.equal(50, sweep(WALLS, { objective = goal, cut_off = true })[32].median)
  end)

  it("finds the best choice of the smallest count for a baseline, whatever the seed", function()
    for seed = 1, 8 do
      local summary = analysis.summarize(simulate.results {
        axes = { simulate.threads(1, 8), { name = "way", values = { 1, 2 } } },
        plan = { choose = { "way" }, budget = 1e9 },
        cpus = 8,
        seed = seed,
        measure = function(p) return { wall = 40 * p.way / p.threads } end,
      })
      assert.equal(8, summary.choice[1].speedup)
    end
  end)

  it("allows for the work that grows with the count", function()
    local at, summary = sweep({ [1] = 1, [8] = 1.1, [64] = 4 }, { weak = true })
    assert.same({ 4, 64 }, { at[64].median, summary.scaling[1].recommended })
  end)

  it("is run among the points that keep the limits", function()
    local function measure(p) return { wall = WALLS[p.threads], metrics = { p99 = p.threads } } end
    local at, summary = sweep(WALLS, { at_most = { p99 = 4 } }, { measure = measure })
    assert.same({ 4, false }, { summary.scaling[1].recommended, summary.provisional })
    assert.same({ 10, 3 }, { at[4].n, at[8].n })
  end)

  it("is not lost by the very first run, which meets cold caches", function()
    local function measure(p, round)
      return { wall = WALLS[p.threads] * (round == 1 and p.threads == 8 and 3 or 1) }
    end
    local _, summary = sweep(WALLS, {}, { measure = measure })
    assert.equal(8, summary.scaling[1].recommended)
  end)

  it("widens the interval of a winner that many others could have been", function()
    local function width(blocks)
      local results = simulate.results {
        axes = { simulate.threads(1), { name = "block", values = blocks } },
        plan = { choose = { "block" }, min_runs = 20, max_runs = 20, budget = 1e6 },
        measure = function(p, round) return { wall = 1 + round / 1000 + p.block / 1e6 } end,
      }
      local interval = simulate.winner(results).ci
      return interval[2] - interval[1]
    end
    assert.is_true(width { 1, 2, 3, 4, 5, 6, 7, 8 } > width { 1 } + 0.001)
  end)

  it("takes the same course from wherever it is resumed", function()
    local function options(more)
      return tables.merge({
        axes = { simulate.search(1, 64), { name = "load", values = { 0, 30 } } },
        plan = { budget = 25, firm_budget = true, cut_off = true },
        cpus = 16,
        measure = function(p, round)
          local generator = random.new(p.threads + p.load, round)
          local crowding = p.threads > 40 and 20 or 1
          return { wall = crowding * 3 * noise.normal(generator, 0.05) / math.min(p.threads, 11) }
        end,
      }, more or {})
    end
    local whole = simulate.results(options())
    assert.is_table(tables.find(whole.runs, function(run) return run.status == "cut-off" end))
    for count = 1, #whole.runs do
      local stored = json.decode(json.encode(table.move(whole.runs, 1, count, 1, {})))
      local resumed = simulate.results(options { stored = stored })
      assert.same(course(whole.runs), course(resumed.runs))
      assert.same(whole.state, resumed.state)
      -- A strategy that gets these runs all at once, or twice, gives the same trial.
      local fresh, following = strategy.rounds(whole.experiment, {}), whole.runs[count + 1] or {}
      for _ = 1, 2 do
        local trial = fresh:next(stored)[1] or {}
        assert.same({ following.round, following.params }, { trial.round, trial.params })
      end
    end
  end)
end)

describe("a budget", function()
  local WALLS = { [1] = 8, [2] = 4, [4] = 2, [8] = 1 }

  local function spent(results) return results.runs[#results.runs].elapsed end

  it("is kept on steady runs, whatever its size and the time between the runs", function()
    for budget = 2, 60 do
      local plan = { budget = budget, firm_budget = true, precision = -1 }
      local _, summary, results = sweep(WALLS, plan, { overhead = 0.2 })
      assert.equal("budget", summary.ended)
      assert.is_true(spent(results) <= (budget < 5 and 1.15 or 1) * budget + 1e-9, budget)
      assert.is_true(spent(results) > budget - 1.21, budget)
    end
  end)

  it("gives the best answer so far, and says what was not tried", function()
    local _, summary = sweep(WALLS, { budget = 6, firm_budget = true })
    assert.same({ 8, true }, { summary.scaling[1].recommended, summary.provisional })
    sandbox.has(summary.answers[1].headline, "Not tried: 1 thread and 2 threads.")
    sandbox.has(summary.answers[1].headline, "--budget")
  end)

  it("cuts off a run that outlasts it", function()
    local at, _, results = sweep({ [8] = 1, [4] = 900 }, { budget = 10, firm_budget = true })
    assert.near(10.3, spent(results), 1e-9)
    assert.near(9.3, at[4].bound, 1e-9)
  end)

  it("says so if it is too short for one run", function()
    for _, is_firm in ipairs { true, false } do
      local _, summary = sweep(WALLS, { budget = 0.5, firm_budget = is_firm })
      sandbox.has(summary.answers[1].headline, "The budget of 0.5 s is too short for one run.")
    end
  end)

  it("lets every point have its first run if nobody gave it", function()
    assert.same({ 4, "budget" }, outcome({ budget = 2 }, steady))
    assert.same({ 9, "budget" }, outcome({ budget = 9 }, steady))
  end)

  it("keeps time back for the extra runs", function()
    local plan = { budget = 100, precision = -1, explain = "within_budget" }
    local _, _, results = sweep({ [1] = 2, [2] = 1 }, plan)
    assert.equal(100 - 7 * (2 + 1) - 3, spent(results))
  end)

  it("keeps time back for the report on thousands of points, if the user gave it", function()
    local axes = tables.map(
      { "a", "b", "c", "d", "e" },
      function(name) return { name = name, values = { 1, 2, 3, 4, 5, 6 } } end
    )
    local function seconds(plan)
      return strategy.rounds(simulate.experiment { axes = axes, plan = plan }, {}).budget.seconds
    end
    assert.near(63, seconds { budget = 70, firm_budget = true }, 1)
    assert.same({ 2, 70 }, { seconds { budget = 4, firm_budget = true }, seconds { budget = 70 } })
  end)

  it("stops a warm-up to make room only if the user gave it", function()
    local function limits(plan)
      local experiment = simulate.experiment { axes = SIZES, plan = plan }
      return { strategy.rounds(experiment, {}, 1000).budget:warmup_limits() }
    end
    assert.same({ 500, 1000 }, limits {})
    assert.same({ 50, 50 }, limits { budget = 100, firm_budget = true })
  end)

  it("is capped by the time that the machine is there", function()
    local _, summary, results = sweep(WALLS, { budget = 120 }, { seconds_left = 6 })
    assert.is_true(spent(results) <= 6)
    sandbox.has(summary.ending, "the allocation")
  end)
end)

describe("a strategy's outlook", function()
  -- What it says before each run. Each takes a second.
  local function outlooks(plan, axes)
    local experiment = simulate.experiment { axes = axes or SIZES, plan = plan }
    local rounds, runs, seen = strategy.rounds(experiment, {}), {}, {}
    while rounds:next(runs)[1] do
      seen[#seen + 1] = rounds:outlook()
      local run = { run = #seen, status = "ok", wall = 1, elapsed = #seen }
      runs[#seen] = tables.merge(rounds:next(runs)[1], run)
    end
    return seen
  end

  it("counts down exactly with fixed runs", function()
    for index, outlook in ipairs(outlooks { runs = 3 }) do
      assert.same({ done = index - 1, runs = 13 - index, is_exact = true }, outlook)
    end
  end)

  it("knows the end after the first run: ten rounds, or what the budget allows", function()
    assert.same({ done = 1, runs = 39, seconds = 39, is_exact = false }, outlooks({})[2])
    assert.same({ done = 1, runs = 8, seconds = 8, is_exact = false }, outlooks({ budget = 9 })[2])
    assert.equal(19, outlooks({ budget = 9, min_runs = 5 })[2].seconds)
  end)

  it("expects more for as long as a search goes on", function()
    for _, outlook in ipairs(outlooks({}, { simulate.search(1, 16) })) do
      assert.is_true(math.type(outlook.runs) == "integer" and outlook.runs > 0)
      assert.is_false(outlook.is_exact)
    end
  end)
end)
