-- The strategy of a tuning. Under each set of conditions in turn it searches, lets the best trials
-- race, puts back the winner's knobs that do not help, and confirms what is left.

local confirm = require "benchlua.strategy.tune.confirm"
local course = require "benchlua.strategy.tune.course"
local finals = require "benchlua.strategy.tune.finals"
local grid = require "benchlua.model.grid"
local json = require "benchlua.base.json"
local prune = require "benchlua.strategy.tune.prune"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local trials = require "benchlua.strategy.tune.trials"
local tried = require "benchlua.strategy.tune.tried"
local tuner = require "benchlua.strategy.tune.tuner"
local tuning = require "benchlua.measure.tuning"

local tune = {}

---@alias benchlua.Stage "baseline"|"search"|"final"|"prune"|"confirm"|"effect"

---A winner that fails or breaks a limit in its further runs gives way to the next, this many times.
local MOST_WINNERS = 4

---Runs the stages after the search.
---@return true? # if there was a winner, and no time to confirm it
local function find_winner(own)
  for _ = 1, MOST_WINNERS do
    own.tried:review()
    local winner = own:at_baseline().conduct:is_dependable() and finals.race(own)
    winner = winner and prune.winner(own, winner)
    if not (winner and tuning.changed(own.plan, winner)[1]) then return end
    if own:allows(winner) and not confirm.winner(own, winner) then return true end
    if own:allows(winner) then return end
  end
end

---@class benchlua.Tune : benchlua.Rounds
---@field package experiment benchlua.Experiment
---@field package keeps fun(params: benchlua.Params): any
---@field package course benchlua.Course
---@field package tuner benchlua.Tuner the one at work
---@field package searches benchlua.TuningRecord[]
local Tune = {}
Tune.__index = Tune

---@private
function Tune:each_condition(earlier)
  local plan, baselines = self.experiment.plan, grid.points(self.experiment.plan)
  for index, baseline in ipairs(baselines) do
    local known, condition = tried.new(plan), grid.condition(plan, baseline)
    for _, run in ipairs(earlier) do
      if grid.condition(plan, run.params) == condition then known:add(run) end
    end
    self.tuner = tuner.new {
      plan = plan,
      seed = self.experiment.seed,
      baseline = baseline,
      keeps = self.keeps,
      tried = known,
      course = self.course,
      sharers = #baselines - index + 1,
    }
    local ended = trials.search(self.tuner)
    self.searches[index] = { params = grid.conditions(plan, baseline), ended = ended }
    if ended ~= "baseline" and known.searched > 1 then
      self.searches[index].untested = find_winner(self.tuner)
    end
  end
end

---@param earlier benchlua.Run[] the search knows them, and goes on from there
---@param own benchlua.Run[] that this course has made so far
---@package
function Tune:begin(earlier, own)
  local function procedure() self:each_condition(earlier) end
  self.course = course.new(procedure, self.budget, self.experiment.plan.batch ~= nil)
  self.searches = json.list {}
  for _, run in ipairs(earlier) do
    self.course.round = math.max(self.course.round, run.round)
    if run.run > self.budget.since then self.course:charge(run) end
  end
  self.course:advance(own)
end

function Tune:next(runs, room) return self.course:next(runs, room) end

function Tune:outlook()
  local current, done, spent = self.tuner, self.course.done, self.course.spent
  local expected = math.max(current.expected, done + 1)
  local runs = expected - done + (current.sharers - 1) * (expected - current.began.done)
  local each, left = spent / math.max(1, done), math.max(0, self.budget.seconds - spent)
  if runs * each > left then runs = math.ceil(left / each) end
  return { done = done, runs = runs, is_exact = false, seconds = runs * each }
end

function Tune:state()
  local is_over = self.course.is_over
  local capped = is_over and self.budget.is_capped
  return { ended = is_over and "tuning" or nil, tuning = self.searches, capped = capped or nil }
end

---Each extension of a folder searches on, and ends with a confirmation of its own. So does a folder
---whose runs are not those that would be chosen now, as when an allocation had less time.
---@param experiment benchlua.Experiment
---@param stored benchlua.Run[]
---@param budget benchlua.Budget
---@param keeps (fun(params: benchlua.Params): any)? the plan's `where`
---@return benchlua.Rounds
function tune.new(experiment, stored, budget, keeps)
  local self = setmetatable({ experiment = experiment, budget = budget }, Tune)
  self.keeps = keeps or function() return true end
  local done, since = tables.filter(stored, status.is_done), budget.since
  local earlier = tables.filter(done, function(run) return run.run <= since end)
  self:begin(earlier, tables.filter(done, function(run) return run.run > since end))
  if self.course:has_strayed() then self:begin(done, {}) end
  return self
end

return tune
