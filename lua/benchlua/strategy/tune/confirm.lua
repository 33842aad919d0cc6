-- The last stage runs fresh pairs of the winner and the baseline. Their number is fixed before the
-- first pair, and may be doubled once. Stopping as soon as a gain shows would find gains in noise.

local paired = require "benchlua.measure.paired"
local rivals = require "benchlua.model.rivals"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local tuning = require "benchlua.measure.tuning"

local confirm = {}

---Ten pairs are the fewest whose interval survives an outlier.
local USUAL_PAIRS, MOST_PAIRS = 10, 25

---The pairs should make the gain so far this many standard errors. It takes two to confirm it, one
---allows for bad luck, and one for the luck that has made this the winner.
local WANTED_ERRORS = 4

---Where the time is short, the pairs have this share of it, and the knobs' effects the rest.
local SHARE_OF_PAIRS = 0.6

local function pairs_wanted(tuner, winner)
  local plan, tried = tuner.plan, tuner.tried
  local lead = paired.lead(plan.objective, tried:at(winner).median, tuner:at_baseline().median)
  local error_of_one = rivals.error(tried:noise(), 1, 1)
  local needed = (WANTED_ERRORS * error_of_one / math.max(math.abs(lead), plan.precision)) ^ 2
  return math.ceil(math.max(USUAL_PAIRS, math.min(needed, MOST_PAIRS)))
end

---The winner with one knob put back, for each knob. With one knob that is the baseline.
local function variants_of(tuner, winner)
  local names = tuning.changed(tuner.plan, winner)
  return tables.map(names[2] and names or {}, function(name)
    local variant = tuning.put_back(tuner.plan, winner, { name })
    return tuner:allows(variant) and variant or nil
  end)
end

---@return integer pairs
---@return integer effects how many of their rounds have the variants too
local function sizes(tuner, members, variants)
  local plan, left = tuner.plan, tuner:left()
  local fitting = tuner:rounds_in(variants[1] and SHARE_OF_PAIRS * left or left, members)
  local count = math.min(pairs_wanted(tuner, members[1]), fitting, plan.max_runs or math.huge)
  count = math.max(count, stats.FEWEST, plan.min_runs or 0)
  local effects = tuner:rounds_in(left - (count + 1) * tuner:cost(members), variants)
  return math.floor(count), math.floor(math.min(stats.FEWEST, effects))
end

local function round_of(tuner, members, variants)
  local function trial_for(stage)
    return function(params) return { params = params, stage = stage } end
  end
  local usable = tables.filter(variants, function(params) return tuner:allows(params) end)
  return tables.append(
    tables.map(members, trial_for "confirm"),
    tables.map(usable, trial_for "effect")
  )
end

---Giving up early claims no gain, so this may be asked after every pair.
local function is_futile(tuner, found)
  if tuner:must_move() or not found.lead_ci or found.pairs < (tuner.plan.min_runs or 0) then
    return false
  end
  return found.lead <= 0 or found.lead_ci[2] < tuning.least_lead(tuner.plan)
end

local function fresh_runs(tuner, test)
  local runs = tuner.tried:at(test.members[1]).whole_runs
  return tables.filter(runs, function(run) return run.round > test.after end)
end

---If the machine has slowed down, the remaining time goes to the pairs and not to the effects.
local function has_time_for_effects(tuner, test, found)
  local left = tuner:left() - tuner:cost(test.variants)
  return tuner:rounds_in(left, test.members) >= stats.FEWEST - found.pairs
end

---@param test {members: table, variants: table, effects: integer, after: integer} `after` is
---the last round before it
---@param count integer pairs in all
---@return benchlua.Paired? # if it has them, and may show a gain
local function measure(tuner, test, count)
  local course, winner = tuner.course, test.members[1]
  while tuner:allows(winner) do
    local runs = fresh_runs(tuner, test)
    local found = paired.compare(tuner.plan.objective, runs, tuner:at_baseline().whole_runs)
    local is_late = tuner:rounds_in(course.budget.firm - course.spent, test.members) == 0
    if is_futile(tuner, found) then return nil end
    if found.pairs >= count then return found end
    -- A pair in which the baseline failed is repeated, up to twice the runs that were planned.
    if found.lead_ci and is_late or #runs >= 2 * count then return nil end
    local rounds, missing = {}, count - found.pairs
    tuner:expect(2 * missing + math.max(0, test.effects - #runs) * #test.variants)
    local effects = has_time_for_effects(tuner, test, found) and test.effects - #runs or 0
    for index = 1, tuner.plan.batch and missing or 1 do
      rounds[index] = round_of(tuner, test.members, index <= effects and test.variants or {})
    end
    if not tuner:run(rounds) then return nil end
  end
end

---A confirmation may exceed the default budget, but begins only if it fits into a firm one.
---@param tuner benchlua.Tuner
---@param winner benchlua.Params
---@return boolean # false if the time ran out before it could tell
function confirm.winner(tuner, winner)
  local plan, course, members = tuner.plan, tuner.course, { winner, tuner.baseline }
  if tuner:rounds_in(course.budget.firm - course.spent, members) < stats.FEWEST then
    return false
  end
  local test = { members = members, variants = variants_of(tuner, winner), after = course.round }
  local count, effects = sizes(tuner, members, test.variants)
  test.effects = effects
  local found = measure(tuner, test, count)
  if found and found.lead_ci[1] <= 0 and found.lead >= tuning.least_lead(plan) then
    local most =
      math.min(count + tuner:rounds_in(tuner:left(), members), plan.max_runs or math.huge)
    measure(tuner, test, math.min(2 * count, most))
  end
  return not tuner:allows(winner) or #fresh_runs(tuner, test) >= stats.FEWEST
end

return confirm
