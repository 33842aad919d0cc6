local objective = require "benchlua.model.objective"
local random = require "benchlua.base.random"
local stats = require "benchlua.base.stats"

local function one_to(n)
  local values = {}
  for value = 1, n do
    values[value] = value
  end
  return values
end

describe("medians", function()
  it("take the middle, or halfway between the two there, and leave the list alone", function()
    local values = { 9, 1, 4, 2 }
    assert.equal(3, stats.median(values))
    assert.same({ 9, 1, 4, 2 }, values)
    assert.equal(4, stats.median { 9, 1, 4 })
    assert.is_nil(stats.median {})
  end)

  it("have the intervals of the sign test's tables", function()
    assert.is_nil(stats.interval(one_to(5)))
    for n, rank in pairs {
      [6] = 1,
      [8] = 1,
      [9] = 2,
      [10] = 2,
      [20] = 6,
      [100] = 40,
      [1000] = 469,
      [10000] = 4902,
    } do
      assert.same({ rank, n + 1 - rank }, stats.interval(one_to(n)))
    end
  end)

  it("have a ratio whose interval takes in the doubt of both", function()
    local exact, loose = { median = 2, ci = { 2, 2 } }, { median = 4, ci = { 2, 8 } }
    local ratio, interval = stats.ratio(loose, exact)
    assert.equal(2, ratio)
    assert.near(1, interval[1], 1e-9)
    assert.near(4, interval[2], 1e-9)
    assert.near(2 ^ math.sqrt(2), select(2, stats.ratio(loose, loose))[2], 1e-9)
  end)

  it("have no ratio unless both are positive", function()
    assert.is_nil(stats.ratio({ median = 1 }, { median = 0 }))
    assert.is_nil(stats.ratio({ median = -1 }, { median = -2 }))
  end)
end)

describe("the random generator", function()
  it("gives SplitMix64's reference sequence, on which stored experiments depend", function()
    local generator = random.new(0)
    assert.equal((0xe220a8397b1dcdaf >> 11) / 2 ^ 53, generator:uniform())
    assert.equal((0x6e789e6aa1b965f4 >> 11) / 2 ^ 53, generator:uniform())
  end)

  it("shuffles into every order equally often", function()
    local counts = {}
    for stream = 1, 6000 do
      local order = table.concat(random.new(7, stream):shuffle { 1, 2, 3 })
      counts[order] = (counts[order] or 0) + 1
    end
    for _, order in ipairs { "123", "132", "213", "231", "312", "321" } do
      assert.near(1000, counts[order], 120)
    end
  end)
end)

describe("an objective", function()
  local wall, ops =
    { name = "wall", direction = "minimize" }, { name = "ops", direction = "maximize" }

  it("is a field or a metric of a run that went well", function()
    local run = { status = "ok", wall = 2, metrics = { ops = 5 } }
    assert.same({ 2, 5 }, { objective.of(wall, run), objective.of(ops, run) })
    assert.is_nil(objective.of({ name = "round" }, { status = "ok", round = 1, metrics = {} }))
    assert.is_nil(objective.of(wall, { status = "timeout", wall = 2 }))
  end)

  it("counts a loss the right way round, also below zero", function()
    assert.equal(0.5, objective.loss(wall, 3, 2))
    assert.equal(-0.5, objective.loss(ops, 3, 2))
    assert.equal(0.5, objective.loss(ops, -3, -2))
    assert.equal(0, objective.loss(wall, 0, 0))
  end)
end)
