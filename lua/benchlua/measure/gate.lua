-- Whether a regression gate lets a comparison pass.

local objective = require "benchlua.model.objective"
local rivals = require "benchlua.model.rivals"
local tables = require "benchlua.base.tables"

local gate = {}

---The exit status for each outcome.
gate.STATUS = { passed = 0, failed = 1, undecided = 2 }

---@class benchlua.Gate
---@field outcome "passed"|"failed"|"undecided"
---@field limit number the share by which a point may be worse
---@field judged integer points that had enough runs
---@field culprits benchlua.Change[] those that failed it, or kept it from deciding

---Whether a point with few runs shows no sign of being worse. If it had an interval before and has
---none now, it has dropped out of the race's lead, and so gets no benefit of the doubt.
local function looks_harmless(change, goal, limit)
  local old, new = change.old, change.new
  if new.failed > 0 or new.bound and not objective.is_wall_time(goal) then return false end
  local loss = old.median and objective.loss(goal, new.median or new.bound, old.median) or 0
  return loss <= limit + (old.ci and not new.ci and 0 or rivals.ONE_RUN_DOUBT)
end

---Whether other load may have moved a point across the limit, or hidden that it is beyond it.
local function is_disturbed(change, limit)
  if not change.disturbance then return false end
  local is_blurred = change.verdict == "same" and change.loss > limit
  return is_blurred or math.abs(change.loss - limit) <= change.disturbance.reach
end

---A broken run fails the gate on any machine, but a slower one only on a comparable machine.
local function fails(change, comparison, limit)
  if change.verdict == "broken" or change.verdict == "flawed" then return true end
  local is_fair = not (comparison.is_other_machine or is_disturbed(change, limit))
  return change.verdict == "worse" and change.loss > limit and is_fair
end

---@param allows_few boolean a race has left its beaten points with few runs, and judged others
local function is_undecided(change, goal, limit, allows_few)
  if change.verdict == "suspect" or change.verdict == "missing" or change.is_open then
    return true
  end
  if change.interval and is_disturbed(change, limit) then return true end
  local lacks_runs = change.verdict == "few" or change.verdict == "cut"
  return lacks_runs and not (allows_few and looks_harmless(change, goal, limit))
end

---A gate that lacks the evidence does not pass, but is undecided.
---@param comparison benchlua.Comparison
---@param limit number
---@return benchlua.Gate
function gate.of(comparison, limit)
  local changes, goal = comparison.changes, comparison.objective
  local judged = #tables.filter(changes, function(it) return it.interval end)
  local allows_few = comparison.raced and judged > 0 or false
  local failed = tables.filter(changes, function(it) return fails(it, comparison, limit) end)
  local undecided = tables.filter(
    changes,
    function(it) return is_undecided(it, goal, limit, allows_few) end
  )
  local has_failed = failed[1] or comparison.flawed_new[1] or comparison.failed_warmups[1]
  local is_open = undecided[1] or judged == 0 or comparison.is_other_machine
  return {
    outcome = has_failed and "failed" or is_open and "undecided" or "passed",
    limit = limit,
    judged = judged,
    culprits = has_failed and failed or undecided,
  }
end

return gate
