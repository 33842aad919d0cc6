-- How often the Universal Scalability Law claims a peak, on simulated curves with and without one.

package.path = "./?.lua;" .. package.path
local figures = require "tests.support.figures"
local noise = require "tests.support.noise"
local random = require "benchlua.base.random"
local usl = require "benchlua.measure.usl"

local TRIALS = 25
local SIGMAS, NOISES = { 0, 0.02, 0.1, 0.3, 0.7 }, { 0.005, 0.01, 0.02, 0.03 }

local COUNTS = {
  { "1, 2, 3, 4", { 1, 2, 3, 4 } },
  { "1, 2, 4, 8", { 1, 2, 4, 8 } },
  { "1, 2, 4, 8, 16", { 1, 2, 4, 8, 16 } },
  { "1, 2, 4 to 128", { 1, 2, 4, 8, 16, 32, 64, 128 } },
  { "1 to 16", { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16 } },
}

local generator = random.new(1)

local function throughput(n, sigma, kappa) return n / (1 + sigma * (n - 1) + kappa * n * (n - 1)) end

-- The coherence cost with which the largest count falls short of the peak by the share `fall`.
local function kappa_for(fall, sigma, largest)
  local kappa = (1 - sigma) / largest ^ 2
  local function peak() return throughput(math.max(1, math.sqrt((1 - sigma) / kappa)), sigma, kappa) end
  while throughput(largest, sigma, kappa) > (1 - fall) * peak() do
    kappa = kappa * 1.01
  end
  return kappa
end

-- Over all serial shares and sizes of noise. Without `fall`, the curve follows Amdahl's law.
local function percent_with_peak(counts, shape, fall)
  local claimed = 0
  for _, sigma in ipairs(SIGMAS) do
    local kappa = fall and kappa_for(fall, sigma, counts[#counts]) or 0
    for trial = 1, TRIALS * #NOISES do
      local throughputs = {}
      for index, n in ipairs(counts) do
        local factor = noise[shape](generator, NOISES[trial % #NOISES + 1])
        throughputs[index] = factor * throughput(n, sigma, kappa)
      end
      local law = usl.fit(counts, throughputs)
      if law and law.peak then claimed = claimed + 1 end
    end
  end
  return 100 * claimed / (#SIGMAS * #NOISES * TRIALS)
end

figures.title "A peak claimed on Amdahl curves with 0.5-3% noise, in percent of the trials"
for _, shape in ipairs { "normal", "skewed" } do
  for _, counts in ipairs(COUNTS) do
    local label = ("%s noise, counts %s"):format(shape, counts[1])
    figures.row(label, percent_with_peak(counts[2], shape), { at_most = 5, aim = 1 })
  end
end

figures.title "A real peak found, in percent of the trials"
for _, fall in ipairs { 0, 0.05, 0.2 } do
  for _, counts in ipairs(COUNTS) do
    local label = ("a fall of %g%% after it, counts %s"):format(100 * fall, counts[1])
    figures.row(label, percent_with_peak(counts[2], "normal", fall))
  end
end
figures.finish()
