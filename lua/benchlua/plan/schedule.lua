-- Which points run in each round, and when the rounds end. It depends on the experiment and the
-- recorded runs alone, so replaying stored runs brings a resumed experiment to where it was.

local limits = require "benchlua.model.limits"
local grid = require "benchlua.model.grid"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local random = require "benchlua.base.random"
local search = require "benchlua.plan.search"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local schedule = {}

local USUAL_ROUNDS = 10
local ROUNDS_PER_SEARCH_STEP = 3

---Precision is judged again once the rounds have grown by this share: each look sorts all values.
local LOOK_AFTER = 0.05

---A point with no result in this many runs in a row is not waited for.
local HOPELESS = 10

---What the extra runs for two points take at most, and the share of the budget that they may have.
local EXTRA_RUNS, EXTRA_SECONDS, MOST_FOR_EXTRA = 14, 3, 0.4

---@alias benchlua.Ending "runs"|"precision"|"budget"|"max_runs"

---@alias benchlua.PointTally {values: number[], misses: integer, runs: integer, failed: integer}

---@class benchlua.Schedule
---@field private experiment benchlua.Experiment
---@field private plan benchlua.StoredPlan
---@field private search benchlua.Search?
---@field private searching boolean
---@field private points benchlua.Params[] of this stage: a step of the search, or the final rounds
---@field private stage_rounds integer begun in this stage
---@field private rounds integer begun in all
---@field private pending integer runs of this round that are not yet recorded
---@field private recorded integer
---@field private elapsed number
---@field private tallies table<string, benchlua.PointTally> by the point's key
---@field private next_look number the round at which to judge precision
---@field private rounds_needed number for the precision, as it seemed at the last look
---@field private ended benchlua.Ending?
local Schedule = {}
Schedule.__index = Schedule

local function shuffled(points, experiment, round)
  local copies = tables.map(points, function(params) return tables.merge(params) end)
  return point.grouped(random.new(experiment.seed, round):shuffle(copies), experiment.plan.grouped)
end

---The points of one round of a plan with no search, in the order to run them.
---@param experiment benchlua.Experiment
---@param round integer
---@return benchlua.Params[]
function schedule.round(experiment, round)
  return shuffled(grid.points(experiment.plan), experiment, round)
end

---@param experiment benchlua.Experiment
---@return benchlua.Schedule
function schedule.new(experiment)
  local self = setmetatable({
    experiment = experiment,
    plan = experiment.plan,
    searching = search.axis(experiment.plan) ~= nil,
    stage_rounds = 0,
    rounds = 0,
    pending = 0,
    recorded = 0,
    elapsed = 0,
    tallies = {},
    next_look = 0,
    rounds_needed = 0,
  }, Schedule)
  self:begin()
  return self
end

---The points of a warm-up round: those of the first round.
---@param experiment benchlua.Experiment
---@return benchlua.Params[]
function schedule.warmup_points(experiment)
  local points = schedule.new(experiment):next_round()
  return points or {}
end

---@package
function Schedule:begin()
  local function median_of(params)
    local tally = self:tally(params)
    return objective.is_dependable(tally.runs, tally.failed) and stats.median(tally.values) or nil
  end
  self.search = self.searching and search.new(self.experiment, median_of) or nil
  self.points = self.search and self.search:next_step() or grid.points(self.plan)
end

---@private
function Schedule:tally(params)
  local key = point.key(params)
  self.tallies[key] = self.tallies[key] or { values = {}, misses = 0, runs = 0, failed = 0 }
  return self.tallies[key]
end

---The widest half-interval as a share of its median; nil if no point gives results.
---@private
---@return number?
function Schedule:widest_interval()
  local widest
  for _, params in ipairs(self.points) do
    local tally = self:tally(params)
    if tally.values[1] and tally.misses < HOPELESS then
      table.sort(tally.values)
      local ci, median = stats.interval(tally.values), stats.quantile(tally.values, 0.5)
      local half = ci and (ci[2] - ci[1]) / 2 or math.huge
      widest = math.max(widest or 0, half > 0 and half / math.abs(median) or 0)
    end
  end
  return widest
end

---What the rounds may take. The rest is kept for the extra runs.
---@private
function Schedule:budget()
  local budget = self.plan.budget
  if self.plan.explain ~= "within_budget" or self.recorded == 0 then return budget end
  local needed = EXTRA_RUNS * #self.points / 2 * self.elapsed / self.recorded + EXTRA_SECONDS
  return budget - math.min(needed, MOST_FOR_EXTRA * budget)
end

---@private
---@return benchlua.Ending?
function Schedule:ending()
  local plan, done = self.plan, self.searching and 0 or self.stage_rounds
  if not self.points[1] then return "runs" end
  if plan.runs then return done >= plan.runs and "runs" or nil end
  if self.rounds == 0 then return nil end
  local capped = done >= (plan.max_runs or math.huge)
  local spent = self.elapsed >= self:budget() and done >= (plan.min_runs or 0)
  local due = done >= self.next_look or capped or spent
  if due and done >= (plan.min_runs or USUAL_ROUNDS) then
    local widest = self:widest_interval()
    if not widest then return "runs" end
    if widest <= plan.precision then return "precision" end
    self.next_look = math.floor(done * (1 + LOOK_AFTER))
    self.rounds_needed = done < stats.FEWEST and USUAL_ROUNDS
      or done * (widest / plan.precision) ^ 2
  end
  return capped and "max_runs" or spent and "budget" or nil
end

---@private
function Schedule:step_rounds()
  return math.min(ROUNDS_PER_SEARCH_STEP, self.plan.runs or self.plan.max_runs or math.maxinteger)
end

---@return benchlua.Params[]? points in the order to run them; nil when the rounds are over
---@return integer|benchlua.Ending # the round's number, or what ended the rounds
function Schedule:next_round()
  self.pending = 0
  self.ended = self.ended or self:ending()
  if not self.ended and self.searching and self.stage_rounds == self:step_rounds() then
    self.points, self.stage_rounds = self.search:next_step(), 0
    self.searching = self.points[1] ~= nil
    if not self.searching then self.points = self.search:finalists() end
    self.ended = self:ending()
  end
  if self.ended then return nil, self.ended end
  self.rounds, self.stage_rounds, self.pending =
    self.rounds + 1, self.stage_rounds + 1, #self.points
  return shuffled(self.points, self.experiment, self.rounds), self.rounds
end

---@param run benchlua.Run a finished run of the current round
function Schedule:record(run)
  local tally, value = self:tally(run.params), objective.of(self.plan.objective, run)
  tally.values[#tally.values + 1] = value
  tally.misses = value and 0 or tally.misses + 1
  tally.runs, tally.failed = tally.runs + 1, tally.failed + (run.status == "ok" and 0 or 1)
  self.elapsed = math.max(self.elapsed, run.elapsed or 0)
  self.recorded, self.pending = self.recorded + 1, math.max(0, self.pending - 1)
end

---@return integer runs still to do, those of the current round included
---@return boolean exact
function Schedule:outlook()
  if self.ended then return 0, true end
  local plan, size, done, search_runs = self.plan, #self.points, self.stage_rounds, 0
  if self.searching then
    local later_runs, finalists = self.search:outlook()
    search_runs = (self:step_rounds() - done) * size + self:step_rounds() * later_runs
    size, done = finalists, 0
  end
  local function runs_until(rounds) return search_runs + math.max(0, rounds - done) * size end
  local fixed = plan.runs or plan.min_runs == plan.max_runs and plan.max_runs
  if fixed then return self.pending + runs_until(fixed), not self.searching end

  local wanted = math.max(plan.min_runs or USUAL_ROUNDS, self.rounds_needed, self.next_look)
  local runs = runs_until(math.min(wanted, plan.max_runs or limits.runs))
  if self.elapsed > 0 then
    local affordable = (self:budget() - self.elapsed) * self.recorded / self.elapsed - self.pending
    runs = math.max(math.min(runs, affordable), plan.min_runs and runs_until(plan.min_runs) or 0)
  end
  return self.pending + (self.searching and math.ceil(runs) or math.ceil(runs / size) * size), false
end

---@return benchlua.State
function Schedule:state()
  return { ended = self.ended, search = self.search and self.search.records }
end

return schedule
