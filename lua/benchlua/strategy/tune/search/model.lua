-- What the trials say about any combination. There is one Gaussian process for the cost, one for
-- how far a limit is broken, and one for failing.

local gaussian = require "benchlua.base.gaussian"
local scale = require "benchlua.strategy.tune.search.scale"
local tables = require "benchlua.base.tables"

local model = {}

---@class benchlua.Observation
---@field pick benchlua.Pick
---@field order integer its place among the trials
---@field cost number?
---@field excess number?
---@field failure number 1 if it failed, and -1 if it did not

---@class benchlua.SearchModel
---@field ranked benchlua.Observation[] those with a cost that keep the limits, best first
---@field private space benchlua.Space
---@field private cost table?
---@field private risks table[] of the excess and of failing; each is bad above 0
---@field private best number? the lowest estimate among `ranked`, on the scale of `cost`
local Model = {}
Model.__index = Model

---The work grows with the cube of the points. So a process gets only this many each of the trials
---with the lowest values, the latest other trials, and the latest picks of `expect_nothing`.
local MOST_OF_EACH = 100

---A gain counts only from this many standard deviations of the costs below the best. Otherwise the
---search would spend its trials on knobs that hardly matter, and miss a better valley elsewhere.
local AMBITION = 0.5

---Where trials fail or break a limit, the costs are unknown or low, and so promise much. So a pick
---with less than this chance of being usable comes after the others, whatever it promises.
local LEAST_CHANCE, PENALTY = 0.5, 1e4

local function sorted_by(trials, value_of)
  local sorted = tables.merge(trials)
  table.sort(sorted, function(a, b)
    if value_of(a) ~= value_of(b) then return value_of(a) < value_of(b) end
    return a.order < b.order
  end)
  return sorted
end

local function most_telling(trials, value_of)
  local by_value = sorted_by(trials, value_of)
  local others = tables.after(by_value, MOST_OF_EACH)
  local latest = sorted_by(others, function(trial) return -trial.order end)
  return tables.append(tables.first(by_value, MOST_OF_EACH), tables.first(latest, MOST_OF_EACH))
end

local function fit(space, trials, field, scale_of)
  local function reading(trial) return trial[field] end
  local known = tables.filter(trials, reading)
  if not known[1] then return nil end
  local fitted = { scale = scale_of(tables.map(known, reading)) }
  known = most_telling(known, reading)
  fitted.count = #known
  fitted.points = tables.map(known, function(trial) return space:coordinates(trial.pick) end)
  fitted.values = tables.map(tables.map(known, reading), fitted.scale.to)
  fitted.kernel = gaussian.learn(fitted.points, fitted.values, space.shares, fitted.scale.noise)
  fitted.process = gaussian.new(fitted.kernel, fitted.points, fitted.values)
  return fitted
end

---@param space benchlua.Space
---@param trials benchlua.Observation[]
---@return benchlua.SearchModel
function model.new(space, trials)
  local cost, risks = fit(space, trials, "cost", scale.of_costs), {}
  local function add_risk(field, scale_of)
    if tables.find(trials, function(trial) return (trial[field] or 0) > 0 end) then
      risks[#risks + 1] = fit(space, trials, field, scale_of)
    end
  end
  add_risk("excess", scale.of_excesses)
  add_risk("failure", scale.plain)

  local usable = tables.filter(trials, function(it) return it.cost and (it.excess or 0) <= 0 end)
  local mean_of = tables.memo(
    function(trial) return (assert(cost).process:predict(space:coordinates(trial.pick))) end
  )
  local ranked = sorted_by(usable, mean_of)
  local best = ranked[1] and mean_of(ranked[1])
  return setmetatable(
    { space = space, cost = cost, risks = risks, ranked = ranked, best = best },
    Model
  )
end

---@param pick benchlua.Pick
---@return number # its cost, on the model's scale
function Model:estimate(pick)
  return (assert(self.cost).process:predict(self.space:coordinates(pick)))
end

---The logarithm of the gain that a trial is expected to bring, counting none if it fails or breaks
---a limit. Until some trial is usable, only the chance of that counts.
---@param pick benchlua.Pick
---@return number
function Model:promise(pick)
  local point, gain, chance = self.space:coordinates(pick), 0, 0
  if self.best then
    local mean, deviation = self.cost.process:predict(point)
    gain = math.log(deviation) + gaussian.log_shortfall((self.best - AMBITION - mean) / deviation)
  end
  for _, risk in ipairs(self.risks) do
    local mean, deviation = risk.process:predict(point)
    chance = chance + gaussian.log_chance((risk.scale.to(0) - mean) / deviation)
  end
  return gain + chance + PENALTY * math.min(0, chance - math.log(LEAST_CHANCE))
end

---Takes these picks to bring no gain, so that the search is not drawn to their neighbors only
---because no cost is known there. They failed, or are still to be run.
---@param picks benchlua.Pick[]
function Model:expect_nothing(picks)
  local cost = self.cost
  if not (cost and self.best and picks[1]) then return end
  for _, pick in ipairs(picks) do
    local point = self.space:coordinates(pick)
    table.insert(cost.values, math.max(self.best, (cost.process:predict(point))))
    table.insert(cost.points, point)
    if #cost.points > cost.count + MOST_OF_EACH then
      table.remove(cost.values, cost.count + 1)
      table.remove(cost.points, cost.count + 1)
    end
  end
  cost.process = gaussian.new(cost.kernel, cost.points, cost.values)
end

return model
