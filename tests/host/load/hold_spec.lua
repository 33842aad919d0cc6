local audit = require "benchlua.host.load.audit"
local core = require "benchlua.core"
local hold = require "benchlua.host.load.hold"
local shortfall = require "benchlua.host.load.shortfall"

local STEP = 0.025

-- One CPU whose idle time is read in whole steps of 10 ms. Returns the total in each step.
local function simulate(target, seconds, others_at)
  local controller, time, idle, own, totals = hold.new(), 0, math.random(), 0, {}
  for step = 1, seconds / STEP do
    local share = controller:steer(time, time - idle // 0.01 * 0.01 - own, target)
    local others = others_at(time)
    local got = math.min(share, math.max(0.5, 1 - others))
    totals[step] = { total = math.min(1, others + got), share = share }
    time, own, idle = time + STEP, own + got * STEP, idle + (1 - totals[step].total) * STEP
  end
  return function(from, to, key)
    local sum, first, last = 0, math.floor(from / STEP + 1.5), math.floor(to / STEP + 0.5)
    for step = first, last do
      sum = sum + totals[step][key or "total"]
    end
    return sum / (last - first + 1)
  end
end

describe("the hold controller", function()
  before_each(function() math.randomseed(7) end)

  it("fills up to the target, whatever the others use", function()
    for _ = 1, 30 do
      local target = 0.1 + 0.85 * math.random()
      local others = (target - 0.05) * math.random()
      assert.near(target, simulate(target, 6, function() return others end)(1, 6), 0.003)
    end
  end)

  it("is back within 5 points a quarter second after a step, and stays", function()
    for _ = 1, 30 do
      local mean = simulate(0.6, 6, function(time) return time >= 2 and time < 4 and 0.5 or 0 end)
      for from = 0.25, 1.8, 0.1 do
        assert.near(0.6, mean(2 + from, 2.1 + from), 0.05)
        assert.near(0.6, mean(4 + from, 4.1 + from), 0.05)
      end
    end
  end)

  it("rests above the target, and owes nothing afterwards", function()
    local mean = simulate(0.6, 5, function(time) return time < 3 and 0.9 or 0 end)
    assert.equal(0, mean(0.5, 3, "share"))
    assert.near(0.6, mean(3.3, 4), 0.01)
  end)

  it("burns nothing at 0, and never rests at 100", function()
    assert.equal(0, simulate(0, 2, function() return 0 end)(0, 2, "share"))
    assert.equal(1, simulate(1, 2, function() return 0.3 end)(0.2, 2, "share"))
  end)
end)

describe("a shortfall", function()
  local function cause(mode, target, own, total, seconds, throttled)
    local stats = {
      { cpu = core.cpus()[1], own = own, total = total },
      mode = mode,
      target = target,
      own = own,
      total = total,
      seconds = seconds or 5,
    }
    return shortfall.cause(stats, { options = {}, resolution = 0.01 }, throttled)
  end

  it("is more than 2 points, and has its cause", function()
    assert.is_nil(cause("add", 60, 58.1, 100))
    assert.matches("fair share", cause("add", 60, 57.9, 100))
    assert.matches("quota", cause("add", 60, 30, 30, 5, true))
    assert.matches("steal time", cause("add", 60, 30, 30))
  end)

  it("is not a hold that rests above its target, or a meter's step in a short run", function()
    assert.is_nil(cause("hold", 60, 0, 100))
    assert.is_nil(cause("hold", 60, 55, 55, 0.1))
    assert.is_string(cause("hold", 60, 55, 55, 5))
  end)
end)

describe("the audit of a meter", function()
  before_each(function() math.randomseed(7) end)

  -- A burner alone at 60%. `idle_in` gives the idle time that the meter adds in one step.
  local function fails(seconds, idle_in, skew)
    local judge, idle, iowait = audit.new(), math.random(), math.random()
    for step = 1, seconds / STEP do
      local rest, time, late = idle_in(), step * STEP, (skew or 0) * math.random()
      idle, iowait = idle + 0.7 * rest, iowait + 0.3 * rest
      local busy = time - idle // 0.01 * 0.01 - iowait // 0.01 * 0.01
      judge:check(time, busy - 0.6 * (time + late), late)
    end
    return judge.failed == true
  end

  it("passes an exact one for an hour, in spite of rounding, drift and late readings", function()
    assert.is_false(fails(3600, function() return 0.4 * STEP * 1.001 end, 0.1))
  end)

  it("fails one that counts idle time twice, or samples it at ticks", function()
    assert.is_true(fails(1, function() return 0.46 * STEP end))
    assert.is_true(fails(5, function()
      local ticks = 0
      for _ = 1, 5 do
        ticks = ticks + (math.random() < 0.4 and 1 or 0)
      end
      return ticks * STEP / 5
    end))
  end)
end)

describe("a hold that reads its target", function()
  local function doubt(fields)
    local stats = { { steal = fields.steal }, mode = fields.mode or "hold", source = "idle" }
    stats.target, stats.seconds = fields.target or 60, fields.seconds or 5
    stats.is_inexact = fields.is_inexact
    return shortfall.doubt(stats)
  end

  it("is doubted for an inexact meter, and for steal that the meter counts", function()
    assert.matches("idle meter showed less", doubt { is_inexact = true })
    assert.matches("steal time", doubt { steal = 3 })
  end)

  it("is not doubted where the meter has no say, or for one step of steal", function()
    assert.is_nil(doubt { is_inexact = true, target = 100 })
    assert.is_nil(doubt { steal = 30, mode = "add" })
    assert.is_nil(doubt { steal = 10, seconds = 0.1 })
  end)
end)
