-- The best choice under all conditions. A choice's regret under one is how much worse it is than
-- that one's own best, and the choice whose worst regret is least is never far from the best.

local margins = require "benchlua.measure.margins"
local grid = require "benchlua.model.grid"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local scaling = require "benchlua.measure.scaling"
local tables = require "benchlua.base.tables"

local regret = {}

---@class benchlua.Regret
---@field choice benchlua.Choice of one condition
---@field measurement benchlua.Measurement
---@field best benchlua.Measurement
---@field share number by which it is worse than that

---Whatever could be recommended, though a search had dropped it. A tuning confirms only its winner.
local function candidates(choice, results)
  if choice.plan.tune then return { choice.recommended } end
  local unraced = scaling.choose(choice.curve, tables.merge(results, { state = {} }))
  return tables.filter(unraced.contenders, function(it) return margins.is_efficient(choice, it) end)
end

---@return benchlua.Regret[]
local function regrets_of(choice, results)
  local best = choice.recommended
  for _, other in ipairs(choice.plan.tune and {} or choice.contenders) do
    if margins.is_efficient(choice, other) and margins.loss(choice, other, best) < 0 then
      best = other
    end
  end
  return tables.map(candidates(choice, results), function(measurement)
    local share = math.max(0, margins.loss(choice, measurement, best))
    return share < math.huge
        and { choice = choice, measurement = measurement, best = best, share = share }
      or nil
  end)
end

---@param regrets benchlua.Regret[]
---@return benchlua.Regret
function regret.worst(regrets)
  return assert(tables.least(regrets, function(it) return -it.share end))
end

---As under one condition, the fewest workers win among those that are as good as the best.
---@param choices benchlua.Choice[] each recommends a point
---@param results benchlua.Results
---@return benchlua.Regret[]? # those of the winner, if any choice is a candidate under all
function regret.least(choices, results)
  local all, axes = {}, choices[1] and grid.choice_axes(choices[1].plan)
  for _, choice in ipairs(choices) do
    tables.append(all, regrets_of(choice, results))
  end
  local alike = tables.groups(
    all,
    function(it) return point.key_on(it.measurement.params, axes) end
  )
  local function worst(regrets) return regret.worst(regrets).share end
  local function workers(regrets) return regrets[1].measurement.count or 1 end
  local everywhere = tables.filter(alike, function(regrets) return #regrets == #choices end)
  local safest = tables.least(everywhere, worst)
  if not safest or worst(safest) > objective.TOLERANCE then return safest end
  local good = tables.filter(
    everywhere,
    function(it) return worst(it) <= objective.TOLERANCE + 1e-12 end
  )
  local fewest = workers(tables.least(good, workers))
  return tables.least(tables.filter(good, function(it) return workers(it) == fewest end), worst)
end

return regret
