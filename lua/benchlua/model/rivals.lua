-- Which points may yet take the winner's place, and which are clearly beaten.

local grid = require "benchlua.model.grid"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local rivals = {}

---A point is a rival while it is within DOUBT standard errors of winning. The standard error of a
---median is MEDIAN_ERROR times that of a mean.
local DOUBT, MEDIAN_ERROR = 1.5, 1.25

---Stopping as soon as an interval is narrow enough biases it, as picking the best of so many would.
rivals.COMPARISONS = 2

---The noise to expect before any point has been repeated, and how many runs that guess is worth.
local USUAL_NOISE, GUESS_WEIGHT = 0.04, 2

---A single run may have been slowed by this share, however steady the others are.
rivals.ONE_RUN_DOUBT = 0.1

---@alias benchlua.Measured {params: benchlua.Params, median: number, sorted: number[]}

---@class benchlua.Standing the points that lead in one condition
---@field plan benchlua.StoredPlan
---@field points benchlua.Measured[]
---@field baseline benchlua.Measured
---@field best benchlua.Measured
---@field winner benchlua.Measured
---@field noise number a run's standard deviation, as a share of its median
local Standing = {}
Standing.__index = Standing

---The noise is estimated from the quartiles, which outliers do not move.
local function noise_of(measured)
  local n = #measured.sorted
  if n < 2 or measured.median == 0 then return nil end
  local between = stats.quantile(measured.sorted, 0.75) - stats.quantile(measured.sorted, 0.25)
  local expected = 1.35 * (n - 1) / (n + 0.4) -- for n normal values of deviation 1
  return between / expected / math.abs(measured.median)
end

---The pooled noise of points that each have too few runs to show their own.
---@param points benchlua.Measured[]
---@return number # a run's standard deviation, as a share of its median
function rivals.noise(points)
  local sum, weight = USUAL_NOISE * GUESS_WEIGHT, GUESS_WEIGHT
  for _, measured in ipairs(points) do
    local noise, repeats = noise_of(measured), #measured.sorted - 1
    if noise then
      sum, weight = sum + noise * repeats, weight + repeats
    end
  end
  return sum / weight
end

---@param measured benchlua.Measured
---@param noise number of all the points
---@return number # its own noise, where that is known to be larger
function rivals.own_noise(measured, noise) return math.max(noise, noise_of(measured) or 0) end

---The standard error of the ratio of two medians of so many runs, as a share.
---@param noise number
---@param runs integer
---@param other_runs integer
---@return number
function rivals.error(noise, runs, other_runs)
  return MEDIAN_ERROR * noise * math.sqrt(1 / runs + 1 / other_runs)
end

---Whether the winner would be another, if a point's median were `value`.
---@param params benchlua.Params
---@param value number
---@return boolean
function Standing:would_change(params, value)
  local changed = { params = params, median = value }
  local function other(leader) return leader.params ~= params and leader or nil end
  local field = tables.append({ changed }, tables.map({ self.winner, self.best }, other))
  local _, winner = grid.winner(self.plan, field, other(self.baseline) or changed)
  return assert(winner).params ~= self.winner.params
end

---Whether the winner would be another, if a point were better by a share of `value`.
---@private
function Standing:wins_by(measured, value, share)
  local sign = self.plan.objective.direction == "maximize" and 1 or -1
  return self:would_change(measured.params, value + sign * share * math.abs(value))
end

---Whether more runs of a point may change the winner, and by more than `precision`.
---@param measured benchlua.Measured
---@return boolean
function Standing:is_rival(measured)
  local n, sorted = #measured.sorted, measured.sorted
  local noise = math.max(self.noise, n > 2 and noise_of(measured) or 0)
  local margin = DOUBT * rivals.error(noise, n, #self.winner.sorted) - self.plan.precision
  -- Of two runs, one may have been disturbed.
  local better = sorted[self.plan.objective.direction == "maximize" and n or 1]
  margin = math.max(margin, n == 1 and rivals.ONE_RUN_DOUBT or 0)
  return self:wins_by(measured, n > 2 and measured.median or better, margin)
end

---The number of comparisons that the winner has won. With more of them, luck is more likely.
---@return integer # for stats.interval
function Standing:comparisons()
  local close = tables.filter(self.points, function(measured)
    local n = #measured.sorted
    if n == 1 or measured == self.winner then return false end
    local margin = DOUBT * rivals.error(self.noise, n, #self.winner.sorted)
    return self:wins_by(measured, measured.median, margin)
  end)
  return rivals.COMPARISONS + #close
end

---@param plan benchlua.StoredPlan
---@param points benchlua.Measured[] those of one condition that may win, with counts above 0
---@param baseline benchlua.Measured? if it may be none of them
---@return benchlua.Standing? # nil if there are none
function rivals.standing(plan, points, baseline)
  if not points[1] then return nil end
  local self = { plan = plan, points = points, noise = rivals.noise(points) }
  self.baseline = baseline or grid.baseline(plan, points)
  self.best, self.winner = grid.winner(plan, points, self.baseline)
  return setmetatable(self, Standing)
end

return rivals
