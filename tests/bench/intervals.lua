-- How often the intervals hold the true value, on simulated noise whose median is known.

package.path = "./?.lua;" .. package.path
local analysis = require "benchlua.report.summary"
local figures = require "tests.support.figures"
local noise = require "tests.support.noise"
local random = require "benchlua.base.random"
local simulate = require "tests.support.simulate"
local stats = require "benchlua.base.stats"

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
  { "the stopping rule", 93, { {} } },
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

local function plateau(p) return 1 / math.min(p.threads, 8) end

-- The winner is picked for its good runs, and most so where many points are as good.
local RACES = {
  { "a search on a plateau", { simulate.search(1, 128) }, plateau },
  {
    "a search on a slow rise",
    { simulate.search(1, 128) },
    function(p) return 0.1 + 0.9 / p.threads end,
  },
  {
    "8 equal choices",
    { simulate.threads(1, 8), { name = "block", values = { 1, 2, 3, 4, 5, 6, 7, 8 } } },
    plateau,
    choose = { "block" },
  },
}

local function race_coverage(race, shape)
  local generator, all, winners, speedups = random.new(1), {}, {}, {}
  local function note(list, interval, truth)
    list[#list + 1] = interval and (holds(interval, truth) and 100 or 0)
  end
  for trial = 1, TRIALS do
    local seconds = race[3]
    local summary = analysis.summarize(simulate.results {
      axes = race[2],
      plan = { budget = 1e9, choose = race.choose },
      cpus = 128,
      seed = trial,
      measure = function(p) return { wall = noise[shape](generator, 0.03) * seconds(p) } end,
    })
    for _, at in ipairs(summary.points) do
      note(all, at.ci, seconds(at.params))
    end
    local winner = summary.points[summary.answers[1].point]
    note(winners, assert(winner.ci), seconds(winner.params))
    note(speedups, winner.speedup_ci, seconds { threads = 1 } / seconds(winner.params))
  end
  return stats.mean(all), stats.mean(winners), stats.mean(speedups)
end

for _, shape in ipairs { "normal", "skewed" } do
  figures.title(("The same where beaten points drop out, with %s noise of 3%%"):format(shape))
  for _, race in ipairs(RACES) do
    local all, winners, speedups = race_coverage(race, shape)
    local target = { at_least = 93, aim = 95 }
    figures.row(race[1] .. ": all medians", all, target)
    figures.row(race[1] .. ": the winner's", winners, target)
    if speedups then figures.row(race[1] .. ": its speedup", speedups, target) end
  end
end
figures.finish()
