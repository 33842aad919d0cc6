-- What bench.search costs and misses, on simulated programs with 3% noise.
-- CURVES=DIR adds measured curves: CSV files of a count and a throughput, from 256 CPUs.
-- CUT_OFF=1 sets `cut_off`.

package.path = "./?.lua;" .. package.path
local curves = require "tests.support.curves"
local figures = require "tests.support.figures"
local files = require "benchlua.base.files"
local noise = require "tests.support.noise"
local random = require "benchlua.base.random"
local simulate = require "tests.support.simulate"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local MEMBERS, TRIES, SECONDS = 12, 9, 100
local LOSS, TIME = { at_most = 8, aim = 5 }, { at_most = 0.5, aim = 0.25 }

-- The median loss in percent, and the mean machine time ÷ that of ten runs at each power of two.
local function score(law, most, machine, tries)
  local top, plain, losses, times = 0, 0, {}, {}
  local function seconds(count) return SECONDS * law(1) / law(count) end
  for count = 1, most do
    top = math.max(top, law(count))
    plain = plain + (count & (count - 1) == 0 and 10 * seconds(count) or 0)
  end
  for try = 1, tries do
    local generator = random.new(try, math.floor(top * 1e6))
    local results = simulate.results(tables.merge(machine, {
      axes = { simulate.search(1, most) },
      plan = { budget = 1e9, cut_off = os.getenv "CUT_OFF" ~= nil },
      seed = try,
      measure = function(p) return { wall = noise.normal(generator, 0.03) * seconds(p.threads) } end,
    }))
    losses[try] = 100 * (top / law(simulate.winner(results).params.threads) - 1)
    times[try] = simulate.seconds(results) / plain
  end
  return { loss = stats.median(losses), time = stats.mean(times) }
end

local function sum_up(scores)
  local losses = tables.map(scores, function(each) return each.loss end)
  local time = stats.mean(scores, function(each) return each.time end)
  return math.max(table.unpack(losses)), stats.mean(losses), time
end

local function report(title, groups)
  figures.title(title)
  local all = {}
  for _, group in ipairs(groups) do
    local worst, _, time = sum_up(group.scores)
    figures.row(group.name .. ": worst loss, %", worst)
    figures.row(group.name .. ": time", time)
    tables.append(all, group.scores)
  end
  local worst, mean, time = sum_up(all)
  figures.row("all: loss on the worst curve, %", worst, LOSS)
  figures.row("all: mean loss, %", mean)
  figures.row("all: machine time / ten runs at each power of two", time, TIME)
end

local function family(entry, index)
  local generator, scores = random.new(index), {}
  for member = 1, MEMBERS do
    local law, machine = curves.member(entry[2], generator)
    scores[member] = score(law, 128, machine, TRIES)
  end
  return { name = entry[1], scores = scores }
end

local function measured(name)
  if not name:find "%.csv$" then return nil end
  local rows = {}
  for count, value in files.read(os.getenv "CURVES" .. "/" .. name):gmatch "(%d+),([%d.]+)" do
    rows[#rows + 1] = { tonumber(count), tonumber(value) }
  end
  local law, machine = curves.through(rows), simulate.machine(2, 8, 8)
  return { name = name, scores = { score(law, rows[#rows][1], machine, 5 * TRIES) } }
end

report("Search over 1-128, on the families that it was tuned on", tables.map(curves.TUNED, family))
report("The same on families that were held aside", tables.map(curves.HELD_ASIDE, family))
if os.getenv "CURVES" then
  local names = files.list(os.getenv "CURVES")
  table.sort(names)
  report("The same on measured curves", tables.map(names, measured))
end
figures.finish()
