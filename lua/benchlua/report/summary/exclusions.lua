-- What a tuning has ruled out, and why, in sentences.

local constraints = require "benchlua.model.constraints"
local conduct = require "benchlua.model.conduct"
local json = require "benchlua.base.json"
local point = require "benchlua.model.point"
local problems = require "benchlua.report.summary.problems"
local ruled_out = require "benchlua.measure.ruled_out"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local tuning = require "benchlua.measure.tuning"

local exclusions = {}

---A lone trial is named by its knobs, if that takes no more characters.
local LONGEST_SETTING = 50

local function ruling(measurement) return measurement.conduct:ruling().reason end

local function failure(measurement, plan)
  local goal = plan.objective
  local run = tables.find(measurement.whole_runs, function(it) return conduct.flaw(it, goal) end)
  return problems.flaw(assert(run), goal)
end

---For each objection: what the combinations did, and the reason that one of them gives.
local KINDS = {
  check = { "failed the check", ruling },
  build = { "did not build", ruling },
  failed = { "failed", failure },
  suspect = {
    "seemed to skip the work",
    function(measurement, plan)
      return problems.suspicion(measurement.conduct.suspicion, plan.objective, "another")
    end,
  },
  limit = {
    "broke a limit",
    function(measurement, plan) return constraints.text { tuning.broken_limit(plan, measurement) } end,
  },
  ["cut-off"] = {
    "did not end",
    function(measurement) return measurement.conduct.cut_off.error end,
  },
}

local function reason_of(group, plan)
  local explain = KINDS[group.by][2]
  local reasons = tables.map(
    group.measurements,
    function(it) return explain(it, plan) or group.by end
  )
  local distinct = tables.unique(reasons)
  if group.by == "limit" then return table.concat(distinct, ", or ") end
  return distinct[2] and "the first: " .. reasons[1] or reasons[1]
end

---@param is_rest boolean others of its kind were told already
local function subject_of(group, plan, is_rest)
  local count = #group.measurements
  if group.knob then
    local label = point.label({ [group.knob] = group.value }, plan.axes)
    return ("%s is ruled out: %s with it"):format(label, text.count(count, "trial"))
  end
  local label = tuning.label(plan, group.measurements[1].params)
  if count == 1 and #label <= LONGEST_SETTING then return ("The trial with %s"):format(label) end
  return text.count(count, is_rest and "other trial" or "trial")
end

---@param verdict benchlua.TuningVerdict
---@return benchlua.Exclusion[]
function exclusions.of(verdict)
  local plan, groups = verdict.plan, ruled_out.of(verdict)
  return tables.map(groups, function(group, index)
    local subject = subject_of(group, plan, index > 1 and groups[index - 1].by == group.by)
    local reason = reason_of(group, plan)
    return {
      by = group.by,
      knob = group.knob,
      value = group.value,
      points = json.list(tables.map(group.measurements, function(it) return it.index end)),
      reason = reason,
      text = ("%s %s (%s)."):format(subject, KINDS[group.by][1], reason),
    }
  end)
end

return exclusions
