-- Judges stored runs by other metrics, another objective or other axes. It changes only what is in
-- memory: the folder keeps its plan and its runs as they were measured.

local constraints = require "benchlua.model.constraints"
local counts = require "benchlua.model.counts"
local fault = require "benchlua.base.fault"
local fields = require "benchlua.plan.fields"
local metric = require "benchlua.model.metric"
local metrics = require "benchlua.run.metrics"
local objective = require "benchlua.model.objective"
local roles = require "benchlua.plan.roles"
local stored = require "benchlua.run.metrics.stored"
local tables = require "benchlua.base.tables"
local tuning = require "benchlua.plan.tuning"

local rejudge = {}

local function is_ok(run) return run.status == "ok" end

local function check_found(name, runs)
  local function matched(run) return run.metrics[name] or (run.ambiguous or {})[name] end
  if tables.find(runs, matched) then return end
  local about = ("no metric '%s': "):format(name)
  local warning = tables.find(runs[1].warnings, function(it) return it:sub(1, #about) == about end)
  local cause = warning and warning:sub(#about + 1) or "the folder holds no output"
  local dir = runs[1].dir or "runs"
  fault.about("--metric", "no run gives '%s': %s. See %s/stdout", name, cause, dir)
end

local function add_metrics(results, plan, wanted)
  local runs = tables.filter(results.runs, is_ok)
  if not runs[1] then fault.about("--metric", "no run succeeded, so there is no output to read") end
  for _, run in ipairs(runs) do
    stored.read_again(run, results.dir, wanted)
  end
  for _, run in ipairs(tables.filter(results.extra, is_ok)) do
    stored.read_again(run, results.dir .. "/explain", wanted)
  end
  for _, name in ipairs(tables.keys(wanted)) do
    check_found(name, runs)
  end
  plan.metrics = tables.unique(tables.chain(plan.metrics or {}, tables.keys(wanted)))
end

---Checks the flags' fields, and converts each limit to the unit in which its metric was measured.
local function checked(results, given)
  local measured = {}
  for name, each in pairs(results.experiment.plan.patterns or {}) do
    local is_replaced = (given.metrics or {})[name] and (each.limit_unit or "") == ""
    measured[name] = not is_replaced and stored.unit(results.runs, name) or nil
  end
  return metric.checked_fields(given, fields.OF_AN_EXPERIMENT, measured)
end

---Reads the output again for those of the folder's patterns that get a new pick or a new unit.
---@return table<string, boolean> # its keys are the metrics whose pick has changed
local function settle_patterns(results, given, typed, picks)
  local patterns, new = {}, given.metrics or {}
  for name, each in pairs(results.experiment.plan.patterns or {}) do
    local unit = stored.unit(results.runs, name)
    local limit = (typed.at_most or {})[name] or (typed.at_least or {})[name]
    patterns[name] = tables.merge(each, { unit = unit })
    if type(limit) == "string" then patterns[name].limit_unit = unit end
    if new[name] then
      new[name].limit_unit = new[name].limit_unit or each.limit_unit
      patterns[name] = nil
    end
  end
  local changed = next(new) and {} or stored.change_picks(patterns, picks)
  for _, run in ipairs(results.runs) do
    stored.pick_again(run, results.dir, patterns, changed)
  end
  for _, run in ipairs(results.extra) do
    stored.pick_again(run, results.dir .. "/explain", patterns, changed)
  end
  return changed
end

local function check_metric(results, field, name)
  local known = tables.merge(objective.FIELDS)
  for _, run in ipairs(results.runs) do
    for each in pairs(run.metrics) do
      known[each] = true
    end
  end
  if known[name] then return end
  local hint = fault.suggest(name, tables.keys(known))
  hint = hint ~= "" and hint
    or (": read it from the output with --metric '%s=PATTERN'"):format(name)
  fault.about(field, "there is no metric '%s'%s", name, hint)
end

local function objective_of(given, results)
  local old = results.experiment.plan.objective
  if given.minimize and given.maximize then
    fault.about("maximize", "name one objective, not two")
  end
  local direction = given.maximize and "maximize" or "minimize"
  if not given[direction] then return old end
  check_metric(results, direction, given[direction])
  return { name = given[direction], direction = direction, time_unit = old.time_unit }
end

---A new limit joins the stored ones, or replaces that on the same metric and direction.
local function add_limits(results, plan, given)
  for _, direction in ipairs(constraints.DIRECTIONS) do
    plan[direction] = given[direction] and tables.merge(plan[direction] or {}, given[direction])
      or plan[direction]
  end
  constraints.check(plan, function(direction, name)
    if (given[direction] or {})[name] then check_metric(results, direction, name) end
  end)
end

local function assign_roles(plan, old, given)
  -- Efficiency and weak scaling mean nothing for an objective such as memory.
  local kept = objective.is_speed(plan.objective) and old or {}
  plan.min_efficiency = given.min_efficiency or kept.min_efficiency
  plan.weak = given.weak or kept.weak
  plan.choose = tables.unique(tables.chain(old.choose or {}, given.choose or {}))
  local has_own_scale = old.scale and old.scale ~= counts.usual_axis(old.axes)
  roles.assign(plan, given.scale or old.counts or has_own_scale and { old.scale } or nil)
end

---@param results benchlua.Results
---@param given table fields of an experiment: those of cli/judging.lua
---@param picks string[]? the words of `--pick`, for the folder's patterns if `given` has none
function rejudge.apply(results, given, picks)
  local typed = given
  given = checked(results, typed)
  local repicked = settle_patterns(results, given, typed, picks or {})
  local old = results.experiment.plan
  local plan = tables.merge(old)
  if given.metrics then add_metrics(results, plan, given.metrics) end
  metrics.check_sure(results.runs)
  plan.objective = objective_of(given, results)
  add_limits(results, plan, given)
  if plan.tune then
    tuning.check_fields(given)
  else
    assign_roles(plan, old, given)
  end
  local goal, was = plan.objective, old.objective
  local is_other = goal.name ~= was.name
    or goal.direction ~= was.direction
    or (given.metrics or {})[goal.name]
    or repicked[goal.name] ~= nil
  results.judged = ("The runs are judged again%s; `benchlua report` with no flags gives the first answer."):format(
    is_other and (", to %s %s"):format(goal.direction, goal.name) or ""
  )
  if plan.tune then
    results.judged = results.judged .. " Only the winner of that one can be recommended."
  elseif not old.runs or results.state.search then
    results.judged = results.judged
      .. " The number of runs was chosen for that one, so some points may have too few."
  end
  results.state.search = nil -- its finalists were those of the first answer
  results.experiment.plan = plan
end

return rejudge
