-- The strategy of a job that was handed its trials: each of them once, in their order.

local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local trial = require "benchlua.model.trial"

local listed = {}

local Listed = {}
Listed.__index = Listed

function Listed:next(runs)
  local done = tables.filter(tables.chain(self.stored, runs), status.is_done)
  local is_done = tables.set(tables.map(done, trial.key))
  self.due = tables.filter(self.trials, function(it) return not is_done[trial.key(it)] end)
  return { self.due[1] }
end

function Listed:outlook()
  return { done = #self.trials - #self.due, runs = #self.due, is_exact = true }
end

---@param trials benchlua.Trial[]
---@param stored benchlua.Run[] of earlier starts of the job
---@param budget benchlua.Budget
---@return benchlua.Rounds
function listed.new(trials, stored, budget)
  return setmetatable({ trials = trials, due = trials, stored = stored, budget = budget }, Listed)
end

return listed
