-- How often the intervals hold the true value, on simulated noise whose median is known.

package.path = "./?.lua;" .. package.path
local analysis = require "benchlua.analysis"
local figures = require "tests.support.figures"
local noise = require "tests.support.noise"
local random = require "benchlua.base.random"
local simulate = require "tests.support.simulate"

local TRIALS, SPEEDUP = 1000, 1.8

local function holds(interval, truth) return interval[1] <= truth and truth <= interval[2] end

-- Percentages, for the median and for the speedup.
local function coverage(shape, size, plans)
  local generator, medians, speedups = random.new(1), 0, 0
  for trial = 1, TRIALS do
    local results = simulate.results {
      axes = { simulate.threads(1, 2) },
      plan = plans[trial % #plans + 1],
      measure = function(params)
        return { wall = noise[shape](generator, size) / (params.threads == 2 and SPEEDUP or 1) }
      end,
    }
    local second = analysis.summarize(results).points[2]
    medians = medians + (holds(second.ci, 1 / SPEEDUP) and 1 or 0)
    speedups = speedups + (holds(second.speedup_ci, SPEEDUP) and 1 or 0)
  end
  return 100 * medians / TRIALS, 100 * speedups / TRIALS
end

local RULES = {
  { "6, 10, 20 or 50 rounds", 93, { { runs = 6 }, { runs = 10 }, { runs = 20 }, { runs = 50 } } },
  { "the stopping rule", 90, { {} } },
}

for _, rule in ipairs(RULES) do
  figures.title("Intervals that hold the truth, in percent, with " .. rule[1])
  for _, shape in ipairs { "normal", "skewed", "clusters" } do
    for _, size in ipairs { 0.02, 0.05 } do
      local median, speedup = coverage(shape, size, rule[3])
      local label, target =
        ("%s noise of %g%%: "):format(shape, 100 * size), { at_least = rule[2], aim = 95 }
      figures.row(label .. "median", median, target)
      figures.row(label .. "speedup", speedup, target)
    end
  end
end
figures.finish()
