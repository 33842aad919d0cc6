-- How often the warnings about the measured values cry wolf, and how often they see what is there.

package.path = "./?.lua;" .. package.path
local analysis = require "benchlua.report.summary"
local figures = require "tests.support.figures"
local folder = require "tests.support.folder"
local noise = require "tests.support.noise"
local random = require "benchlua.base.random"
local simulate = require "tests.support.simulate"
local tables = require "benchlua.base.tables"

local TRIALS = 1000

local generator = random.new(1)

-- Points and rounds.
local SIZES = { { 1, 3 }, { 1, 6 }, { 1, 10 }, { 4, 10 }, { 12, 10 }, { 4, 30 }, { 1, 200 } }

local function percent_warned(kind, sizes, factor)
  local warned = 0
  for trial = 1, TRIALS do
    local points, rounds = table.unpack(sizes[trial % #sizes + 1])
    local axis = simulate.threads()
    for count = 1, points do
      axis.values[count] = count
    end
    local summary = analysis.summarize(folder.results {
      axes = { axis },
      rounds = rounds,
      measure = function(params, round)
        return { wall = factor(round, params.threads) / params.threads, host = "node" .. round % 2 }
      end,
    })
    local function matches(warning) return warning.kind == (kind or warning.kind) end
    if tables.find(summary.warnings, matches) then warned = warned + 1 end
  end
  return 100 * warned / TRIALS
end

figures.title "Experiments with any warning, on clean noise, in percent"
for _, shape in ipairs { "normal", "skewed" } do
  for _, size in ipairs { 0.01, 0.03, 0.1 } do
    local warned = percent_warned(nil, SIZES, function() return noise[shape](generator, size) end)
    figures.row(("%s noise of %g%%"):format(shape, 100 * size), warned, { at_most = 5 })
  end
end

local FAULTS = {
  {
    "first-run",
    "a first run 50% slower",
    function(round, count) return round * count == 1 and 1.5 or 1 end,
  },
  { "drift", "a drift of 10% in all", function(round) return 1 + round / 200 end },
  {
    "outliers",
    "one run 50% slower",
    function(round, count) return round == 7 and count == 2 and 1.5 or 1 end,
  },
  {
    "clusters",
    "one run in three 25% slower",
    function(round) return round % 3 == 0 and 1.25 or 1 end,
  },
  { "hosts", "one host of two 6% slower", function(round) return 1 + round % 2 * 0.06 end },
}

figures.title "Faults seen, in 4 points of 20 rounds with 2% noise, in percent"
for _, fault in ipairs(FAULTS) do
  local function factor(...) return fault[3](...) * noise.normal(generator, 0.02) end
  figures.row(fault[2], percent_warned(fault[1], { { 4, 20 } }, factor), { at_least = 90 })
end
figures.finish()
