-- The first sentence of an explanation, which asks the question and answers it, and the advice.

local account = require "benchlua.diagnose.account"
local causes = require "benchlua.diagnose.causes"
local format = require "benchlua.base.format"
local margins = require "benchlua.measure.margins"
local objective = require "benchlua.model.objective"
local points = require "benchlua.measure.points"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local wording = require "benchlua.report.why.wording"
local words = require "benchlua.report.words"

local headline = {}

---A smaller speedup is not worth promising: other losses would have to go too.
local WORTH_REACHING = 1.1

---"Why 2 threads give 1.07× and not 2×".
local function question(measurement, curve)
  local plan, baseline = curve.plan, curve.measured[1]
  local name, ideal = measurement.name, measurement.count / baseline.count
  local is_one = name:find " = " ~= nil
  local before = points.below(curve.measured, measurement.count) or baseline
  local loss = objective.loss(plan.objective, measurement.per_work.median, before.per_work.median)
  if loss > objective.TOLERANCE and margins.is_clearly_worse(curve, measurement, before) then
    local worse = plan.weak and "less productive" or words.change(plan.objective, true)
    return ("Why %s %s %s than %s"):format(
      name,
      is_one and "is" or "are",
      worse,
      words.again(before, plan)
    )
  end
  local gives = is_one and "gives" or "give"
  return ("Why %s %s %.2f× and not %.3g×"):format(name, gives, measurement.point.speedup, ideal)
end

local function on_a_curve(diagnosis, curve)
  local measurement, found = diagnosis.measurement, diagnosis.finding
  if not diagnosis.scales_well then
    return ("%s: %s."):format(question(measurement, curve), wording.of(found, "because"))
  end
  local sentence = not measurement.conduct:is_sound()
      and "The runs of %s that went well are %s efficient."
    or "It scales well to %s, at %s efficiency."
  local there = diagnosis.scopes[2] and (" There %s."):format(wording.of(found, "because")) or ""
  return sentence:format(measurement.name, format.percent(diagnosis.efficiency)) .. there
end

local function on_its_own(diagnosis, curve)
  local found, name = diagnosis.finding, diagnosis.measurement.name
  local because = wording.of(found, "because")
  if diagnosis.scopes[2] then
    return text.sentence(curve.measurements[2] and ("With %s, %s"):format(name, because) or because)
  elseif found.obstacle then
    return ("Where its time goes is not known: %s."):format(because)
  elseif diagnosis.efficiency then
    local none_fits = curve.measured[2] and " No larger count that was measured fits its CPUs."
      or ""
    return ("The smallest count is %s, so there is no loss to explain.%s"):format(name, none_fits)
  end
  local slots, work =
    math.floor((diagnosis.account.slots or 1) + 0.5), diagnosis.account.shares.work
  local whose = slots == 1 and "its thread's" or ("its %d threads'"):format(slots)
  if found.is_work then return ("Work takes %s of %s time."):format(format.percent(work), whose) end
  return ("Why %s of %s time is not work: %s."):format(format.percent(1 - work), whose, because)
end

---The next count up, if none of its runs went well.
local function failure_above(measurement, curve)
  local count = measurement.count
  local following = count
    and tables.find(curve.measurements, function(other) return other.count > count end)
  if not following then return "" end
  local fails = not following.median and following.point.failed > 0 or following.point.void
  return fails and (" The next count, %s, fails."):format(following.name) or ""
end

---@param diagnosis benchlua.Diagnosis
---@param curve benchlua.Curve
---@return string
function headline.text(diagnosis, curve)
  local measurement = diagnosis.measurement
  local tell = diagnosis.efficiency and measurement ~= curve.measured[1] and on_a_curve
    or on_its_own
  return tell(diagnosis, curve) .. failure_above(measurement, curve)
end

---Other load hides what would limit the program next, and makes the smallest count look slow.
local function could_reach(diagnosis)
  local found = diagnosis.finding
  local sheet, share = found.sheet, found.account.shares[found.cause]
  if not (diagnosis.baseline and sheet and share) or sheet.count > sheet.allowed then return nil end
  local suffers = found.cause ~= "throttled" and found.account.outside >= account.DISTURBED
  local speedup = diagnosis.measurement.point.speedup / (1 - share)
  return not (suffers or found.account.held_back) and speedup >= WORTH_REACHING and speedup
end

---@param diagnosis benchlua.Diagnosis
---@param goal benchlua.Objective
---@return string
function headline.advice(diagnosis, goal)
  local verdict, speedup = diagnosis.verdict, could_reach(diagnosis)
  local has_no_cause = verdict.cause == "unknown" and not verdict.obstacle
  local has_no_limit = not verdict.side
    and (verdict.is_work or diagnosis.finding.cause == "none" and has_no_cause)
  local advice = has_no_limit and causes.none.advice or wording.of(verdict, "advice", goal) --[[@as string]]
  if not speedup then return advice end
  return ("%s Without this loss, %s could reach %.1f×."):format(
    advice,
    diagnosis.measurement.name,
    speedup
  )
end

return headline
