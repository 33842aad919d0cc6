-- Patterns in a point's runs that call for a warning. Each must be both unlikely by chance and
-- large enough to matter. tests/bench/warnings.lua measures how often noise alone shows one.

local objective = require "benchlua.model.objective"
local placement_check = require "benchlua.model.placement_check"
local shift = require "benchlua.measure.shift"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local patterns = {}

---The least sizes that matter, as shares of the median.
local ODD_RUN, CLUSTER_GAP, TREND = 0.1, 0.05, 0.03

---Fewer runs show no pattern at all, and no clusters.
local FEWEST_RUNS, FEWEST_FOR_CLUSTERS = 3, 10

---For normal noise, the standard deviation is this many times the median absolute deviation.
local MAD_TO_SIGMA = 1.4826

---Outliers in a smaller share of the runs are to be expected on any machine.
local RARE = 0.01

---A cluster has at least this many runs and this share of them. A smaller group is outliers.
local CLUSTER_RUNS, CLUSTER_SHARE = 3, 0.15

---Noise alone shows a trend of this many standard errors less than once in 100 experiments.
local TREND_ERRORS = 2.7

---The chance of calling two equal hosts different.
local HOSTS_FALSE_ALARM = 0.01

---A point's values, as the shares by which each run was worse than the median.
---@class benchlua.Spread
---@field measurement benchlua.Measurement
---@field losses number[] in the order run
---@field sorted number[]
---@field sigma number the noise's standard deviation, judged from the middle of the values

---@param measurements benchlua.Measurement[]
---@param goal benchlua.Objective
---@return benchlua.Spread[] # of the points with enough runs to show a pattern
function patterns.spreads(measurements, goal)
  ---@type benchlua.Spread[]
  local spreads = tables.map(measurements, function(measurement)
    if measurement.point.n < FEWEST_RUNS or measurement.median == 0 then return nil end
    local function loss(value) return objective.loss(goal, value, measurement.median) end
    local losses = tables.map(measurement.point.values, loss)
    local sigma = MAD_TO_SIGMA * stats.median(tables.map(losses, math.abs))
    return {
      measurement = measurement,
      losses = losses,
      sorted = stats.sorted(losses),
      sigma = sigma,
    }
  end)
  -- A few runs can agree by luck, so no point counts as quieter than the typical one.
  local typical = stats.median_of(spreads, "sigma")
  for _, spread in ipairs(spreads) do
    spread.sigma = math.max(spread.sigma, typical)
  end
  return spreads
end

---How far from the median a run is odd: 10 sigmas, and more while few runs may understate sigma.
local function odd_beyond(spread)
  return math.max(ODD_RUN, spread.sigma * (10 + 200 / (#spread.losses) ^ 2))
end

---@param spread benchlua.Spread
---@return number? # how much worse the point's first run was, if it stands out
function patterns.slow_start(spread)
  local first, runner_up = spread.losses[1], spread.sorted[#spread.sorted - 1]
  return first > odd_beyond(spread) and first > 2 * runner_up and first or nil
end

---@param spread benchlua.Spread
---@return integer[] # indexes of the odd runs, but for a slow start; none if they are very rare
function patterns.outliers(spread)
  local odd, bound = {}, odd_beyond(spread)
  for index = patterns.slow_start(spread) and 2 or 1, #spread.losses do
    if math.abs(spread.losses[index]) > bound then odd[#odd + 1] = index end
  end
  return #spread.losses >= stats.FEWEST and #odd >= RARE * #spread.losses and odd or {}
end

---Splits the values where the two sides are tightest, and asks whether they stand apart.
---@param spread benchlua.Spread
---@return number[]? low
---@return number[]? high
function patterns.clusters(spread)
  local values, median = spread.measurement.sorted, assert(spread.measurement.median)
  local n, total, squares = #values, 0, 0
  if n < FEWEST_FOR_CLUSTERS then return nil end
  for _, value in ipairs(values) do
    total, squares = total + (value - median), squares + (value - median) ^ 2
  end
  local split, gap, between, sum = 0, 0, 0, 0
  for size = 1, n - 1 do
    sum = sum + (values[size] - median)
    local apart = (total - sum) / (n - size) - sum / size
    local explained = apart ^ 2 * size * (n - size) / n
    if explained > between then
      split, gap, between = size, apart, explained
    end
  end
  local within = math.sqrt(math.max(0, squares - total ^ 2 / n - between) / (n - 2))
  local both_sizeable = math.min(split, n - split) >= math.max(CLUSTER_RUNS, CLUSTER_SHARE * n)
  -- Splitting plain noise gives about 2.7 times `within`, and by chance far more with few runs.
  local distinct = gap > CLUSTER_GAP * math.abs(median) and gap > (4.5 + 50 / n) * within
  if not (both_sizeable and distinct) then return nil end
  return tables.first(values, split), tables.after(values, split)
end

---Each value's rank, less the mean rank. Equal values share theirs.
local function centered_ranks(sorted)
  local ranks, first = {}, 1
  for index, value in ipairs(sorted) do
    if value ~= sorted[index + 1] then
      ranks[value], first = (first + index - #sorted - 1) / 2, index + 1
    end
  end
  return ranks
end

---Spearman's test of the values against their order, over all the points at once.
---@param spreads benchlua.Spread[]
---@return number? # how much worse the last third of the runs was than the first; below 0 if better
function patterns.trend(spreads)
  local score, variance, early, late = 0, 0, {}, {}
  for _, spread in ipairs(spreads) do
    local n, ranks = #spread.losses, centered_ranks(spread.sorted)
    for index, loss in ipairs(spread.losses) do
      score = score + ranks[loss] / n * (index / n)
    end
    variance = variance + (n - 1) * ((n + 1) / n) ^ 2 / 144
    tables.append(early, tables.first(spread.losses, n // 3))
    tables.append(late, tables.last(spread.losses, n // 3))
  end
  if math.abs(score) <= TREND_ERRORS * math.sqrt(variance) then return nil end
  local change = stats.median(late) - stats.median(early)
  return math.abs(change) > TREND and change or nil
end

---@param spreads benchlua.Spread[]
---@return {worst: string, best: string, gap: number}? # two hosts whose results clearly differ
function patterns.hosts(spreads)
  local by_host = {}
  for _, spread in ipairs(spreads) do
    for index, run in ipairs(spread.measurement.runs) do
      local host = run.host
      if host then by_host[host] = tables.append(by_host[host] or {}, { spread.losses[index] }) end
    end
  end
  local hosts = tables.keys(by_host)
  if #hosts < 2 then return nil end
  local medians = {}
  for host, losses in pairs(by_host) do
    table.sort(losses)
    medians[host] = stats.quantile(losses, 0.5)
  end
  table.sort(hosts, function(a, b) return medians[a] < medians[b] end)
  local best, worst = hosts[1], hosts[#hosts]
  -- These two were picked from all the ordered pairs of hosts, so the chance is divided by those.
  local tail = HOSTS_FALSE_ALARM / (#hosts * (#hosts - 1))
  local apart = shift.interval(by_host[best], by_host[worst], tail)
  local gap = medians[worst] - medians[best]
  return apart and apart[1] > 0 and gap > TREND and { worst = worst, best = best, gap = gap } or nil
end

---How most of a point's runs missed the CPUs that were asked for. A single run can mislead, because
---hwloc moves a thread over all CPUs for a moment as it starts.
---@param measurement benchlua.Measurement
---@param machine benchlua.Machine
---@return string? problem
---@return boolean # whether nothing confirms a placement that was asked for
function patterns.misplacement(measurement, machine)
  local problems, checked, first = {}, 0, measurement.ok_runs[1]
  for _, run in ipairs(measurement.ok_runs) do
    local problem, is_checked = placement_check.check(run, machine)
    problems[#problems + 1], checked = problem, checked + (is_checked and 1 or 0)
  end
  local asked = first and first.placement and first.placement.name or "free"
  return 2 * #problems >= checked and problems[1] or nil, checked == 0 and asked ~= "free"
end

return patterns
