-- Whether the machine has changed between a folder's old runs and those that were added later.

local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local drift = {}

---It takes this many new values to show a drift, and this share of them must differ the same way.
drift.FEWEST = 3
local AGREEING = 0.75

---A new value differs if it lies beyond the old ones by this share. The outer tenth of those does
---not count, as it may be outliers.
local MARGIN, TAIL = 0.05, 0.1

---@alias benchlua.Past {params: benchlua.Params, sorted: number[], wall: number}

---@param results benchlua.Results
---@param extension benchlua.Extension
---@return benchlua.Past[] # the points that had results before it
---@return table<string, benchlua.Past> # the same by their keys
function drift.before(results, extension)
  local function value_of(run) return objective.of(results.experiment.plan.objective, run) end
  local function key_of(run)
    return run.run <= extension.after and value_of(run) and point.key(run.params)
  end
  local by_key = {}
  local list = tables.map(tables.groups(results.runs, key_of), function(runs)
    local past = { params = runs[1].params, wall = runs[1].wall }
    past.sorted, by_key[key_of(runs[1])] = stats.sorted(tables.map(runs, value_of)), past
    return past
  end)
  return list, by_key
end

---@param past benchlua.Past
---@param value number
---@return integer # 1 if it is clearly above the point's old values, -1 if below, or else 0
function drift.direction(past, value)
  local low, high = stats.quantile(past.sorted, TAIL), stats.quantile(past.sorted, 1 - TAIL)
  if value > high + MARGIN * math.abs(high) then return 1 end
  return value < low - MARGIN * math.abs(low) and -1 or 0
end

local function change_at(results, extension, last_run)
  local goal, losses, directions = results.experiment.plan.objective, {}, 0
  local _, pasts = drift.before(results, extension)
  local function compare(params, value)
    local past = value and pasts[point.key(params)]
    local median = past and stats.quantile(past.sorted, 0.5)
    if not median or median == 0 then return end
    losses[#losses + 1], directions =
      objective.loss(goal, value, median), directions + drift.direction(past, value)
  end
  -- The recheck's values are of the first objective, so they are of no use for another.
  local recheck = not results.judged and extension.recheck or { values = {} }
  for _, value in ipairs(recheck.values or {}) do
    compare(recheck.params, value)
  end
  local function is_added(run) return run.run > extension.after and run.run <= last_run end
  for _, run in ipairs(tables.filter(results.runs, is_added)) do
    compare(run.params, objective.of(goal, run))
  end
  return #losses >= drift.FEWEST
    and math.abs(directions) >= AGREEING * #losses
    and stats.median(losses)
end

---@param results benchlua.Results
---@return number? change how much worse the same points did after an extension; below 0 if better
---@return benchlua.Extension?
function drift.of(results)
  local extensions = results.experiment.extensions or {}
  for index, extension in ipairs(extensions) do
    local following = extensions[index + 1]
    local change = change_at(results, extension, following and following.after or math.huge)
    if change then return change, extension end
  end
end

return drift
