-- The points that compete under one condition. A race decides which of them need another run, how
-- long that may take, and when it has lost. A point that competes with none wins its own race.

local conduct = require "benchlua.model.conduct"
local grid = require "benchlua.model.grid"
local objective = require "benchlua.model.objective"
local rivals = require "benchlua.model.rivals"
local stats = require "benchlua.base.stats"
local suspicion = require "benchlua.model.suspicion"
local tables = require "benchlua.base.tables"

local race = {}

---The winner gets at least this many runs, so that its interval survives an outlier.
race.USUAL_RUNS = 10

---The runs of a point that the answer mentions, or that has never given a result.
local FEW_RUNS = 3

---Some points get enough runs for an interval though they cannot win: the baseline, if it is at
---most `baseline` times as slow as the winner, and any point within the share `near` of the winner.
---With `rivals_go_on`, a rival runs for as long as the winner does. A list gets more of these runs
---than a search, because the user chose its points.
local GENEROSITY = {
  list = { baseline = math.huge, near = 2 * objective.TOLERANCE, rivals_go_on = true },
  search = { baseline = 2, near = -1 },
}

---A run has clearly lost after this many times the winner's time, plus these seconds for a hiccup.
local LOST, HICCUP = 2, 0.25

---The count that is to be explained gets this many times as long, since it needs a result.
local NEXT_UP_PATIENCE = 5

---A point that was cut off is expected to take this many times as long as it had. It is tried again
---once its cutoff would be that long.
local RETRY = 1.5

---Within a round, the standing is updated only when the measured points have grown by this share.
---An update after each run would take too long with thousands of points.
local REVIEW_AFTER = 0.05

---Until two counts tell better, the time is taken to fall with this power of the count.
local USUAL_SLOPE = 0.5

---Why a point runs. A "required" run is one of `runs` or `min_runs`. A "deciding" one may change
---the answer, and a "supporting" one only adds to it. A point that is "keeping_pace" runs for as
---long as others do, so that all meet the same changes of the machine.
---@alias benchlua.Need "required"|"first"|"deciding"|"supporting"|"keeping_pace"

---@class benchlua.Race
---@field entrants benchlua.Entrant[] those that were tried, and those that are to be
---@field measured benchlua.Entrant[] those with a median, the fewest workers first
---@field standing benchlua.Standing?
---@field winner benchlua.Entrant?
---@field baseline benchlua.Entrant? what speedups will be measured against
---@field next_up benchlua.Entrant? the first count above the winner's, which the answer explains
---@field private plan benchlua.StoredPlan
---@field private cpus integer
---@field private at_count table<number, benchlua.Entrant> the best point of each count
---@field private rules table from GENEROSITY
---@field private newcomers integer points that got their first value since the last review
local Race = {}
Race.__index = Race

local function by_count(a, b)
  if a.count ~= b.count then return a.count < b.count end
  return a.key < b.key
end

---The best point of the first count above `count` that works, or may yet.
---@private
function Race:above(count)
  local found
  for _, entrant in ipairs(self.entrants) do
    local may_work = entrant.median or entrant.runs == 0
    if may_work and entrant.count > count and (not found or by_count(entrant, found)) then
      found = entrant
    end
  end
  return found and self.at_count[found.count] or found
end

---Among points of one count, one with a broken run comes after any that has none.
local function is_ahead(goal, entrant, other)
  local is_sound = entrant.conduct:is_sound()
  if is_sound ~= other.conduct:is_sound() then return is_sound end
  return objective.loss(goal, entrant.median, other.median) < 0
end

---Finds the winner, the baseline and the next count anew, from the runs so far.
function Race:review()
  local tried = tables.filter(self.entrants, function(it) return it.first_round end)
  suspicion.judge(self.plan, tables.map(tried, function(it) return it.conduct end))
  for _, entrant in ipairs(tried) do
    entrant:update_median()
  end
  self.measured = tables.filter(self.entrants, function(it) return it.median and it.count > 0 end)
  table.sort(self.measured, by_count)
  self.at_count, self.newcomers = {}, 0
  for _, entrant in ipairs(self.measured) do
    local other = self.at_count[entrant.count]
    if not other or is_ahead(self.plan.objective, entrant, other) then
      self.at_count[entrant.count] = entrant
    end
  end
  local allowed = tables.filter(self.measured, function(it) return not it.breaks_limit end)
  local smallest = self.measured[1] and self.at_count[self.measured[1].count]
  self.standing = rivals.standing(self.plan, conduct.contenders(allowed), smallest)
  self.winner = self.standing and self.standing.winner --[[@as benchlua.Entrant?]]
  self.baseline = self:above(0)
  local next_up = self.winner and self:above(self.winner.count)
  self.next_up = next_up and next_up.count <= self.cpus and next_up or nil
end

---A point's first run may change what the next runs cost, and when they have lost.
function Race:notice_newcomer()
  self.newcomers = self.newcomers + 1
  if self.newcomers > REVIEW_AFTER * #self.measured then self:review() end
end

---Whether a point is measured to `precision`: the winner, and any that competes with none.
---@param entrant benchlua.Entrant
---@return boolean
function Race:leads(entrant)
  local may_lead = entrant.median ~= nil and not entrant:is_hopeless()
  return may_lead
    and (entrant == self.winner or entrant.count <= 0 or not grid.choice_axes(self.plan)[1])
end

---@param best number seconds
---@return number # the seconds after which a run has clearly lost to it
function race.lost_after(best) return LOST * best + HICCUP end

---The seconds after which a point's run has clearly lost. A point that has a result is never cut
---off, since leaving out its slow runs would bias its median. Nor is the baseline of the speedups.
---@param entrant benchlua.Entrant
---@return number?
function Race:cutoff(entrant)
  local winner = self.winner
  if not (self.plan.cut_off and winner and objective.is_wall_time(self.plan.objective)) then
    return nil
  end
  if entrant.sorted[1] or entrant.count < self.measured[1].count then return nil end
  local patience = grid.work(self.plan, entrant.params) / grid.work(self.plan, winner.params)
  -- The curve needs one point of each smaller count, which gets more time for its fewer workers.
  if not self.at_count[entrant.count] then
    patience = patience * math.max(1, winner.count / entrant.count)
  end
  if entrant == self.next_up and self.plan.explain then patience = patience * NEXT_UP_PATIENCE end
  -- The speedups need the best point of the smallest count, so only that one can beat its others.
  local to_beat = entrant.count == self.measured[1].count and self.at_count[entrant.count].median
    or 0
  return race.lost_after(math.max(patience * winner.median, to_beat))
end

---Half the width of a leader's interval, as the summary will give it, as a share of its median.
---@param entrant benchlua.Entrant
---@return number
function Race:half_width(entrant)
  return entrant:half_width(
    entrant == self.winner and self.standing:comparisons() or rivals.COMPARISONS
  )
end

---The runs that a point gets though it cannot win.
---@param entrant benchlua.Entrant
---@return integer
function Race:supporting_runs(entrant)
  local winner, plan = self.winner, self.plan
  if not winner then return 1 end
  local leading = winner.median / grid.work(plan, winner.params)
  local own = entrant.median and entrant.median / grid.work(plan, entrant.params)
  if own and math.abs(objective.loss(plan.objective, own, leading)) <= self.rules.near then
    return stats.FEWEST
  end
  if entrant == self.baseline then
    local slowness = own and math.max(own / leading, leading / own) or winner.count / entrant.count
    return slowness > self.rules.baseline and not plan.min_efficiency and FEW_RUNS or stats.FEWEST
  end
  return (entrant == self.standing.best or entrant == self.next_up) and FEW_RUNS or 1
end

---Why a point that was tried, and does not lead, should run again.
---@param entrant benchlua.Entrant
---@return benchlua.Need?
function Race:need(entrant)
  if entrant.runs == 0 then
    local cutoff = self:cutoff(entrant)
    return (not cutoff or cutoff >= RETRY * entrant.bound) and "supporting" or nil
  end
  if entrant:is_hopeless() then return nil end
  if not entrant.median then
    local may_recover = entrant.sorted[1] and entrant.conduct.broken < entrant.runs
    return entrant.runs < (may_recover and race.USUAL_RUNS or FEW_RUNS) and "supporting" or nil
  end
  local is_rival = not self.standing or self.standing:is_rival(entrant)
  local is_outdone = self.winner
    and self.winner.conduct:is_sound()
    and not entrant.conduct:is_sound()
  if is_rival and (entrant.breaks_limit or is_outdone) then
    local wanted = entrant.may_keep_limits and not is_outdone and race.USUAL_RUNS or FEW_RUNS
    if #entrant.sorted < wanted then return "deciding" end
    is_rival = false
  end
  if is_rival and #entrant.sorted < stats.FEWEST then return "deciding" end
  if #entrant.sorted < self:supporting_runs(entrant) then return "supporting" end
  return is_rival and self.rules.rivals_go_on and "keeping_pace" or nil
end

---The wall time at `count` by the power law through two points, between no gain and an ideal one.
local function extrapolate(near, far, count)
  local is_line = far.count > near.count and far.runs > 0 and far.seconds > 0
  local slope = is_line and math.log(near:wall() / far:wall(), far.count / near.count)
    or USUAL_SLOPE
  return near:wall() * (near.count / count) ^ math.max(0, math.min(slope, 1))
end

---A guess at the wall time of a point's next run, up to its cutoff.
---@param entrant benchlua.Entrant
---@return number? # nil if nothing in this race tells
function Race:wall(entrant)
  if entrant:wall() then return entrant:wall() end
  local smallest, guess = self.winner and self.measured[1], nil
  if self.at_count[entrant.count] then
    guess = self.at_count[entrant.count]:wall()
  elseif smallest and self.plan.progress then -- its runs are stopped, however slow they are
    guess = self.winner:wall()
  elseif smallest and entrant.count > 0 and entrant.count < self.winner.count then
    local far = assert(entrant.count < smallest.count and self.measured[2] or self.winner)
    guess = extrapolate(self.at_count[smallest.count], self.at_count[far.count], entrant.count)
  elseif smallest then
    guess = self.winner:wall()
  end
  if entrant.bound then guess = math.max(guess or 0, RETRY * entrant.bound) end
  return guess and math.min(guess, self:cutoff(entrant) or math.huge)
end

---@param experiment benchlua.Experiment
---@return benchlua.Race
function race.new(experiment)
  local self = { plan = experiment.plan, cpus = #experiment.machine.cpus, entrants = {} }
  self.rules = GENEROSITY[grid.searched(self.plan) and "search" or "list"]
  setmetatable(self, Race):review()
  return self
end

return race
