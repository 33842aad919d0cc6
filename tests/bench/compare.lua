-- How often `compare --fail-above 5%` is right, on simulated folders: 10 points, 10 runs, 3% noise.

package.path = "./?.lua;" .. package.path
local compare = require "benchlua.app.compare"
local figures = require "tests.support.figures"
local folder = require "tests.support.folder"
local gates = require "benchlua.measure.gate"
local noise = require "tests.support.noise"
local random = require "benchlua.base.random"
local simulate = require "tests.support.simulate"

local TRIALS = 1000

local generator = random.new(1)

local function results(shape, slowdown)
  local slowed = generator:integer(10)
  return folder.results {
    axes = { simulate.threads(1, 2, 3, 4, 5, 6, 7, 8, 9, 10) },
    measure = function(params)
      local factor = params.threads == slowed and 1 + slowdown or 1
      return { wall = factor * noise[shape](generator, 0.03) / params.threads }
    end,
  }
end

local function percent_failed(shape, slowdown)
  local failed = 0
  for _ = 1, TRIALS do
    local found = compare.results(results(shape, 0), results(shape, slowdown))
    if gates.of(found, 0.05).outcome == "failed" then failed = failed + 1 end
  end
  return 100 * failed / TRIALS
end

figures.title "The regression gate, in percent of the comparisons"
for _, shape in ipairs { "normal", "skewed" } do
  figures.row(shape .. " noise: false alarms", percent_failed(shape, 0), { at_most = 5, aim = 1 })
  figures.row(
    shape .. " noise: a 15% slowdown of one point caught",
    percent_failed(shape, 0.15),
    { at_least = 95, aim = 99 }
  )
end
figures.finish()
