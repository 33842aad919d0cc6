local compare = require "benchlua.app.compare"
local folder = require "tests.support.folder"
local gates = require "benchlua.measure.gate"
local random = require "benchlua.base.random"
local shift = require "benchlua.measure.shift"
local simulate = require "tests.support.simulate"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

-- A point for each of `values`, which fails where that is false. Its rounds span ±`spread`.
local function results(values, options)
  options = options or {}
  local rounds = options.rounds or 10
  return folder.results(tables.merge({
    axes = { { name = "threads", values = tables.keys(values) } },
    measure = function(params, round)
      local value = values[params.threads]
      if not value then return { status = "failed" } end
      value = value + (options.spread or 0.01) * (2 * round - rounds - 1) / rounds
      return { wall = value, metrics = { ops = value } }
    end,
  }, options))
end

local function compared(old, new, options)
  return compare.results(results(old, options), results(new, options))
end

local function verdicts(...)
  return tables.map(compared(...).changes, function(change) return change.verdict end)
end

local function gate(...) return gates.of(compared(...), 0.05).outcome end

local MOST_OPS = { plan = { objective = { name = "ops", direction = "maximize" } } }

describe("the interval of a shift", function()
  it("lies at the differences that Mann and Whitney's tables give", function()
    local generator = random.new(1)
    local function draw(n)
      local values = {}
      for index = 1, n do
        values[index] = generator:uniform()
      end
      return stats.sorted(values)
    end
    -- The sizes, the tail, and the critical U; the last is beyond the exact count.
    for _, case in ipairs {
      { 4, 4, 0.025, 0 },
      { 10, 10, 0.025, 23 },
      { 10, 10, 0.005, 16 },
      { 5, 20, 0.025, 20 },
      { 20, 20, 0.025, 127 },
      { 60, 60, 0.025, 1425 },
    } do
      local from, to, all = draw(case[1]), draw(case[2]), {}
      for _, a in ipairs(from) do
        tables.append(all, tables.map(to, function(b) return b - a end))
      end
      table.sort(all)
      assert.same({ all[case[4] + 1], all[#all - case[4]] }, shift.interval(from, to, case[3]))
    end
    assert.is_nil(shift.interval(draw(3), draw(4), 0.025))
  end)

  it(
    "is exact when the values do not vary",
    function() assert.same({ 2, 2 }, shift.interval({ 1, 1, 1, 1 }, { 3, 3, 3, 3 }, 0.025)) end
  )
end)

describe("a comparison", function()
  it("gives each ratio with its interval and verdict", function()
    assert.same({ "worse", "better", "same" }, verdicts({ 1, 1, 1 }, { 1.2, 0.8, 1.002 }))
    local change = compared({ 1 }, { 1.2 }).changes[1]
    assert.near(1.2, change.ratio, 1e-9)
    assert.is_true(change.interval[1] > 1.19 and change.interval[2] < 1.21)
  end)

  it("knows that less is worse when maximizing, also below zero", function()
    assert.same({ "better", "worse", "worse" }, verdicts({ 1, 1, -1 }, { 2, 0.5, -2 }, MOST_OPS))
    assert.near(-1, compared({ -1 }, { -2 }, MOST_OPS).changes[1].difference, 1e-9)
  end)

  it("asks for more evidence, the more points there are", function()
    local old, new = { 1 }, { 1.008 }
    assert.equal("worse", verdicts(old, new)[1])
    for count = 2, 50 do
      old[count], new[count] = 1, 1
    end
    assert.equal("same", verdicts(old, new)[1])
    assert.near(0.998, compared(old, new).confidence, 1e-9)
  end)

  it("lists points on one side only, and how the machines differ", function()
    local found =
      compare.results(results { 1, 1 }, results({ 1, [4] = 1 }, { machine = { kernel = "6.9" } }))
    local function names(points)
      return tables.map(points, function(it) return it.name end)
    end
    assert.same(
      { { "2 threads" }, { "4 threads" } },
      { names(found.only_old), names(found.only_new) }
    )
    assert.same({ "kernel, from 6.1.0 to 6.9" }, found.machine)
  end)

  it("refuses different objectives", function()
    assert.error_matches(
      function() compare.results(results { 1 }, results({ 1 }, MOST_OPS)) end,
      "the old results minimize wall, and the new ones maximize ops"
    )
  end)
end)

describe("the gate", function()
  it("fails only on a slowdown that is both clear and above the limit", function()
    assert.equal("failed", gate({ 1, 1 }, { 0.5, 1.06 }))
    assert.equal("passed", gate({ 1, 1 }, { 0.5, 1.04 }))
    assert.equal("passed", gate({ 1 }, { 1.1 }, { spread = 0.5 }))
    assert.equal("failed", gate({ 0 }, { 1 }, { spread = 0 }))
  end)

  it("fails on a point that now fails, but not on one that failed before", function()
    assert.equal("failed", gate({ 1, 1 }, { 1, false }))
    assert.equal("passed", gate({ 1, false, false }, { 1, false, 1 }))
  end)

  it("does not pass what it cannot see", function()
    assert.equal("undecided", gate({ 1 }, { 9 }, { rounds = 3 }))
    assert.equal("undecided", gate({ 1 }, { [2] = 1 }))
    assert.equal("undecided", gate({ false }, { false }))
    local lacking = results({ 1, 1 }, MOST_OPS)
    for _, run in ipairs(lacking.runs) do
      if run.params.threads == 2 then run.metrics = {} end
    end
    assert.equal(
      "undecided",
      gates.of(compare.results(results({ 1, 1 }, MOST_OPS), lacking), 0.05).outcome
    )
  end)

  it("judges searches, whose beaten points have few runs", function()
    local function searched(factor)
      return simulate.results {
        axes = { simulate.search(1, 64) },
        measure = function(params) return { wall = factor / math.min(params.threads, 8) } end,
      }
    end
    assert.equal("passed", gates.of(compare.results(searched(1), searched(1)), 0.05).outcome)
    assert.equal("failed", gates.of(compare.results(searched(1), searched(2)), 0.05).outcome)
  end)
end)
