-- A strategy decides what runs next. It reads no clock and starts nothing. Its trials follow from
-- the experiment, the seed and the runs so far, so a folder's runs are all that `resume` needs.

local adaptive = require "benchlua.strategy.adaptive"
local budget = require "benchlua.strategy.budget"
local fixed = require "benchlua.strategy.fixed"
local grid = require "benchlua.model.grid"
local listed = require "benchlua.strategy.listed"
local pairing = require "benchlua.strategy.pairs"
local tune = require "benchlua.strategy.tune"

local strategy = {}

---`next` gets the runs that were made of its trials, in their order, and gives the same trials
---whenever it gets the same runs. It gives none when it is done, and never more than `room`, which
---is 1 by default. The trials of one answer may run at the same time. An interrupted run counts for
---nothing, so its trial comes again. Whatever a strategy remembers only saves it time.
---@class benchlua.Strategy
---@field next fun(self, runs: benchlua.Run[], room: number?): benchlua.Trial[]

---A strategy of timed runs. The other two methods speak of the runs that `next` was last given.
---@class benchlua.Rounds : benchlua.Strategy
---@field outlook fun(self): benchlua.Outlook
---@field state fun(self): benchlua.State
---@field budget benchlua.Budget

---@alias benchlua.Ending "runs"|"precision"|"budget"|"max_runs"|"tuning"

---@class benchlua.Outlook
---@field done integer runs
---@field runs integer still to do, with the one that is about to start
---@field is_exact boolean
---@field seconds number? that they will take, if the strategy knows better than their mean

---The strategy for an experiment's timed runs.
---@param experiment benchlua.Experiment
---@param stored benchlua.Run[] those of earlier starts
---@param seconds_left number? until the machine is gone
---@param keeps (fun(params: benchlua.Params): any)? the `where` of a tuning, which cannot be stored
---@return benchlua.Rounds
function strategy.rounds(experiment, stored, seconds_left, keeps)
  if experiment.plan.revisions then return pairing.new(experiment, stored, seconds_left) end
  local plan, own_budget = experiment.plan, budget.new(experiment, stored, seconds_left)
  if plan.tune then return tune.new(experiment, stored, own_budget, keeps) end
  local kind = plan.runs and not grid.searched(plan) and fixed or adaptive
  return kind.new(experiment, stored, own_budget)
end

---The strategy of one job, which makes the given trials, or else one round of a plan with fixed
---`runs` and no search.
---@param experiment benchlua.Experiment
---@param stored benchlua.Run[] that round's runs so far
---@param round integer
---@param trials benchlua.Trial[]?
---@return benchlua.Rounds
function strategy.one_round(experiment, stored, round, trials)
  if trials then return listed.new(trials, stored, budget.new(experiment, stored)) end
  return fixed.new(experiment, stored, budget.new(experiment, stored), round)
end

return strategy
