-- What bench.search(1, 128) costs and misses, on simulated programs with 3% noise.

package.path = "./?.lua;" .. package.path
local analysis = require "benchlua.analysis"
local figures = require "tests.support.figures"
local noise = require "tests.support.noise"
local random = require "benchlua.base.random"
local simulate = require "tests.support.simulate"

local TRIALS, MOST = 300, 128
local CORES = { 8, 12, 16, 24, 32, 48, 64 }

local generator = random.new(1)

local function between(low, high) return low * (high / low) ^ generator:uniform() end

-- Each makes a random program: its throughput by count, on `cores` cores with two CPUs each.
local LAWS = {
  {
    "Amdahl's law",
    function()
      local serial = between(0.002, 0.5)
      return function(n) return n / (1 + serial * (n - 1)) end
    end,
  },
  {
    "the Universal Scalability Law",
    function()
      local sigma, kappa = between(0.002, 0.2), between(0.00002, 0.02)
      return function(n) return n / (1 + sigma * (n - 1) + kappa * n * (n - 1)) end
    end,
  },
  {
    "a knee at the machine's cores and CPUs",
    function(cores)
      local serial, sibling = between(0.001, 0.05), between(0.05, 0.4)
      return function(n)
        local cpus = math.min(n, cores) + sibling * math.max(0, math.min(n - cores, cores))
        return cpus / (1 + serial * (cpus - 1)) / math.max(1, n / (2 * cores)) ^ 0.1
      end
    end,
  },
  {
    "a knee at an unknown count",
    function()
      local knee, decline = math.floor(between(3, 100)), between(0.01, 0.5)
      return function(n) return math.min(n, knee) / math.max(1, n / knee) ^ decline end
    end,
  },
}

local function trial(make_law)
  local cores = CORES[generator:integer(#CORES)]
  local law, top = make_law(cores), 0
  for count = 1, MOST do
    top = math.max(top, law(count))
  end
  local summary = analysis.summarize(simulate.results {
    axes = { simulate.search(1, MOST) },
    cpus = 2 * cores,
    machine = { cores = cores },
    measure = function(params)
      return { wall = noise.normal(generator, 0.03) / law(params.threads) }
    end,
  })
  return #summary.points, 100 * (top / law(summary.scaling[1].recommended) - 1)
end

figures.title "Search over 1-128; loss is the recommended count's extra time over the true best's"
local all_tried, all_lost, most_tried = 0, 0, 0
for _, law in ipairs(LAWS) do
  local tried, lost = 0, 0
  for _ = 1, TRIALS do
    local counts, loss = trial(law[2])
    tried, lost, most_tried = tried + counts, lost + loss, math.max(most_tried, counts)
  end
  figures.row(law[1] .. ": counts", tried / TRIALS, { at_most = 14, aim = 10 })
  figures.row(law[1] .. ": loss, %", lost / TRIALS, { at_most = 7, aim = 5 })
  all_tried, all_lost = all_tried + tried / TRIALS, all_lost + lost / TRIALS
end
figures.row("all: mean counts tried", all_tried / #LAWS, { at_most = 14, aim = 10 })
figures.row("all: most counts tried", most_tried, { at_most = 14 })
figures.row("all: mean loss, %", all_lost / #LAWS, { at_most = 7, aim = 5 })
figures.finish()
