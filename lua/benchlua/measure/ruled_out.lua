-- Groups the combinations that a tuning has ruled out, by the reason and by the value to blame.

local grid = require "benchlua.model.grid"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"
local tuning = require "benchlua.measure.tuning"

local ruled_out = {}

---In the order in which the user should hear of them.
local OBJECTIONS = { "check", "suspect", "build", "failed", "limit", "cut-off" }

---A value is blamed only if chance would single out one like it in less than this share of tunings.
local COINCIDENCE = 0.2

---@class benchlua.RuledOut
---@field by benchlua.Objection
---@field knob string? with `value`: what they share, and no combination that worked has
---@field value benchlua.Value?
---@field measurements benchlua.Measurement[]

---Groups the combinations by each value that no working one has. Only the knobs that a build uses
---can make it fail.
local function by_value(plan, measurements, evidence)
  local groups, by_key, is_knob = {}, {}, tables.set(plan.tune)
  for _, measurement in ipairs(measurements) do
    for _, name in ipairs(evidence.objection == "build" and plan.build_axes or plan.tune) do
      local key = point.key_on(measurement.params, { name })
      if is_knob[name] and not evidence.has_worked[key] then
        if not by_key[key] then
          by_key[key] = { knob = name, value = measurement.params[name], measurements = {} }
          table.insert(groups, by_key[key])
        end
        table.insert(by_key[key].measurements, measurement)
      end
    end
  end
  return groups
end

---A trial changes many knobs, so one failure says little about each. A value is to blame if too
---many failures have it for chance, if the build has no other knob, or if a failed combination
---works once that value alone is changed.
local function is_proven(plan, group, evidence)
  local function works_otherwise(measurement)
    return evidence.works_but_for(group.knob)[point.key(measurement.params, group.knob)]
  end
  local chance = evidence.values -- that some value's trials would all be among these
  for drawn = 0, #group.measurements - 1 do
    chance = chance * (evidence.count - drawn) / (evidence.trials - drawn)
  end
  return chance < COINCIDENCE
    or evidence.objection == "build" and not plan.build_axes[2]
    or tables.find(group.measurements, works_otherwise)
end

---The value that most of the combinations have, unless all of those share another value too.
local function likeliest(plan, measurements, evidence)
  local groups, best = by_value(plan, measurements, evidence), nil
  for _, group in ipairs(groups) do
    local function covers_it(other)
      local function lacks(it) return it.params[other.knob] ~= other.value end
      return other ~= group and not tables.find(group.measurements, lacks)
    end
    local is_larger = #group.measurements > (best and #best.measurements or 0)
    if is_larger and is_proven(plan, group, evidence) and not tables.find(groups, covers_it) then
      best = group
    end
  end
  return best
end

---@param verdict benchlua.TuningVerdict
---@return benchlua.RuledOut[]
function ruled_out.of(verdict)
  local plan, by_objection, working, found = verdict.plan, {}, {}, {}
  local evidence = { has_worked = {}, trials = #verdict.curve.measurements }
  evidence.values = tables.sum(
    grid.knobs(plan),
    function(knob) return math.min(#knob.values, evidence.trials) - 1 end
  )
  for _, measurement in ipairs(verdict.curve.measurements) do
    local objection = measurement ~= verdict.baseline and tuning.objection(plan, measurement)
    if objection then
      by_objection[objection] = tables.append(by_objection[objection] or {}, { measurement })
    elseif measurement.median then
      table.insert(working, measurement.params)
      for _, name in ipairs(plan.tune) do
        evidence.has_worked[point.key_on(measurement.params, { name })] = true
      end
    end
  end
  evidence.works_but_for = tables.memo(function(name)
    return tables.set(tables.map(working, function(params) return point.key(params, name) end))
  end)
  for _, objection in ipairs(OBJECTIONS) do
    local rest = by_objection[objection] or {}
    evidence.objection, evidence.count = objection, #rest
    while rest[1] do
      local group = likeliest(plan, rest, evidence) or { measurements = rest }
      local is_told = tables.set(group.measurements)
      table.insert(found, tables.merge(group, { by = objection }))
      rest = tables.filter(rest, function(it) return not is_told[it] end)
    end
  end
  return found
end

return ruled_out
