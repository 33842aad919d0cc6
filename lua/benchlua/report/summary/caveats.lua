-- Why an answer may change with more runs or more counts, in sentences.

local choices = require "benchlua.report.summary.choice"
local counts = require "benchlua.model.counts"
local format = require "benchlua.base.format"
local grid = require "benchlua.model.grid"
local limited = require "benchlua.report.summary.limited"
local margins = require "benchlua.measure.margins"
local objective = require "benchlua.model.objective"
local points = require "benchlua.measure.points"
local rivals = require "benchlua.model.rivals"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local words = require "benchlua.report.words"

local caveats = {}

local is_efficient, runner_up = margins.is_efficient, margins.runner_up
local loss, loss_range = margins.loss, margins.loss_range

---A curve still gains where twice the count would give this much more.
local GAIN_PER_DOUBLING = 1.25

---A count is still named as the answer if another may be better by this share at most.
local REGRET = 3 * objective.TOLERANCE

---An adaptive schedule gives few runs to a point that is clearly beaten.
---@param choice benchlua.Choice
---@param plan benchlua.StoredPlan
---@param state benchlua.State
---@return benchlua.Measurement? # a contender that may win, and has too few runs for an interval
function caveats.unsure(choice, plan, state)
  local is_race = state.adaptive and grid.choice_axes(plan)[1]
  local standing = is_race and rivals.standing(plan, choice.contenders)
  return tables.find(choice.contenders, function(measurement)
    if measurement.point.ci then return false end
    return not standing or measurement == choice.recommended or standing:is_rival(measurement)
  end)
end

---Whether the runs leave it open that another point is the one to use. One of the smallest count
---costs no more, so it need only be as good. Any other must have room to be much better.
local function may_replace(case, other)
  local curve, chosen = case.curve, case.recommended
  if other.count == case.contenders[1].count then
    return not margins.is_clearly_worse(curve, other, chosen)
  end
  -- Not by intervals: that of a beaten point is the whole range of its few runs.
  return margins.loss_within_noise(curve, other, chosen) < -REGRET
end

---@param case benchlua.Case
---@return benchlua.Measurement? # the best contender that the runs cannot tell from the winner
function caveats.rival(case)
  local open = tables.filter(
    case.contenders,
    function(it) return it ~= case.recommended and is_efficient(case, it) and may_replace(case, it) end
  )
  return (grid.winner(case.plan, open))
end

local function provisional(case)
  local unsure = caveats.unsure(case, case.plan, case.results.state)
  return unsure
    and ("This is provisional: a 95%% interval takes %d runs of each point, not %d."):format(
      stats.FEWEST,
      unsure.point.n
    )
end

---Whether the interval of a point's efficiency holds `share`.
local function may_cross(measurement, share)
  local result = measurement.point
  if not (result.efficiency and result.speedup_ci) then return false end
  local per_speedup = result.efficiency / result.speedup
  return result.speedup_ci[1] * per_speedup < share and share < result.speedup_ci[2] * per_speedup
end

local function too_close(case)
  if caveats.unsure(case, case.plan, case.results.state) then return nil end
  local with_intervals = tables.filter(case.contenders, function(it) return it.point.ci end)
  if #with_intervals < 2 then return nil end
  case = tables.merge(case, { contenders = with_intervals })
  local goal, chosen = case.goal, case.recommended
  local function doubt(other, how)
    return ("Too close to tell: %s may be %s. More runs may settle it."):format(other.name, how)
  end
  local function is_equal(other) return other.count == chosen.count end
  if #tables.filter(case.contenders, is_equal) == #case.contenders then
    local second = runner_up(case)
    return loss_range(goal, second, chosen) <= 0 and doubt(second, "as good") or nil
  end
  local margin = format.percent(objective.TOLERANCE):gsub("%.0", "")
  local eligible = tables.filter(case.contenders, function(it) return is_efficient(case, it) end)
  local best = grid.winner(case.plan, eligible) or chosen
  for _, other in ipairs(case.plan.min_efficiency and case.contenders or {}) do
    local matters = other == chosen or loss(case, chosen, other) > objective.TOLERANCE
    if matters and may_cross(other, case.plan.min_efficiency) then
      local side = is_efficient(case, other) and "under" or "over"
      return doubt(other, ("%s %g%% efficient"):format(side, 100 * case.plan.min_efficiency))
    end
  end
  for _, other in ipairs(eligible) do
    if other.count < chosen.count then
      local may_do = loss_range(goal, other, best) <= objective.TOLERANCE
      if may_do then return doubt(other, ("within %s of the best"):format(margin)) end
    elseif other ~= chosen and select(2, loss_range(goal, chosen, other)) > objective.TOLERANCE then
      return doubt(other, ("over %s %s"):format(margin, words.change(goal, false)))
    end
  end
end

local function still_gaining(case)
  local best, chosen, measurements = case.best, case.recommended, case.curve.measurements
  if #case.contenders < 2 or not best.count then return nil end
  if best.count ~= measurements[#measurements].count or not is_efficient(case, best) then
    return nil
  end
  -- Among counts as close as 31 and 32, a steep curve gains less than the tolerance.
  local lower = chosen ~= best and chosen or points.below(case.contenders, best.count)
  if not (lower and margins.is_clearly_worse(case.curve, lower, best)) then return nil end
  local gain = 1 + loss(case, lower, best)
  local doublings = lower.count > 0 and math.log(best.count / lower.count, 2) or math.huge
  if gain < GAIN_PER_DOUBLING ^ doublings then return nil end
  local cpus = #case.machine.cpus
  local counts_threads = tables.set(counts.NAMES)[case.plan.scale]
    or case.plan.note
    or choices.is_weighed(case.plan)
  local spent = counts_threads and best.count >= cpus
  return ("It is still gaining at %s, the largest count tried%s."):format(
    best.name,
    spent and ", on " .. text.count(cpus, "CPU") or ": try more"
  )
end

local CAVEATS = { provisional, limited.doubt, too_close, still_gaining }

---@param case benchlua.Case
---@return string[]
function caveats.of(case)
  return tables.map(CAVEATS, function(caveat) return caveat(case) end)
end

return caveats
