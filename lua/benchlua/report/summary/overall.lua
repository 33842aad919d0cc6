-- The one answer over several conditions, as `summary.overall`.

local format = require "benchlua.base.format"
local grid = require "benchlua.model.grid"
local json = require "benchlua.base.json"
local margins = require "benchlua.measure.margins"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local points = require "benchlua.measure.points"
local regret = require "benchlua.measure.regret"
local scaling = require "benchlua.measure.scaling"
local tables = require "benchlua.base.tables"
local tuning = require "benchlua.measure.tuning"
local words = require "benchlua.report.words"

local overall = {}

---The conditions that are not the same in all curves.
local function varying(curves)
  return tables.filter(tables.keys(curves[1].params), function(name)
    return tables.find(curves, function(it) return it.params[name] ~= curves[1].params[name] end)
  end)
end

---"all loads", "all 12 conditions".
local function scope_of(answered, curves)
  if #answered < #curves then return ("the %d conditions with an answer"):format(#answered) end
  local names = varying(curves)
  if names[1] == "load" and not names[2] then return "all loads" end
  return curves[3] and ("all %d conditions"):format(#curves) or "both conditions"
end

local function of_a_tuning(regrets, scope, plan)
  if not regrets then return ("No one setting was confirmed under %s."):format(scope) end
  local label = tuning.label(plan, regrets[1].measurement.params)
  if label == "" then
    return ("Keep your baseline under %s: no gain was confirmed."):format(scope)
  end
  return ("Use %s: its gain was confirmed under %s."):format(label, scope)
end

local function of_a_sweep(regrets, scope, plan)
  if not regrets then
    return ("No one choice was measured and went well under %s."):format(scope)
  end
  local worst = regret.worst(regrets)
  if not tables.find(regrets, function(it) return it.choice.curve.measurements[2] end) then
    return ("There is no other choice than %s."):format(worst.measurement.name)
  end
  local is_single = tables.find(regrets, function(it) return it.measurement.point.n == 1 end)
  local opening = ("Use %s, the best under %s%s"):format(
    worst.measurement.name,
    scope,
    is_single and " if a single run can be trusted" or ""
  )
  if not tables.find(regrets, function(it) return it.measurement ~= it.choice.recommended end) then
    return opening .. ": it wins under each."
  elseif worst.share <= objective.TOLERANCE then
    return ("%s: it is always within %g%% of the best."):format(opening, 100 * objective.TOLERANCE)
  end
  return ("%s: at worst, with %s, it is %s %s than %s."):format(
    opening,
    point.label(worst.choice.curve.params, grid.varied(plan)),
    format.percent(worst.share),
    words.change(plan.objective, true),
    worst.best.name
  )
end

---Commands are alternatives, so each is taken at its own best choice.
local function of_commands(answered)
  local goal, choice_of = answered[1].goal, {}
  local winners = tables.map(answered, function(choice)
    choice_of[choice.recommended] = choice
    return choice.recommended
  end)
  local best = assert(objective.choose(goal, winners))
  local second =
    assert(objective.choose(goal, tables.filter(winners, function(it) return it ~= best end)))
  local function named(it) return ("'%s' with %s"):format(it.params.command, it.name) end
  if not margins.is_clearly_worse(choice_of[second].curve, second, best) then
    return ("There is no clear difference between %s and %s."):format(named(best), named(second))
  end
  local ratio = points.speedup(goal, best.point, second.point)
  local lead = (ratio and words.ratio(ratio) .. "× " or "") .. words.change(goal, false)
  return ("The best is %s: %s than %s."):format(named(best), lead, named(second))
end

---@param curves benchlua.Curve[]
---@param results benchlua.Results
---@return benchlua.Overall? # nil unless there are several conditions
function overall.of(curves, results)
  if not curves[2] then return nil end
  local answered = tables.map(curves, function(curve)
    local choice = scaling.choose(curve, results)
    return choice.recommended and choice
  end)
  local plan = curves[1].plan
  if not answered[1] then return { headline = "There is no answer under any condition." } end
  if not answered[2] then
    local label = point.label(answered[1].curve.params, grid.varied(plan))
    return { headline = ("There is an answer only with %s."):format(label) }
  end
  local regrets = regret.least(answered, results)
  local tell = plan.tune and of_a_tuning or of_a_sweep
  local found = { headline = tell(regrets, scope_of(answered, curves), plan) }
  local has_commands = table.concat(varying(curves), " ") == "command" and not plan.tune
  found.commands = has_commands and of_commands(answered) or nil
  if not regrets then return found end
  local worst = regret.worst(regrets)
  found.params, found.regret, found.worst = {}, worst.share, worst.choice.curve.params
  for _, name in ipairs(grid.choice_axes(plan)) do
    found.params[name] = worst.measurement.params[name]
  end
  found.points = json.list(tables.map(regrets, function(it) return it.measurement.index end))
  return found
end

return overall
