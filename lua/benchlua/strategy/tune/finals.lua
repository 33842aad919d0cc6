-- In the second stage the best trials race, since one run of each cannot tell them apart.

local advisor = require "benchlua.strategy.tune.advisor"
local paired = require "benchlua.measure.paired"
local rivals = require "benchlua.model.rivals"
local tables = require "benchlua.base.tables"

local finals = {}

---So many trials race, for at most so many rounds.
local FINALISTS, MOST_ROUNDS = 4, 6

---The share of the spare time that the race may take.
local SHARE = 0.25

---A trial that is twice as bad as the baseline's worst run is not run again.
local HOPELESS = math.log(2)

---A finalist drops out if it would not lead by enough even with this many standard errors of luck.
local LUCK = 1.5

---With only two runs the better one counts, since the other may be an outlier.
local function may_win(tuner, own, leader)
  local goal, sorted = tuner.plan.objective, own.sorted
  local value = sorted[3] and own.median or sorted[goal.direction == "maximize" and #sorted or 1]
  local luck = LUCK * rivals.error(tuner.tried:noise(), #sorted, #leader.sorted)
  return paired.lead(goal, value, leader.median) + luck > tuner.knob_lead
end

---The baseline runs in each round too, which may show early that there is nothing to gain.
local function members_of(tuner, field)
  return tables.append(tables.map(field, function(own) return own.params end), { tuner.baseline })
end

---The trials that are worth another run, the likeliest winner first.
local function candidates(tuner)
  local goal, baseline = tuner.plan.objective, tuner:at_baseline()
  local worst = baseline.sorted[goal.direction == "maximize" and 1 or #baseline.sorted]
  local must_move = tuner:must_move()
  return tables.filter(
    advisor.ranked(tuner),
    function(own)
      return own ~= baseline and (must_move or paired.lead(goal, own.median, worst) > -HOPELESS)
    end
  )
end

---@param tuner benchlua.Tuner
---@return benchlua.Params? # the winner, whether or not it beats the baseline
function finals.race(tuner)
  local tried, others = tuner.tried, candidates(tuner)
  if not others[1] then -- perhaps the machine has slowed down since the baseline ran
    tuner:interleave("final", { tuner.baseline }, 1)
    others = candidates(tuner)
  end
  local field, rounds_left = tables.first(others, FINALISTS), tuner:allot(SHARE)
  local leader, rounds = field[1], 0 ---@type benchlua.Combination?, number
  while field[2] and rounds < MOST_ROUNDS do
    local members = members_of(tuner, field)
    local count = math.min(tuner.step, rounds_left(members))
    if count == 0 and rounds == 0 then
      table.remove(field) -- a smaller race may fit
    elseif count > 0 and tuner:interleave("final", members, count) then
      leader, rounds = tried:best(field), rounds + count
      local function stays(own) return own == leader or may_win(tuner, own, leader) end
      field = tables.filter(field, function(own) return not own.objection and stays(own) end)
    else
      break
    end
  end
  leader = leader and not leader.objection and leader or tried:best(others)
  return leader and leader.params
end

return finals
