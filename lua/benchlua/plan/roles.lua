-- The part that each axis plays: a count, another choice, or a condition.

local counts = require "benchlua.model.counts"
local fault = require "benchlua.base.fault"
local grid = require "benchlua.model.grid"
local objective = require "benchlua.model.objective"
local tables = require "benchlua.base.tables"

local roles = {}

local function axis_named(axes, name)
  return tables.find(axes, function(axis) return axis.name == name end)
end

local function names_of(axes)
  return tables.map(axes, function(axis) return axis.name end)
end

local function check_names(field, names, axes)
  local seen = {}
  for _, name in ipairs(names) do
    if not axis_named(axes, name) then
      fault.about(field, "there is no axis '%s'%s", name, fault.suggest(name, names_of(axes)))
    end
    if seen[name] then fault.about(field, "'%s' is listed twice", name) end
    seen[name] = true
  end
end

---An axis with a usual name for a count, such as `ranks`, is a count if it is searched.
local function searched_counts(axes, usual)
  local function is_count(axis)
    return tables.has(counts.NAMES, axis.name) and (axis.search or axis.name == usual)
  end
  local names = names_of(tables.filter(axes, is_count))
  return names[2] and names or nil
end

---`min_efficiency` and `weak` need a count axis. If only one axis could be it, that one is taken.
local function count_for(plan, field)
  local possible = names_of(tables.filter(plan.axes, counts.may_be_on))
  if #possible == 1 then return possible end
  local example = possible[1] and (", such as '%s'"):format(possible[1]) or ""
  fault.about(field, "it needs an axis that counts workers: name one in `scale`%s", example)
end

local function assign_counts(plan, named)
  local usual = counts.usual_axis(plan.axes)
  local field = plan.min_efficiency and "min_efficiency" or plan.weak and "weak"
  named = named
    or searched_counts(plan.axes, usual)
    or field and not usual and count_for(plan, field)
    or nil
  check_names("scale", named or {}, plan.axes)
  for _, name in ipairs(named or {}) do
    if not counts.are_on(axis_named(plan.axes, name) or {}) then
      fault.about("scale", "'%s' must hold numbers, and one above 0", name)
    end
  end
  plan.counts, plan.scale = named, named and named[1] or usual
  if field and not objective.is_speed(plan.objective) then
    fault.about(field, "it needs a time or a rate, and the objective is %s", plan.objective.name)
  end
end

---Checks `choose`, `min_efficiency` and `weak`, and sets `scale` and `counts`.
---@param plan benchlua.AnyPlan with its axes and its objective
---@param named string[]? the count axes that the user gave
function roles.assign(plan, named)
  assign_counts(plan, named)
  local is_count = tables.set(grid.count_axes(plan))
  for _, axis in ipairs(plan.axes) do
    if axis.search and not is_count[axis.name] then
      local cause =
        '%s: only the scale axis can be a search; set scale = "%s", or add it to that list'
      fault.about("sweep", cause, axis.name, axis.name)
    end
  end
  check_names("choose", plan.choose or {}, plan.axes)
  local others = tables.filter(plan.choose or {}, function(name) return not is_count[name] end)
  plan.choose = others[1] and others or nil
end

---@param plan benchlua.AnyPlan
---@return benchlua.Axis[] # the count axes first, and the others as they were
function roles.ordered(plan)
  local names = grid.count_axes(plan)
  local first = tables.map(names, function(name) return axis_named(plan.axes, name) end)
  local is_first = tables.set(first)
  return tables.append(first, tables.filter(plan.axes, function(it) return not is_first[it] end))
end

return roles
