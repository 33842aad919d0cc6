local core = require "benchlua.core"
local hold = require "benchlua.load.hold"
local shortfall = require "benchlua.load.shortfall"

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
