-- The strategy that spends its runs on the points that decide the answer. Each round holds the
-- points that need another run, judging by the earlier rounds.

local entrant = require "benchlua.strategy.entrant"
local grid = require "benchlua.model.grid"
local json = require "benchlua.base.json"
local order = require "benchlua.strategy.order"
local point = require "benchlua.model.point"
local race = require "benchlua.strategy.race"
local random = require "benchlua.base.random"
local search = require "benchlua.strategy.search"
local stats = require "benchlua.base.stats"
local status = require "benchlua.model.status"
local survey = require "benchlua.strategy.search.survey"
local tables = require "benchlua.base.tables"

local adaptive = {}

---An estimate of the runs ahead is capped here, since it is infinite for a median of 0.
local MOST_RUNS_AHEAD = 1e9

---A point's place in the current round.
---@class benchlua.Slot
---@field entrant benchlua.Entrant
---@field params benchlua.Params
---@field need benchlua.Need
---@field is_done boolean?

local Adaptive = {}
Adaptive.__index = Adaptive

---@return benchlua.Entrant # a new one, unless the point is known
function Adaptive:enter(params)
  local key = point.key(params)
  if not self.entrants[key] then
    local condition = grid.condition(self.plan, params)
    if not self.race_in[condition] then
      self.race_in[condition] = race.new(self.experiment)
      table.insert(self.races, self.race_in[condition])
    end
    self.entrants[key] = entrant.new(self.plan, params, self.race_in[condition])
    table.insert(self.race_in[condition].entrants, self.entrants[key])
  end
  return self.entrants[key]
end

function Adaptive:record(run)
  local own = self:enter(run.params)
  if not own.first_round then table.insert(self.tried, own) end
  own:add(run)
  self.budget:record(run)
  self.last_wall, self.done = run.wall or self.last_wall, self.done + 1
  if own.runs == 1 then own.race:notice_newcomer() end
end

---Replaces the points that a search proposed, and that were not run, by what it proposes now.
function Adaptive:propose(its_race)
  its_race.entrants = tables.filter(its_race.entrants, function(own)
    local stays = own.first_round or self.is_planned[own]
    self.entrants[own.key] = stays and own or nil
    return stays
  end)
  its_race:review()
  for _, params in ipairs(self.search:propose(its_race)) do
    self:enter(params)
  end
end

function Adaptive:is_precise(own)
  return own.runs >= (self.plan.min_runs or race.USUAL_RUNS)
    and own.race:half_width(own) <= self.plan.precision
end

---@return benchlua.Need?
function Adaptive:need(own)
  if own.conduct.ruled_out then return nil end
  if own.runs < self.least_runs then return "required" end
  if own.runs >= self.most_runs then return nil end
  if not own.first_round then return "first" end
  if own.race:leads(own) then return self:is_precise(own) and "keeping_pace" or "deciding" end
  local met_cold_caches = own == self.tried[1] and own.runs == 1
  return own.race:need(own) or met_cold_caches and "supporting" or nil
end

---New points come first, and of those the ones that are likely to be fast, so that the others can
---be cut off or left out. The rest is shuffled.
---@return benchlua.Slot[]
function Adaptive:in_order(slots)
  table.sort(slots, function(a, b) return a.entrant.key < b.entrant.key end)
  random.new(self.experiment.seed, self.round):shuffle(slots)
  for index, slot in ipairs(slots) do
    slot.index = index
    slot.rank = slot.entrant.first_round and math.huge
      or survey.distance(slot.entrant.count, self.experiment.machine)
  end
  table.sort(slots, function(a, b)
    if a.rank ~= b.rank then return a.rank < b.rank end
    return a.index < b.index
  end)
  return order.arrange(self.plan, slots, self.round == 1)
end

---A guess at the seconds that a point's next run takes from the budget.
function Adaptive:duration(own)
  return (own.race:wall(own) or self.last_wall) + self.budget:overhead()
end

---Sets time aside for the extra runs. The points that decide are `owed` the time for their
---intervals, which supporting runs may not use.
function Adaptive:set_aside()
  local function to_explain(each)
    return each.winner and self:duration(each.baseline) + self:duration(each.next_up or each.winner)
  end
  local extra = self.plan.explain == "within_budget" and tables.sum(self.races, to_explain) or 0
  if extra > 0 then self.budget:keep_for_extra(extra) end
  self.owed = tables.sum(self.slots, function(slot)
    local missing = math.max(0, stats.FEWEST - slot.entrant.runs)
    return slot.need == "deciding" and missing * self:duration(slot.entrant)
  end)
end

function Adaptive:plan_round()
  self.round, self.slots, self.position = self.round + 1, {}, 1
  for _, each in ipairs(self.races) do
    if self.search then self:propose(each) end
    each:review()
    for _, own in ipairs(each.entrants) do
      local need = self:need(own)
      self.slots[#self.slots + 1] = need and { entrant = own, params = own.params, need = need }
    end
  end
  self.slots = self:in_order(self.slots)
  self:set_aside()
end

---@param slot benchlua.Slot
function Adaptive:fits(slot)
  local budget, own = self.budget, slot.entrant
  if slot.need == "required" or not self.tried[1] then return true end
  if slot.need == "first" then -- it may use the time that is kept for the extra runs
    local limit = self.is_planned[own] and budget.firm or budget.seconds
    return budget.spent + self:duration(own) <= limit
  end
  return self:duration(own) + (slot.need == "supporting" and self.owed or 0) <= budget:left()
end

---Why the rounds end when no point needs a run.
---@return benchlua.Ending
function Adaptive:outcome()
  local leaders = tables.filter(self.tried, function(it) return it.race:leads(it) end)
  if self.plan.runs or not leaders[1] then return "runs" end
  local is_open = tables.find(leaders, function(own) return not self:is_precise(own) end)
  return is_open and "max_runs" or "precision"
end

local function keeps_rounds_going(slot) return slot.need ~= "keeping_pace" end

---@return benchlua.Ending? # if the round that was planned is not to be run
function Adaptive:ending()
  local needed = tables.filter(self.slots, keeps_rounds_going)
  if not needed[1] then return self:outcome() end
  return not tables.find(needed, function(slot) return self:fits(slot) end) and "budget" or nil
end

---Goes on to the first slot that is still to run and fits, through as many rounds as that takes.
---@return benchlua.Slot?
function Adaptive:due()
  while not self.ended do
    local slot = self.slots[self.position]
    if not slot then
      self:plan_round()
      self.ended = self:ending()
    elseif slot.is_done or not self:fits(slot) then
      self.position = self.position + 1
    else
      return slot
    end
  end
end

---Gives one trial at a time, since each run changes what the next may cost.
function Adaptive:next(runs)
  for index = self.seen + 1, #runs do
    if status.is_done(runs[index]) then
      self:due().is_done = true
      self:record(runs[index])
    end
  end
  self.seen = #runs
  local slot = self:due()
  if not slot then return {} end
  local trial = { params = tables.merge(slot.params), round = self.round }
  if slot.need ~= "required" then
    trial.cutoff, trial.deadline = slot.entrant.race:cutoff(slot.entrant), self.budget.deadline
  end
  return { trial }
end

---A guess at the rounds until every leader is precise. Intervals narrow with the root of the runs.
function Adaptive:rounds_ahead()
  local usual, rounds = self.plan.min_runs or race.USUAL_RUNS, 0
  for _, slot in ipairs(self.slots) do
    local own, wanted = slot.entrant, usual
    if #own.sorted >= math.max(usual, stats.FEWEST) then
      wanted = own.runs * (own.race:half_width(own) / self.plan.precision) ^ 2
    end
    if own.race:leads(own) then
      rounds = math.max(rounds, math.min(wanted, MOST_RUNS_AHEAD) - own.runs)
    end
  end
  return math.ceil(rounds)
end

---The budget limits the runs ahead, but not those that are `forced`: first runs and required ones.
function Adaptive:outlook()
  local runs, seconds, forced, rounds = 0, 0, 0, self:rounds_ahead()
  for index, slot in ipairs(self.ended and {} or self.slots) do
    local own, is_due = slot.entrant, index >= self.position and not slot.is_done
    local wanted = slot.need == "deciding" and stats.FEWEST or own.race:supporting_runs(own)
    local stays = own.race:leads(own) or slot.need == "keeping_pace" or not own.race.entrants[2]
    if stays then wanted = math.max(own.runs, 1) + rounds end
    local required, duration = math.max(0, self.least_runs - own.runs), self:duration(own)
    local ahead = math.max(math.min(wanted, self.most_runs) - own.runs, required, is_due and 1 or 0)
    runs, seconds = runs + ahead, seconds + ahead * duration
    local is_sure = is_due and slot.need == "first" and self:fits(slot)
    forced = forced + (is_sure and 1 or required) * duration
  end
  local allowed = math.min(math.max(forced, self.budget:left()), seconds)
  if self.least_runs == 0 then allowed = math.min(allowed, self.budget.firm - self.budget.spent) end
  return {
    done = self.done,
    runs = allowed < seconds and math.floor(runs * math.max(0, allowed) / seconds) or runs,
    is_exact = not self.search and self.least_runs == self.most_runs,
    seconds = allowed + self.budget.reserve,
  }
end

function Adaptive:state()
  local state = { ended = self.ended, adaptive = not self.plan.runs or nil }
  state.capped = self.ended == "budget" and self.budget.is_capped or nil
  if not self.search then return state end
  local untried = tables.map(
    self.slots,
    function(slot) return not slot.entrant.first_round and slot.params or nil end
  )
  state.untried = self.ended and untried[1] and json.list(untried) or nil
  state.search = self.search:records(self.tried, self.ended and not untried[1])
  return state
end

---Restores the state after the stored runs. Their last round may be unfinished, so it is planned
---again from the rounds before it.
function Adaptive:replay(stored)
  local last, in_last = 0, {}
  for _, run in ipairs(stored) do
    last = math.max(last, run.round)
  end
  for _, run in ipairs(stored) do
    if run.round < last then self:record(run) end
  end
  self.round = last - 1
  self:plan_round()
  for _, run in ipairs(stored) do
    if run.round == last then
      self:record(run)
      in_last[point.key(run.params)] = true
    end
  end
  for _, slot in ipairs(self.slots) do
    slot.is_done = in_last[slot.entrant.key]
  end
end

---@param experiment benchlua.Experiment
---@param stored benchlua.Run[]
---@param budget benchlua.Budget
---@return benchlua.Rounds
function adaptive.new(experiment, stored, budget)
  local plan = experiment.plan
  local self = setmetatable({ experiment = experiment, plan = plan, budget = budget }, Adaptive)
  self.least_runs, self.most_runs =
    plan.runs or plan.min_runs or 0, plan.runs or plan.max_runs or math.huge
  self.search = grid.searched(plan) and search.new(experiment)
  self.entrants, self.tried, self.races, self.race_in = {}, {}, {}, {}
  self.is_planned, self.last_wall, self.done, self.seen = {}, 0, 0, 0
  self.round, self.slots, self.position = 0, {}, 1
  local points = self.search and self.search.first or grid.points(plan)
  budget:keep_for_report(#points, 0)
  for _, params in ipairs(points) do
    self.is_planned[self:enter(params)] = true
  end
  local done = tables.filter(stored, status.is_done)
  if done[1] then self:replay(done) end
  return self
end

return adaptive
