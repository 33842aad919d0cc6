-- The strategy of `ab` and `bisect`. Each round is one pair of runs, in random order, and goes to
-- the open question that has had the fewest.

local budgets = require "benchlua.strategy.budget"
local matches = require "benchlua.measure.revisions.matches"
local point = require "benchlua.model.point"
local random = require "benchlua.base.random"
local revisions = require "benchlua.measure.revisions"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local pairing = {}

---The default budget leaves room for so many pairs at each point, however long they take.
local USUAL_PAIRS = 12

---After this share of the budget, a point that would fail the gate gets no more pairs. They would
---only narrow its interval, and the time is needed to say where it went.
local ENOUGH_TO_FAIL = 0.5

---@class benchlua.Pairs : benchlua.Rounds
---@field package matches benchlua.Matches
---@field package seed integer
---@field package seen integer
---@field package match benchlua.Match? of the last trial
---@field package ended benchlua.Ending?
local Pairs = {}
Pairs.__index = Pairs

---@private
function Pairs:is_open(match)
  local plan, count = self.matches.plan, #match.news
  if match.has_failed or count >= (plan.runs or math.huge) then return false end
  if count < (plan.runs or plan.min_runs or 1) then return true end
  local test, limit = match.test, plan.revisions.limit
  local is_late = self.budget.spent > ENOUGH_TO_FAIL * self.budget.seconds
  local fails = is_late and test:is_above(0) and test.shift > test:shift_of(limit or 0)
  return not (fails and match.stage ~= "baseline" or test:is_clear(limit, plan.precision))
end

---@private
function Pairs:has_time(match)
  local budget, all = self.budget, self.matches
  local like = match.news[1] and match or all.all[1]
  local function wall(runs) return (stats.median_of(runs, "wall") or 0) + budget:overhead() end
  local seconds = wall(like.olds) + wall(like.news)
  local is_owed = all.pairs < USUAL_PAIRS * #all.points * (all.plan.revisions.steps or 1)
    or #match.news < (all.plan.min_runs or 0)
  return budget.spent + seconds < (is_owed and budget.firm or budget.seconds)
end

---@private
---@return benchlua.Match?
function Pairs:choose()
  local plan, standing, chosen = self.matches.plan, revisions.standing(self.matches), nil
  self.ended = plan.runs and "runs" or "precision"
  for _, match in ipairs(standing.due) do
    local is_open = standing.is_searching or self:is_open(match)
    if is_open and #match.news >= (plan.max_runs or math.huge) then
      self.ended = "max_runs"
    elseif is_open and not (chosen and #chosen.news <= #match.news) then
      chosen = match
    end
  end
  return chosen
end

function Pairs:next(runs)
  local all = self.matches
  for index = self.seen + 1, #runs do
    all:add(runs[index])
    self.budget:record(runs[index])
    self.seconds_run = self.seconds_run + (runs[index].wall or 0)
  end
  self.seen = #runs
  local match = all.half and self.match or self:choose()
  self.match = match
  if not match then return {} end
  local function trials(round)
    return tables.map(random.new(self.seed, round):shuffle { match.old, match.new }, function(id)
      local params = tables.merge(match.params, { revision = id })
      return { params = params, round = round, stage = match.stage, deadline = self.budget.deadline }
    end)
  end
  local first, second = table.unpack(trials(all.round))
  self.ended = nil
  if all.half and point.key(all.half.params) == point.key(first.params) then return { second } end
  if self:has_time(match) then return { trials(all.round + 1)[1] } end
  self.ended = "budget"
  return {}
end

function Pairs:outlook()
  local all = self.matches
  local done, fixed = 2 * all.pairs + (all.half and 1 or 0), all.plan.runs
  if fixed then return { done = done, runs = 2 * fixed * #all.points - done, is_exact = true } end
  local each = self.seconds_run / math.max(1, self.seen) + self.budget:overhead()
  local left = math.max(self.budget:left(), each)
  return { done = done, runs = each > 0 and math.ceil(left / each) or 1, seconds = left }
end

function Pairs:state()
  return { ended = self.ended, capped = self.ended == "budget" and self.budget.is_capped or nil }
end

---@param experiment benchlua.Experiment
---@param stored benchlua.Run[]
---@param seconds_left number? until the machine is gone
---@return benchlua.Rounds
function pairing.new(experiment, stored, seconds_left)
  local plan = experiment.plan
  local whole = tables.merge(plan, { budget = plan.budget * (plan.revisions.steps or 1) })
  local budget = budgets.new(tables.merge(experiment, { plan = whole }), stored, seconds_left)
  local self = { seed = experiment.seed, budget = budget, seen = 0, seconds_run = 0 }
  self.matches = matches.of(plan, stored)
  return setmetatable(self, Pairs)
end

return pairing
