-- Which run comes next, and when the runs end. That depends on the experiment and the recorded runs
-- alone, so the stored runs bring a resumed experiment to where it was.

local adaptive = require "benchlua.strategy.adaptive"
local budget = require "benchlua.strategy.budget"
local fixed = require "benchlua.strategy.fixed"
local grid = require "benchlua.model.grid"
local search = require "benchlua.strategy.search"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"

local schedule = {}

---@alias benchlua.Ending "runs"|"precision"|"budget"|"max_runs"

---@class benchlua.Turn a run to make
---@field params benchlua.Params
---@field round integer a point has at most one run in a round
---@field cutoff number? the seconds after which it has lost by far
---@field deadline number? the seconds of the budget at which it must end

---@class benchlua.Outlook
---@field runs integer still to do, with the one that is about to start
---@field is_exact boolean
---@field seconds number? that they will take, if the schedule knows better than their mean

---@class benchlua.Schedule
---@field next fun(self): benchlua.Turn? nil when the runs are over; record each before the next
---@field record fun(self, run: benchlua.Run)
---@field outlook fun(self): benchlua.Outlook
---@field state fun(self): benchlua.State
---@field budget benchlua.Budget

---@param experiment benchlua.Experiment
---@param stored benchlua.Run[]? the runs so far
---@param seconds_left number? until the machine is gone
---@return benchlua.Schedule
function schedule.new(experiment, stored, seconds_left)
  local time = budget.new(experiment, stored or {}, seconds_left)
  local kind = experiment.plan.runs and not grid.searched(experiment.plan) and fixed or adaptive
  return kind.new(experiment, tables.filter(stored or {}, status.is_done), time)
end

---The schedule of one round alone, for a plan with fixed `runs` and no search.
---@param experiment benchlua.Experiment
---@param stored benchlua.Run[] that round's runs so far
---@param round integer
---@return benchlua.Schedule
function schedule.of_round(experiment, stored, round)
  local done = tables.filter(stored, status.is_done)
  return fixed.new(experiment, done, budget.new(experiment, stored), round)
end

---The points of a warm-up round: those of the first round.
---@param experiment benchlua.Experiment
---@return benchlua.Params[]
function schedule.warmup_points(experiment)
  local plan = experiment.plan
  return grid.searched(plan) and search.new(experiment).first or grid.points(plan)
end

return schedule
