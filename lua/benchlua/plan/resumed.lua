-- The plan of a resumed experiment: the stored points and numbers of runs, and what `resume` adds.

local axes = require "benchlua.plan.axes"
local caps = require "benchlua.model.caps"
local fault = require "benchlua.base.fault"
local fields = require "benchlua.plan.fields"
local json = require "benchlua.base.json"
local tables = require "benchlua.base.tables"
local values = require "benchlua.base.values"

local resumed = {}

---What the command line of `resume` asks for.
---@class benchlua.Additions
---@field values table<string, string[]> for each axis
---@field runs string?
---@field budget string?
---@field trials string?
---@field precision (string|number)?

---The fields that say how many runs are made.
resumed.AMOUNTS = { "runs", "min_runs", "max_runs", "budget", "firm_budget", "precision", "trials" }

local function with_values(scripted, list, search)
  list.search = search
  return setmetatable(list, getmetatable(scripted))
end

---Replaces the script's points and numbers of runs with those that the folder has stored.
---@param plan benchlua.Plan
---@param stored benchlua.StoredPlan
function resumed.follow(plan, stored)
  for _, axis in ipairs(stored.axes) do
    local scripted, own = plan.sweep[axis.name], {}
    if type(scripted) == "table" then
      for _, value in ipairs(scripted) do
        own[json.encode { value }] = value -- JSON has escaped any bytes that are not UTF-8
      end
      local list = tables.map(axis.values, function(it) return own[json.encode { it }] or it end)
      plan.sweep[axis.name] = with_values(scripted, list, axis.search)
    end
  end
  for _, field in ipairs(resumed.AMOUNTS) do
    plan[field] = stored[field]
  end
  plan.baseline = stored.baseline -- the default is a knob's first value, which an added one changes
end

local function sorted_if_numbers(list)
  if #tables.filter(list, math.type) == #list then table.sort(list) end
  return list
end

---A search tries the new counts too, and its range grows to hold them.
local function add_values(sweep, name, words)
  local old = sweep[name]
  if not old then
    local hint = fault.suggest(name, tables.keys(sweep))
    fault.raise("the stored runs have no such axis, so no values can be added%s", hint)
  end
  if not words[1] then fault.raise "give the values to add" end
  local list, search = tables.append({}, old), old.search and tables.merge(old.search)
  for _, word in ipairs(words) do
    local value = axes.checked(name, axes.value_of(word, name, old))
    if search then
      value = values.integer(1, caps.points)(value)
      search.min, search.max = math.min(search.min, value), math.max(search.max, value)
    end
    if not tables.has(list, value) then table.insert(list, value) end
  end
  sweep[name] = with_values(old, #list > #old and sorted_if_numbers(list) or list, search)
end

local function checked(field, value)
  return fault.within("--" .. field, fields.OF_AN_EXPERIMENT[field], value)
end

---@param plan benchlua.Plan after `resumed.follow`
---@param additions benchlua.Additions
function resumed.add(plan, additions)
  for _, name in ipairs(tables.keys(additions.values)) do
    fault.within(name .. "=…", add_values, plan.sweep, name, additions.values[name])
  end
  if additions.runs then
    plan.runs = fault.within("--runs", values.integer(1, caps.runs), additions.runs)
    plan.min_runs, plan.max_runs = nil, nil
  end
  for _, field in ipairs { "budget", "precision" } do
    if additions[field] and plan.runs then
      fault.about("--" .. field, "the number of runs is fixed, so only --runs adds to it")
    end
    plan[field] = additions[field] and checked(field, additions[field]) or plan[field]
  end
  if additions.budget then
    plan.firm_budget = plan.budget > 0 or nil
    plan.trials = nil -- a tuning that has used its trials could not use the new budget
  end
  if additions.trials then
    if not plan.tune then fault.about("--trials", "this experiment has no `tune`") end
    plan.trials = checked("trials", additions.trials)
  end
end

return resumed
