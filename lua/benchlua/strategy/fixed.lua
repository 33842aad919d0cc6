-- The strategy of fixed `runs` over lists: every point gets every run, in shuffled rounds.

local grid = require "benchlua.model.grid"
local order = require "benchlua.strategy.order"
local point = require "benchlua.model.point"
local random = require "benchlua.base.random"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local trial = require "benchlua.model.trial"

local fixed = {}

local Fixed = {}
Fixed.__index = Fixed

function Fixed:record(run)
  if not status.is_done(run) then return end
  local key, trial_key = point.key(run.params), trial.key(run)
  if status.is_whole(run) and not self.taken[trial_key] and (self.missing[key] or 0) > 0 then
    self.missing[key], self.left = self.missing[key] - 1, self.left - 1
  end
  if run.ruled_out and self.missing[key] then
    self.missing[key], self.left = 0, self.left - self.missing[key]
  end
  self.taken[trial_key], self.done = true, self.done + 1
end

---@param slot integer counted from 0 through all rounds
---@return benchlua.Trial
function Fixed:trial_at(slot)
  local round = slot // #self.points + 1
  if round ~= self.round then
    local trials = tables.map(self.points, function(params) return { params = params } end)
    random.new(self.seed, round):shuffle(trials)
    self.round, self.trials = round, order.arrange(self.plan, trials, round == 1)
  end
  return { params = tables.merge(self.trials[slot % #self.points + 1].params), round = round }
end

---Counts the runs that each point lacks, since an extended folder may have some in other rounds.
function Fixed:next(runs, room)
  for index = self.seen + 1, #runs do
    self:record(runs[index])
  end
  self.seen = #runs
  local trials, given, slot = {}, {}, self.first_open
  while #trials < math.min(room or 1, self.left) do
    local due = self:trial_at(slot)
    local key = point.key(due.params)
    if (given[key] or 0) < self.missing[key] and not self.taken[trial.key(due)] then
      table.insert(trials, due)
      tables.add(given, key, 1)
    end
    slot = slot + 1
    if not trials[1] then self.first_open = slot end
  end
  return trials
end

function Fixed:outlook() return { done = self.done, runs = self.left, is_exact = true } end

function Fixed:state() return { ended = self.left == 0 and "runs" or nil } end

---@param experiment benchlua.Experiment
---@param stored benchlua.Run[]
---@param budget benchlua.Budget
---@param only integer? the one round to do
---@return benchlua.Rounds
function fixed.new(experiment, stored, budget, only)
  local plan = experiment.plan
  local points, due = grid.points(plan), only and 1 or plan.runs
  local self = { seed = experiment.seed, plan = plan, budget = budget }
  self.points, self.first_open = points, ((only or 1) - 1) * #points
  self.taken, self.missing, self.left, self.done, self.seen = {}, {}, due * #points, 0, 0
  setmetatable(self, Fixed)
  for _, params in ipairs(points) do
    self.missing[point.key(params)] = due
  end
  for _, run in ipairs(stored) do
    self:record(run)
  end
  return self
end

return fixed
