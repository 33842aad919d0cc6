-- What choosing ranks × threads × placement costs and misses, on 128 simulated CPUs with 3% noise.
-- CUT_OFF=1 sets `cut_off`.

package.path = "./?.lua;" .. package.path
local axes = require "benchlua.plan.axes"
local figures = require "tests.support.figures"
local grid = require "benchlua.model.grid"
local noise = require "tests.support.noise"
local random = require "benchlua.base.random"
local simulate = require "tests.support.simulate"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local PROGRAMS, CPUS = 60, 128
local CORES, SOCKET, CACHE = 64, 32, 8
local PLACE = { name = "place", values = { "compact", "spread", "smt" } }

-- A program's seconds: threads pay for a serial part and for leaving their cache, ranks for
-- messages, and all for the memory of the caches that they use and for sharing a core.
local function program(generator)
  local function draw(low, high) return low * (high / low) ^ generator:uniform() end
  local serial, message, remote = draw(0.002, 0.15), draw(0.00002, 0.003), draw(0.02, 0.6)
  local bandwidth, sibling, straddle = draw(1.5, 16), draw(0.05, 0.5), draw(0.02, 0.5)
  return function(p)
    local count = p.ranks * p.threads
    local cores = math.min(CORES, p.place == "smt" and math.ceil(count / 2) or count)
    local caches = p.place == "spread" and math.min(cores, CORES // CACHE)
      or math.ceil(cores / CACHE)
    local speed = math.min(cores + sibling * (count - cores), bandwidth * caches)
    local compute = (1 + serial * (p.threads - 1)) * (p.threads > CACHE and 1 + straddle or 1)
    local spans = p.place == "spread" or cores > SOCKET
    return 1000 * (compute / speed + message * (p.ranks - 1) ^ 0.8 * (spans and 1 + remote or 1))
  end
end

local function plan_of(counts)
  local plan = { scale = "ranks", counts = { "ranks", "threads" }, choose = { "place" } }
  plan.axes, plan.budget, plan.where = { counts "ranks", counts "threads", PLACE }, 1e9, true
  plan.cut_off = os.getenv "CUT_OFF" ~= nil
  return plan, grid.restrict(plan, function(p) return p.ranks * p.threads <= CPUS end)
end

local function powers(name) return { name = name, values = axes.powers(1, CPUS) } end
local function search(name) return tables.merge(simulate.search(1, CPUS), { name = name }) end

local _, full_grid = plan_of(powers)

for _, case in ipairs { { "lists of the powers of two", powers }, { "two searches", search } } do
  local plan, possible = plan_of(case[2])
  local programs, losses, times = random.new(1), {}, {}
  for index = 1, PROGRAMS do
    local seconds, generator = program(programs), random.new(2, index)
    local results = simulate.results(tables.merge(simulate.machine(2, SOCKET // CACHE, CACHE), {
      axes = plan.axes,
      plan = plan,
      seed = index,
      measure = function(p) return { wall = noise.normal(generator, 0.03) * seconds(p) } end,
    }))
    local best = math.min(table.unpack(tables.map(possible, seconds)))
    losses[index] = 100 * (seconds(simulate.winner(results).params) / best - 1)
    times[index] = simulate.seconds(results) / (10 * #full_grid * stats.mean(full_grid, seconds))
  end
  figures.title("Ranks, threads and 3 placements on 128 CPUs, as " .. case[1])
  figures.row("mean loss against the true best, %", stats.mean(losses), { at_most = 8, aim = 5 })
  figures.row("worst loss, %", math.max(table.unpack(losses)))
  figures.row(
    "machine time / ten runs of every power of two",
    stats.mean(times),
    { at_most = 0.2, aim = 0.1 }
  )
end
figures.finish()
