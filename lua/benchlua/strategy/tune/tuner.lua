-- What the stages of a tuning share under one set of conditions: their runs, and their time.

local order = require "benchlua.strategy.order"
local random = require "benchlua.base.random"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local tuning = require "benchlua.measure.tuning"

local tuner = {}

---The time that is kept for the shortest confirmation is this many times its cost. A run is cut off
---only when less than the second factor would be left.
local PLANNED_MARGIN, LEAST_MARGIN = 1.3, 1.1

---A batch of jobs has this many rounds, where a stage could stop after any of them.
local ROUNDS_A_BATCH = 3

---@class benchlua.Tuner
---@field plan benchlua.StoredPlan
---@field seed integer
---@field baseline benchlua.Params with the conditions
---@field keeps fun(params: benchlua.Params): any
---@field tried benchlua.TriedSet
---@field course benchlua.Course
---@field sharers integer the conditions that share the rest of the budget, with this one
---@field step integer rounds to ask for at once
---@field knob_lead number the least lead that a single knob must give: half that of a winner
---@field began {spent: number, done: integer}
---@field expected integer the course's runs when this one is done, as a guess
local Tuner = {}
Tuner.__index = Tuner

---@param params benchlua.Params
---@return boolean # false if it is known that it cannot be recommended
function Tuner:allows(params)
  local own = self.tried:at(params)
  if own then return not own.objection end
  return not self.tried:cannot_build(params) and self.keeps(params) and true or false
end

---@return benchlua.Combination # its first runs come before any other
function Tuner:at_baseline() return assert(self.tried:at(self.baseline)) end

---@return boolean # whether the baseline breaks a limit, so that even a slower winner is better
function Tuner:must_move() return tuning.broken_limit(self.plan, self:at_baseline()) ~= nil end

---@return number # the seconds of the budget that this condition has; infinite if there is none
function Tuner:share() return (self.course.budget.seconds - self.began.spent) / self.sharers end

---@return number # seconds of that share
function Tuner:left() return self.began.spent + self:share() - self.course.spent end

---A combination that was not tried is taken to cost as much as the best one.
---@param members benchlua.Params[]
---@return number seconds for a round of them
---@return number building seconds before the first
function Tuner:cost(members)
  local seconds, building, like = 0, 0, self.tried:best() or self.tried.all[1] or {}
  for _, params in ipairs(members) do
    local own = self.tried:at(params)
    seconds = seconds + (own and own.wall or like.wall or 0) + self.course.budget:overhead()
    building = building + (own and 0 or self.tried:building())
  end
  return seconds, building
end

---@param seconds number
---@param members benchlua.Params[]
---@return number # how many rounds of them fit
function Tuner:rounds_in(seconds, members)
  local round, building = self:cost(members)
  return math.max(0, math.floor((seconds - building) / math.max(round, 1e-9)))
end

---@param margin number? for that confirmation, as a factor
---@return number # the seconds that are left beside the shortest confirmation
function Tuner:spare(margin)
  local best = self.tried:best()
  local pair = self:cost { self.baseline, best and best.params or self.baseline }
  return self:left() - (margin or PLANNED_MARGIN) * stats.FEWEST * pair
end

---Gives a stage that begins now a share of the spare time.
---@param share number
---@return fun(members: benchlua.Params[]): number # how many rounds of them still fit into that
function Tuner:allot(share)
  local ends = self.course.spent + share * self:spare()
  return function(members) return self:rounds_in(ends - self.course.spent, members) end
end

---@param runs number that are still to come, as a guess
function Tuner:expect(runs) self.expected = self.course.done + math.ceil(runs) end

---Only a budget that the user gave stops a run to make room for the confirmation.
---@private
function Tuner:deadline(stage)
  local is_choosing = stage == "search" or stage == "final" or stage == "prune"
  if is_choosing and self.plan.firm_budget then
    return self.course.spent + self:spare(LEAST_MARGIN)
  end
  return self.course.budget.deadline
end

---@private
function Tuner:make(trials)
  local known = #self.tried.all
  for _, run in ipairs(self.course:make(trials)) do
    self.tried:add(run)
  end
  self.course.budget:keep_for_report(#self.tried.all - known, 0)
end

---Runs rounds of trials, each in a random order. A job makes a whole round, on one node.
---@param rounds benchlua.Trial[][] with no `round` yet
---@return boolean # false if the time ran out
function Tuner:run(rounds)
  local course, trials = self.course, {}
  for _, round in ipairs(rounds) do
    course.round = course.round + 1
    local copies = tables.map(
      round,
      function(due)
        return tables.merge(due, { params = tables.merge(due.params), round = course.round })
      end
    )
    random.new(self.seed, course.round):shuffle(copies)
    tables.append(trials, order.arrange(self.plan, copies))
  end
  if self.plan.batch then self:make(trials) end
  for _, due in ipairs(self.plan.batch and {} or trials) do
    due.deadline = self:deadline(due.stage)
    if course.spent >= (due.deadline or math.huge) then return false end
    self:make { due }
  end
  return true
end

---@param stage benchlua.Stage
---@param members benchlua.Params[] of each round
---@param count number of rounds
---@return boolean # false if the time ran out
function Tuner:interleave(stage, members, count)
  local round = tables.map(members, function(params) return { params = params, stage = stage } end)
  local rounds = {}
  for index = 1, count do
    rounds[index] = round
  end
  return self:run(rounds)
end

---@param fields table those of a tuner, up to `sharers`
---@return benchlua.Tuner
function tuner.new(fields)
  local self, course = tables.merge(fields), fields.course
  self.step, self.expected = self.plan.batch and ROUNDS_A_BATCH or 1, course.done
  self.knob_lead = tuning.least_lead(self.plan) / 2
  self.began = { spent = course.spent, done = course.done }
  return setmetatable(self, Tuner)
end

return tuner
