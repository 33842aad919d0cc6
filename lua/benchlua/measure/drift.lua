-- Whether the machine has changed between a folder's old runs and those that were added later.

local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local drift = {}

---The new values that it takes to tell, and the share of them that must agree.
drift.FEWEST = 3
local AGREEING = 0.75

---A new value differs if it is beyond all but a tenth of the old ones by this share.
local MARGIN = 0.05

---@alias benchlua.Past {params: benchlua.Params, sorted: number[], wall: number}

---@param results benchlua.Results
---@param extension benchlua.Extension
---@return benchlua.Past[] # the points that had results before it
---@return table<string, benchlua.Past> # the same by their keys
function drift.before(results, extension)
  local list, by_key = {}, {}
  for _, run in ipairs(results.runs) do
    local value, key = objective.of(results.experiment.plan.objective, run), point.key(run.params)
    if value and run.run <= extension.after then
      if not by_key[key] then
        by_key[key] = { params = run.params, sorted = {}, wall = run.wall }
        table.insert(list, by_key[key])
      end
      table.insert(by_key[key].sorted, value)
    end
  end
  for _, past in ipairs(list) do
    table.sort(past.sorted)
  end
  return list, by_key
end

---@param past benchlua.Past
---@param value number
---@return integer # 1 if it is clearly above the point's old values, -1 if below, or else 0
function drift.direction(past, value)
  local low, high = stats.quantile(past.sorted, 0.1), stats.quantile(past.sorted, 0.9)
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
  local recheck = not results.judged and extension.recheck -- else it is of another objective
  for _, value in ipairs(recheck and recheck.values or {}) do
    compare(recheck and recheck.params, value)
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
