-- The first stage makes one run of each combination that the model proposes.

local advisor = require "benchlua.strategy.tune.advisor"
local grid = require "benchlua.model.grid"
local objective = require "benchlua.model.objective"
local paired = require "benchlua.measure.paired"
local race = require "benchlua.strategy.race"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local tuning = require "benchlua.measure.tuning"

local trials = {}

---@alias benchlua.SearchEnding "trials"|"budget"|"no-gain"|"exhausted"|"baseline"

---The search gives up after so many trials with no gain, and so many more for each knob; or after
---as many as it took to find the last gain, if that is more.
local PATIENCE, PATIENCE_PER_KNOB = 20, 4

---The later stages take about so many runs of the baseline and of the winner, and so many more runs
---and builds for each knob that has moved.
local LATER = { baseline = 14, winner = 20, runs_per_knob = 10, builds_per_knob = 2 }

---The share of the time that is kept for those stages. The least allows for a machine that slows
---down. The shortest confirmation gets more than the most if it needs that.
local LEAST_FOR_LATER, MOST_FOR_LATER = 0.2, 0.5

---@return number runs
---@return number seconds
local function later_stages(tuner)
  local best = (tuner.tried:best() or {}).params or tuner.baseline
  local moved = #tuning.changed(tuner.plan, best)
  local runs = LATER.winner + LATER.runs_per_knob * moved
  local building = LATER.builds_per_knob * moved * tuner.tried:building()
  local seconds = runs * tuner:cost { best } + LATER.baseline * tuner:cost { tuner.baseline }
  return runs + LATER.baseline, seconds + building
end

---How many more trials the time allows.
local function affordable(tuner)
  local tried, share = tuner.tried, tuner:share()
  if share == math.huge then return math.huge end
  local _, later = later_stages(tuner)
  local kept = math.max(LEAST_FOR_LATER * share, math.min(later, MOST_FOR_LATER * share))
  local each = stats.median_of(tried.all, "wall")
    + tried:building()
    + tuner.course.budget:overhead()
  return math.floor(math.min(tuner:left() - kept, tuner:spare()) / math.max(each, 1e-9))
end

---@return number # how many more trials there may be
---@return benchlua.SearchEnding # why no more
local function allowance(tuner, since_gain)
  local plan, searched = tuner.plan, tuner.tried.searched
  local patience = math.max(PATIENCE + PATIENCE_PER_KNOB * #plan.tune, searched - since_gain)
  local wanted = plan.trials and plan.trials - searched or patience - since_gain
  local most = affordable(tuner)
  if most < wanted and wanted > 0 then return most, "budget" end
  return wanted, plan.trials and "trials" or "no-gain"
end

---Stored runs of the next rounds are what the model proposed then, so `resume` need not ask it.
local function proposals(tuner, count)
  local plan, course, known = tuner.plan, tuner.course, {}
  for index = 1, count do
    local run = course:stored(course.round + index)[1]
    local fits = run and run.stage == "search" and not tuner.tried:at(run.params)
    if not fits or grid.condition(plan, run.params) ~= grid.condition(plan, tuner.baseline) then
      return advisor.propose(tuner, count)
    end
    known[index] = run.params
  end
  return known
end

local function try(tuner, points)
  local plan, best = tuner.plan, tuner.tried:best()
  local may_cut = plan.cut_off and objective.is_wall_time(plan.objective) and best
  local cutoff = may_cut and race.lost_after(best.median) or nil
  local function round_of(params) return { { params = params, stage = "search", cutoff = cutoff } } end
  return tuner:run(tables.map(points, round_of))
end

---The best median so far, if it clearly beats `record`.
local function new_record(tuner, record)
  local best = tuner.tried:best()
  local lead = best and record and paired.lead(tuner.plan.objective, best.median, record)
  return best and (not lead or lead > tuner.knob_lead) and best.median
end

---The baseline runs twice, since only the second run tells how long one takes with warm caches.
---@return boolean # whether it works
local function try_baseline(tuner)
  local before = tuner.tried:at(tuner.baseline)
  local broken = before and before.conduct.broken or 0
  for round = 1, tuner.plan.batch and 1 or 2 do
    if round == 2 and tuner:rounds_in(tuner:left(), { tuner.baseline }) == 0 then break end
    tuner:interleave("baseline", { tuner.baseline }, 1)
    local own = tuner.tried:at(tuner.baseline)
    if own and (own.conduct.broken > broken or own.conduct.ruled_out) then return false end
    if own and tuning.unmeasured_limit(tuner.plan, own) then return false end
  end
  return true
end

---@param tuner benchlua.Tuner
---@return benchlua.SearchEnding
function trials.search(tuner)
  if not try_baseline(tuner) then return "baseline" end
  if not (tuner.tried:at(tuner.baseline) or {}).median then return "budget" end
  local record, since_gain = new_record(tuner), 0
  while true do
    local room, ending = allowance(tuner, since_gain)
    if room <= 0 then return ending end
    tuner:expect(room + later_stages(tuner))
    local points = proposals(tuner, math.min(room, tuner.plan.batch or 1))
    if not points[1] then return "exhausted" end
    if not try(tuner, points) then return "budget" end
    tuner.tried:review()
    local gained = new_record(tuner, record)
    record, since_gain = gained or record, gained and 0 or since_gain + #points
  end
end

return trials
