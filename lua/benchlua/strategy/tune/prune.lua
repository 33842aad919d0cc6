-- In the third stage the winner's knobs go back to the baseline, unless that makes it worse. They
-- go back one group after another, since two knobs may each make up for the other.

local advisor = require "benchlua.strategy.tune.advisor"
local paired = require "benchlua.measure.paired"
local rivals = require "benchlua.model.rivals"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local tuning = require "benchlua.measure.tuning"

local prune = {}

---A test has between so many pairs. A single pair may hold an outlier.
local FEWEST_PAIRS, MOST_PAIRS = 2, 10

---The share of the spare time that all tests may take.
local SHARE = 0.5

---The standard errors by which the winner must lead: to end a test early, after all its pairs, and
---when the time ran out first.
local CLEAR, LIKELY, PLAUSIBLE = 2.5, 1.65, 1

---A test is given up if the winner would not lead by enough even with these standard errors more.
local LUCK = 0.75

---@class benchlua.Pruning
---@field tuner benchlua.Tuner
---@field params benchlua.Params the winner so far
---@field rounds_left fun(members: benchlua.Params[]): number
---@field open integer knobs that are yet to be decided
local Pruning = {}
Pruning.__index = Pruning

---The least and the most that the winner leads by, and their standard error. The two differ only if
---there are just two pairs, since either of those may hold an outlier.
---@param runs benchlua.Run[] of the other combination
---@return {pairs: integer, low: number?, high: number?, error: number}
function Pruning:lead_over(runs)
  local tried = self.tuner.tried
  local found = paired.compare(self.tuner.plan.objective, tried:at(self.params).whole_runs, runs)
  local ends = found.pairs == FEWEST_PAIRS and stats.sorted(found.leads)
    or { found.lead, found.lead }
  local error = rivals.error(tried:noise(), found.pairs, found.pairs)
  return { pairs = found.pairs, low = ends[1], high = ends[2], error = error }
end

function Pruning:is_hopeless(lead)
  return lead.pairs >= FEWEST_PAIRS and lead.high + LUCK * lead.error < self.tuner.knob_lead
end

---The pairs that a test may have, so that time is left for the others.
function Pruning:allowance(members)
  local pairs_left = self.rounds_left(members)
  local fair = math.min(MOST_PAIRS, math.max(FEWEST_PAIRS, pairs_left / math.max(1, self.open)))
  return math.floor(math.min(fair, pairs_left))
end

---Whether the winner is better than `other`. If there is no time to tell, it is taken to be. Runs
---from the finals do not count, since the winner may have won those by luck.
function Pruning:beats(other)
  local tuner, members = self.tuner, { self.params, other }
  local rounds = self:allowance(members)
  local function is_unbiased(run) return run.stage ~= "final" end
  while tuner:allows(self.params) and tuner:allows(other) do
    local runs = (tuner.tried:at(other) or {}).whole_runs or {}
    local lead = self:lead_over(tables.filter(runs, is_unbiased))
    if self:is_hopeless(lead) then return false end
    if lead.pairs >= FEWEST_PAIRS and lead.low - CLEAR * lead.error > tuner.knob_lead then
      return true
    end
    local count = math.min(tuner.step, rounds, MOST_PAIRS - lead.pairs)
    if count <= 0 or not tuner:interleave("prune", members, count) then
      local errors = lead.pairs >= MOST_PAIRS and LIKELY or PLAUSIBLE
      return not lead.high or lead.high > math.max(tuner.knob_lead, errors * lead.error)
    end
    rounds = rounds - count
  end
  return true
end

---No runs are spent on this, as the confirmation will tell.
function Pruning:may_beat_baseline()
  local runs = self.tuner:at_baseline().whole_runs
  return self.tuner:must_move() or not self:is_hopeless(self:lead_over(runs))
end

---Whether the winner would get worse with the knobs of `back`.
function Pruning:would_lose(back)
  if tuning.changed(self.tuner.plan, back)[1] then return self:beats(back) end
  return self:may_beat_baseline()
end

---Puts all these knobs back if that does no harm, and otherwise tries each half of them.
---@param names string[] the one that seems to help least first
---@return string[] # those to test again, as another knob went back after they had stayed
function Pruning:shed(names)
  local back = tuning.put_back(self.tuner.plan, self.params, names)
  if not self:would_lose(back) then
    self.params, self.open = back, self.open - #names
    return {}
  end
  if not names[2] then
    self.open = self.open - 1
    return {}
  end
  local half = (#names + 1) // 2
  local first, rest = tables.first(names, half), tables.after(names, half)
  local doubtful = self:shed(first)
  local between = self.params
  local later = self:shed(rest)
  local function has_stayed(name) return self.params[name] ~= back[name] end
  return tables.append(
    self.params == between and doubtful or tables.filter(first, has_stayed),
    later
  )
end

---@param tuner benchlua.Tuner
---@param winner benchlua.Params
---@return benchlua.Params # the baseline, if nothing helps
function prune.winner(tuner, winner)
  local names = advisor.by_effect(tuner, winner)
  local self = { tuner = tuner, params = winner, rounds_left = tuner:allot(SHARE), open = #names }
  setmetatable(self, Pruning)
  local doubtful = self:shed(names)
  self.open = #doubtful
  for _, name in ipairs(doubtful) do
    self:shed { name }
  end
  return self.params
end

return prune
