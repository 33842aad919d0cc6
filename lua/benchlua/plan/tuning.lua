-- The fields `tune`, `baseline` and `trials`. The knobs become axes like any other, but their
-- combinations are never listed.

local axes = require "benchlua.plan.axes"
local fault = require "benchlua.base.fault"
local grid = require "benchlua.model.grid"
local point = require "benchlua.model.point"
local random = require "benchlua.base.random"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local tuning = {}

---A tuning's default budget in seconds. A search and its confirmation take a hundred runs or more.
local USUAL_BUDGET = 600

---A job array gets this many trials at once. With more, each would learn less from earlier results.
local BATCH = 8

---This many random combinations are tried to see whether `where` keeps any.
local SAMPLES = 20000

local ONLY_FOR_SWEEPS = { "scale", "choose", "min_efficiency", "weak", "point_name" }

---Refuses the fields that have no meaning in a tuning.
---@param given table fields
function tuning.check_fields(given)
  for _, field in ipairs(ONLY_FOR_SWEEPS) do
    if given[field] then
      fault.about(
        field,
        "it is for a sweep: with `tune` all knobs are chosen, and only by their result"
      )
    end
  end
end

---Puts the knobs among the axes of `sweep`, and their names in `tune`.
---@param plan benchlua.Plan
---@param given table what the script passed
function tuning.gather(plan, given)
  if not plan.tune then
    for _, field in ipairs { "baseline", "trials", "usual_budget" } do
      if plan[field] then fault.about(field, "it needs `tune`, the knobs and their values") end
    end
    return
  end
  tuning.check_fields(plan)
  local knobs = plan.tune --[[@as table<string, any>]]
  if not next(knobs) then fault.about("tune", "it has no knobs: write { NAME = { V1, V2 } }") end
  for _, name in ipairs(tables.keys(knobs)) do
    if plan.sweep[name] then
      local cause = "'%s' is in `sweep` too: keep it in `tune` to have it chosen, or in `sweep` to "
        .. "get an answer for each value"
      fault.about("tune", cause, name)
    end
  end
  plan.sweep, plan.tune = tables.merge(plan.sweep, knobs), tables.keys(knobs)
  plan.budget = given.budget and plan.budget or plan.usual_budget or USUAL_BUDGET
  plan.batch = plan.rounds_are_jobs and BATCH or nil
end

---Values are matched by their spelling, so the "64" of a flag finds the number 64.
local function baseline_value(plan, axis, given)
  local value = type(given) == "string" and axes.value_of(given, axis.name, plan.sweep[axis.name])
  local spelling = point.text(axes.checked(axis.name, value or given))
  for _, own in ipairs(axis.values) do
    if point.text(own) == spelling then return own end
  end
  local shown = tables.map(tables.first(axis.values, 8), fault.show)
  if #shown < #axis.values then table.insert(shown, "…") end
  local cause = "%s is not among its values, %s: add it to them"
  fault.raise(cause, fault.show(given), table.concat(shown, ", "))
end

local function complete_baseline(plan)
  local given, is_knob, assumed = plan.baseline or {}, tables.set(plan.tune), {}
  for _, name in ipairs(tables.keys(given)) do
    if not is_knob[name] then
      local hint = plan.sweep[name] and ": it is an axis of `sweep`"
        or fault.suggest(name, plan.tune)
      fault.about("baseline", "there is no knob '%s'%s", name, hint)
    end
  end
  plan.baseline = {}
  for _, axis in ipairs(grid.knobs(plan)) do
    local name = axis.name
    if given[name] == nil then
      assumed[name], plan.baseline[name] = axis.values[1], axis.values[1]
    else
      plan.baseline[name] =
        fault.within("baseline", fault.within, name, baseline_value, plan, axis, given[name])
    end
  end
  local note = "where `baseline` gives no value, it is the first: "
    .. point.label(assumed, plan.axes)
  plan.notes = next(assumed) and { note } or nil
end

---In a tuning, `runs` and its limits count the pairs of runs that confirm the gain.
local function count_pairs(plan)
  for _, field in ipairs { "runs", "max_runs" } do
    if (plan[field] or math.huge) < stats.FEWEST then
      local cause = "with `tune` it counts the pairs that confirm the gain, and that takes %d or "
        .. "more. To shorten the search, set `trials`"
      fault.about(field, cause, stats.FEWEST)
    end
  end
  if plan.runs and not (plan.min_runs or plan.max_runs) then
    plan.min_runs, plan.max_runs, plan.runs = plan.runs, plan.runs, nil
  end
end

---Later trials take their values from stored runs, and JSON keeps only UTF-8 unchanged.
local function check_axis(axis)
  if axis.search then fault.raise "a tuning takes no bench.search: write bench.range" end
  local odd = tables.find(axis.values, function(value) return not utf8.len(point.text(value)) end)
  if odd then fault.raise("a tuning's values must be UTF-8, and %s is not", fault.show(odd)) end
end

---A tuning's version of `roles.assign`: every knob is a choice, and every other axis a condition.
---@param plan benchlua.Plan with its axes
function tuning.assign(plan)
  for _, axis in ipairs(plan.axes) do
    local field = tables.has(plan.tune, axis.name) and "tune" or "sweep"
    fault.within(field, fault.within, axis.name, check_axis, axis)
  end
  if not tables.find(grid.knobs(plan), function(axis) return axis.values[2] ~= nil end) then
    fault.about("tune", "every knob has only one value, so there is nothing to choose")
  end
  plan.choose, plan.scale = plan.tune, nil
  complete_baseline(plan)
  count_pairs(plan)
end

---Whether `keeps` leaves anything but the baseline, as far as a sample can tell.
local function keeps_another(plan, baseline, keeps)
  if tables.find(grid.neighbors(plan, baseline), keeps) then return true end
  local generator, knobs, own = random.new(0), grid.knobs(plan), point.key(baseline)
  for _ = 1, SAMPLES do
    local params = tables.merge(baseline)
    for _, axis in ipairs(knobs) do
      params[axis.name] = axis.values[generator:integer(#axis.values)]
    end
    if keeps(params) and point.key(params) ~= own then return true end
  end
  return false
end

---Drops the conditions under which `keeps` leaves nothing, and sets `plan.keeps` for the search.
---@param plan benchlua.Plan
---@param keeps fun(params: benchlua.Params): any
---@return benchlua.Params[] # the baseline under each condition that is left
function tuning.restrict(plan, keeps)
  plan.keeps = keeps
  return grid.restrict(plan, function(baseline)
    local has_baseline, has_another = keeps(baseline), keeps_another(plan, baseline, keeps)
    local label = point.label(baseline, plan.axes)
    if has_baseline and not has_another then
      fault.raise("it keeps nothing but the baseline, %s, so there is nothing to choose", label)
    elseif has_another and not has_baseline then
      fault.raise("it drops the baseline, %s: give a `baseline` that it keeps", label)
    end
    return has_baseline
  end)
end

return tuning
