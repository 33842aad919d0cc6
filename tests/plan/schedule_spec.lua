local json = require "benchlua.base.json"
local noise = require "tests.support.noise"
local random = require "benchlua.base.random"
local schedule = require "benchlua.plan.schedule"
local simulate = require "tests.support.simulate"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local AXES = { simulate.threads(1, 2, 3, 4) }

local function steady() return { wall = 1 } end

local function noisy(size)
  local generator = random.new(1)
  return function() return { wall = noise.normal(generator, size) } end
end

-- The number of rounds, and what ended them.
local function outcome(plan, measure)
  local results = simulate.results { axes = AXES, plan = plan, measure = measure }
  return { #results.runs / 4, results.state.ended }
end

local function order(points)
  return table.concat(tables.map(points, function(params) return params.threads end))
end

describe("a schedule", function()
  it(
    "runs every point once a round, in an order that only the seed and the round decide",
    function()
      local experiment = simulate.experiment { axes = AXES, plan = { runs = 3 }, seed = 42 }
      local rounds, orders = schedule.new(experiment), {}
      for points, round in rounds.next_round, rounds do
        orders[round] = order(points)
        assert.same(points, schedule.round(experiment, round))
      end
      assert.same({ "1324", "1342", "3412" }, orders)
      experiment.seed = 43
      assert.not_equal(orders[1], order(schedule.round(experiment, 1)))
    end
  )

  it(
    "has one point when there are no axes",
    function() assert.same({ {} }, schedule.warmup_points(simulate.experiment {})) end
  )

  it(
    "keeps to fixed runs, whatever the budget and the precision",
    function() assert.same({ 12, "runs" }, outcome({ runs = 12, budget = 1 }, steady)) end
  )

  it("ends after ten rounds that are precise", function()
    assert.same({ 10, "precision" }, outcome({}, steady))
    assert.same({ 10, "precision" }, outcome({}, function() return { wall = 0 } end))
  end)

  it("goes on until the noisiest point is precise", function()
    local rough = noisy(0.1)
    local results = simulate.results {
      axes = AXES,
      plan = { budget = 1e6 },
      measure = function(params) return params.threads == 3 and rough() or steady() end,
    }
    local values = stats.sorted(
      tables.map(results.runs, function(run) return run.params.threads == 3 and run.wall or nil end)
    )
    local ci = stats.interval(values)
    assert.equal("precision", results.state.ended)
    assert.is_true(#values > 40 and (ci[2] - ci[1]) / 2 <= 0.02 * stats.median(values))
  end)

  it("ends with the round in which the budget is spent, and does one at least", function()
    assert.same({ 3, "budget" }, outcome({ budget = 9 }, steady))
    assert.same({ 1, "budget" }, outcome({ budget = 0 }, steady))
  end)

  it("does min_runs whatever the budget, and never more than max_runs", function()
    assert.same({ 4, "budget" }, outcome({ min_runs = 4, budget = 1 }, steady))
    assert.same({ 7, "precision" }, outcome({ min_runs = 7 }, steady))
    assert.same({ 6, "precision" }, outcome({ min_runs = 2 }, steady))
    assert.same({ 3, "max_runs" }, outcome({ max_runs = 3 }, steady))
    assert.same({ 15, "max_runs" }, outcome({ max_runs = 15 }, noisy(0.3)))
  end)

  it("does not wait for points that give no results", function()
    local function failing(rule)
      return function(...) return rule(...) and { status = "failed", wall = 0.001 } or steady() end
    end
    assert.same(
      { 10, "precision" },
      outcome({}, failing(function(params) return params.threads == 2 end))
    )
    assert.same({ 10, "runs" }, outcome({}, failing(function() return true end)))
    assert.same({ 11, "runs" }, outcome({}, failing(function(_, round) return round > 1 end)))
    assert.same(
      { 10, "runs" },
      outcome({ objective = { name = "ops", direction = "maximize" } }, steady)
    )
  end)

  it("takes the same course when stored runs are replayed", function()
    local rough = noisy(0.05)
    local results = simulate.results {
      axes = { simulate.search(1, 64), { name = "load", values = { 0, 30 } } },
      measure = function(params) return { wall = rough().wall / math.min(params.threads, 11) } end,
    }
    local stored = json.decode(json.encode(results))
    local rounds, count = schedule.new(stored.experiment), 0
    for points, round in rounds.next_round, rounds do
      for _, params in ipairs(points) do
        count = count + 1
        assert.same({ stored.runs[count].round, stored.runs[count].params }, { round, params })
        rounds:record(stored.runs[count])
      end
    end
    assert.equal(#stored.runs, count)
    assert.same(stored.state, rounds:state())
  end)
end)

describe("a schedule's outlook", function()
  -- What it says after each run, each of which takes a second.
  local function outlooks(plan, axes)
    local rounds, seen = schedule.new(simulate.experiment { axes = axes or AXES, plan = plan }), {}
    for points in rounds.next_round, rounds do
      for _, params in ipairs(points) do
        rounds:record { params = params, status = "ok", wall = 1, elapsed = #seen + 1 }
        seen[#seen + 1] = { rounds:outlook() }
      end
    end
    return seen
  end

  it("counts down exactly with fixed runs", function()
    for index, outlook in ipairs(outlooks { runs = 3 }) do
      assert.same({ 12 - index, true }, outlook)
    end
  end)

  it("expects ten rounds, or what the budget allows", function()
    assert.same({ 39, false }, outlooks({})[1])
    assert.same({ 11, false }, outlooks({ budget = 9 })[1])
    assert.same({ 19, false }, outlooks({ budget = 9, min_runs = 5 })[1])
  end)

  it("expects more while a search goes on", function()
    local seen = outlooks({ runs = 5 }, { simulate.search(1, 16) })
    assert.same({ 0, true }, seen[#seen])
    for index = 1, #seen - 1 do
      assert.is_true(math.type(seen[index][1]) == "integer" and seen[index][1] > 0)
    end
    assert.is_false(seen[1][2])
  end)
end)
