-- The plan in words, for --dry-run.

local check = require "benchlua.plan.check"
local constraints = require "benchlua.model.constraints"
local fields = require "benchlua.plan.fields"
local format = require "benchlua.base.format"
local grid = require "benchlua.model.grid"
local point = require "benchlua.model.point"
local screen = require "benchlua.base.screen"
local setting = require "benchlua.plan.setting"
local stored_plan = require "benchlua.plan.stored"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local preview = {}

local ROW = "  %-11s %s"

local EXTRA_RUNS = "After the rounds, the command and its hooks run up to about 20 times more for "
  .. "each answer, to name the cause. --no-explain leaves that out."

local MOST_POINTS = 200

---A knob may have thousands of values.
local MOST_VALUES = 12

local function search_of(plan)
  local ends = { plan.trials and text.count(plan.trials, "combination") or "a long lack of gain" }
  if plan.firm_budget or not plan.trials then table.insert(ends, format.span(plan.budget)) end
  return ("until %s, with the confirmation"):format(table.concat(ends, " or "))
end

local function values_of(plan, axis)
  if axis.search then return ("search from %d to %d"):format(axis.search.min, axis.search.max) end
  local all = tables.map(axis.values, function(value) return point.spelling(value, axis) end)
  if not (plan.tune and all[MOST_VALUES + 1]) then return table.concat(all, ", ") end
  return ("%s, … %s (%d values)"):format(table.concat(all, ", ", 1, 3), all[#all], #all)
end

local function rounds_of(plan, points, searching)
  if plan.revisions and not plan.runs then
    return ("pairs, until the result is clear or %s are spent"):format(format.span(plan.budget))
  elseif not plan.runs then
    local whose = grid.choice_axes(plan)[1] and "the winner's" or "every"
    local rule = "until %s interval is within %s, or %s are spent"
    return rule:format(whose, format.percent(plan.precision), format.span(plan.budget))
      .. (plan.max_runs and "; at most " .. plan.max_runs or "")
  end
  return searching and tostring(plan.runs)
    or ("%d (%s)"):format(plan.runs, text.count(plan.runs * points, "run"))
end

---The lines on how points are kept and judged, each as a label and its text.
local function choosing(plan)
  local counts, choices = grid.count_axes(plan), tables.set(grid.choice_axes(plan))
  local conditions = tables.map(
    plan.axes,
    function(axis) return next(choices) and not choices[axis.name] and axis.name or nil end
  )
  local is_settled = plan.counts or plan.choose
  local at_least = plan.min_efficiency and "at least " .. format.percent(plan.min_efficiency)
  local lines = {
    { "where", plan.where and (type(plan.where) == "string" and plan.where or "a function") },
    { "count", plan.counts and table.concat(counts, " × ") },
    { plan.tune and "tune" or "choose", plan.choose and table.concat(plan.choose, ", ") },
    { "baseline", plan.tune and point.label(plan.baseline, plan.axes) },
    {
      "answers",
      is_settled and conditions[1] and "one for each " .. table.concat(conditions, ", "),
    },
    { "efficiency", at_least },
    { "limits", constraints.of(plan)[1] and constraints.text(constraints.of(plan)) },
    { "scaling", plan.weak and "weak: the work grows with the count" },
  }
  return tables.filter(lines, function(line) return line[2] end)
end

---A placed command is shown with its CPUs, unless a launcher's flags show them already.
local function command_at(plan, params)
  local launch = setting.launch(plan, params)
  local asked = launch.placement or {}
  local cpus = not asked.ranks and asked.cpus and asked.cpus[1]
  return text.command(launch.command) .. (cpus and "  # on CPUs " .. cpus or "")
end

---@param plan benchlua.Plan
---@return string
function preview.render(plan)
  local points, stored = (plan.tune and grid.points or grid.outline)(plan), stored_plan(plan)
  local searching = grid.searched(plan)
  local size = plan.tune and ("a search among %.15g combinations"):format(grid.combinations(plan))
    or searching and "a search"
    or text.count(#points, "point")
  local lines = { ("%s: %s"):format(plan.name, size) }
  local function add(label, value) lines[#lines + 1] = ROW:format(label, value) end
  local function say(label, prose)
    tables.append(
      lines,
      text.split(screen.wrap(ROW:format(label, prose), ROW:format("", "")), "\n")
    )
  end
  for _, axis in ipairs(plan.axes) do
    add(axis.name, values_of(plan, axis))
  end
  for _, line in ipairs(choosing(plan)) do
    add(line[1], line[2])
  end
  if plan.tune then
    say("search", search_of(plan))
  else
    say("rounds", rounds_of(plan, #points, searching))
  end
  if plan.warmup > 0 then
    add(
      "warm-up",
      plan.restart_axes and text.count(plan.warmup, "run") .. " after each start"
        or text.count(plan.warmup, "round")
    )
  end
  add(plan.objective.direction, plan.objective.name)
  add("collectors", stored.collectors[1] and table.concat(stored.collectors, ", ") or "none")
  if plan.explain then
    add("explain", plan.explain == "always" and "extra runs" or "extra runs, within the budget")
    say("", EXTRA_RUNS)
  end
  if plan.cut_off then add("cut off", "a run that is already far slower than the best point") end
  for _, hook in ipairs(fields.HOOKS) do
    local action = plan[hook]
    if action then
      add(hook, type(action) == "function" and "a function" or text.command(action))
    end
  end
  if plan.same_output then add("check", check.describe(plan, points[1])) end
  lines[#lines + 1] = ""
  for index = 1, math.min(#points, MOST_POINTS) do
    local label = point.label(points[index], plan.axes)
    lines[#lines + 1] = (label == "" and "" or label .. ":  ") .. command_at(plan, points[index])
    for _, kind in ipairs(plan.workloads) do
      local about = kind.describe and { kind.describe(plan, points[index]) } or {}
      if about[1] then add(about[1], about[2]) end
    end
  end
  if #points > MOST_POINTS then
    lines[#lines + 1] = ("and %d more"):format(#points - MOST_POINTS)
  end
  local function shown(line) return text.line(plan.secrets:mask(line)) end
  return table.concat(tables.map(lines, shown), "\n") .. "\n"
end

return preview
