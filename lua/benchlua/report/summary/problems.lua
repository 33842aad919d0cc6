-- What failed, was ignored or was ruled out, in sentences for the headline.

local aftermath = require "benchlua.measure.aftermath"
local complaints = require "benchlua.model.complaints"
local conduct = require "benchlua.model.conduct"
local early_end = require "benchlua.report.summary.early_end"
local forgone = require "benchlua.measure.forgone"
local format = require "benchlua.base.format"
local naming = require "benchlua.model.naming"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local words = require "benchlua.report.words"

local problems = {}

---A sentence names this many points or causes, and counts the rest.
local MOST_NAMED = 4

local function listed(items, noun)
  local shown = tables.first(items, MOST_NAMED)
  if #items > #shown then shown[#shown + 1] = text.count(#items - #shown, "other " .. noun) end
  return text.listed(shown)
end

local function names_of(measurements)
  return tables.map(measurements, function(it) return it.name end)
end

---Why a run failed, or would have if its exit status were not accepted.
---@param run benchlua.Run
---@return string
function problems.cause(run)
  if run.status ~= "ok" then return (run.error or run.status):match "[^\n]*" end
  if complaints.is_crash(run.complaint) then return run.complaint end
  return "exit status " .. run.exit_code .. (run.out_of_memory and ", a kill for memory" or "")
end

local function causes_of(runs, cause) return listed(tables.unique(tables.map(runs, cause)), "cause") end

---Each sentence is given "with NAME in 2 of 8 runs (CAUSE)", and no name if there is one point.
local KINDS = {
  { "It failed %s.", status.has_broken },
  {
    "Failures were ignored, and count as results, %s.",
    function(run) return run.status == "ok" and (run.exit_code or 0) ~= 0 end,
  },
  {
    "A process crashed, which the exit status hid, %s.",
    function(run) return complaints.is_crash(run.complaint) and run.exit_code == 0 end,
  },
  {
    "`conclude` failed %s.",
    function(run) return run.conclude_failed end,
    has_no_cause = true,
  },
  {
    "The objective had no value %s.",
    function(run, goal) return run.status == "ok" and not objective.of(goal, run) end,
    has_no_cause = true,
  },
}

local function affected(kind, curve, plan, chosen)
  local clauses = {}
  for _, measurement in ipairs(curve.measurements) do
    local runs = tables.filter(
      measurement.whole_runs,
      function(run) return kind[2](run, plan.objective) end
    )
    if runs[1] then
      local clause = ("%sin %d of %s%s"):format(
        plan.axes[1] and measurement.name .. " " or "",
        #runs,
        text.count(#measurement.whole_runs, "run"),
        kind.has_no_cause and "" or (" (%s)"):format(causes_of(runs, problems.cause))
      )
      -- The point that the answer recommends is never among those that are only counted.
      table.insert(clauses, measurement == chosen and 1 or #clauses + 1, clause)
    end
  end
  return clauses[1] and kind[1]:format((plan.axes[1] and "with " or "") .. listed(clauses, "point"))
end

local FLAWS = { rejected = "`conclude` failed", ["no-value"] = "no value for the objective" }

---@param run benchlua.Run one that came to its own end
---@param goal benchlua.Objective
---@return string? # what was wrong with it
function problems.flaw(run, goal)
  local flaw = conduct.flaw(run, goal)
  return flaw and (FLAWS[flaw] or problems.cause(run))
end

---@param measurement benchlua.Measurement
---@param goal benchlua.Objective
---@return string # "failed in 2 of 8 runs (CAUSE)", of every kind of broken run
function problems.broken_runs(measurement, goal)
  local causes = causes_of(
    measurement.whole_runs,
    function(run) return problems.flaw(run, goal) end
  )
  local of = measurement.conduct
  return ("failed in %d of %s (%s)"):format(of.broken, text.count(of.runs, "run"), causes)
end

local function printed(run)
  if not run.printed then return "" end
  return " and printed " .. (run.printed > 0 and format.bytes(run.printed) or "nothing")
end

---"run 4 took 3.10 ms and printed nothing, with 'error' in its standard error, while …"
---@param found benchlua.Suspicion
---@param goal benchlua.Objective
---@param other string what the witness is
---@return string
function problems.suspicion(found, goal, other)
  local run, witness = found.run, found.witness
  local function what(of)
    local rate = goal.direction == "maximize" and objective.of(goal, of)
    return ("took %s%s%s"):format(
      format.time(of.wall),
      rate and (" for %s %s"):format(goal.name, words.value(goal, rate)) or "",
      run.printed ~= witness.printed and printed(of) or ""
    )
  end
  local complaint = run.complaint ~= witness.complaint and run.complaint
  return ("run %d %s%s, while %s %s"):format(
    run.run,
    what(run),
    complaint and (", with '%s' in its standard error"):format(complaint) or "",
    other,
    what(witness)
  )
end

local function too_good(curve)
  local suspects = tables.filter(curve.measurements, function(it) return it.point.suspect end)
  if not suspects[1] then return nil end
  local found, names = suspects[1].conduct.suspicion, names_of(suspects)
  local is_own = point.key(found.run.params) == point.key(found.witness.params)
  local other = is_own and "run " .. found.witness.run
    or "a run with " .. naming.choices(found.witness.params, curve.plan)
  return ("The %s with %s %s too good to be true: %s.%s"):format(
    suspects[2] and "results" or "result",
    listed(names, "point"),
    suspects[2] and "are" or "is",
    problems.suspicion(found, curve.plan.objective, other),
    found.run.dir and (" Check its output in %s."):format(found.run.dir) or ""
  )
end

local function passed_over(choice)
  local failing = choice.recommended and forgone.by_failing(choice) or {}
  local names = names_of(tables.filter(failing, function(it) return not it.point.ruled_out end))
  return names[1] and ("That rules out %s."):format(listed(names, "point"))
end

local RULINGS =
  { build = "A failed build rules out %s%s: %s", check = "The check rules out %s%s: %s" }

local function ruled_by(measurement) return (measurement.point.ruled_out or {}).by end

---"opt -Ofast" stands for all points with that value, if each that could be built is ruled out so.
local function culprit(measurement, curve)
  local by = ruled_by(measurement)
  local function is_spared(other) return ruled_by(other) ~= by and ruled_by(other) ~= "build" end
  for _, axis in ipairs(curve.plan.axes) do
    local function has_value(other) return other.params[axis.name] == measurement.params[axis.name] end
    local alike = tables.filter(curve.measurements, has_value)
    if alike[2] and #alike < #curve.measurements and not tables.find(alike, is_spared) then
      return point.label({ [axis.name] = measurement.params[axis.name] }, { axis })
    end
  end
  return measurement.name
end

local function ruled_out(curve, by)
  local out = tables.filter(curve.measurements, function(it) return ruled_by(it) == by end)
  if not out[1] then return nil end
  local names, is_named = {}, {}
  for _, measurement in ipairs(out) do
    local name = culprit(measurement, curve)
    names[#names + 1], is_named[name] = not is_named[name] and name or nil, true
  end
  local reason = out[1].point.ruled_out.reason
  local has_others = tables.find(out, function(it) return it.point.ruled_out.reason ~= reason end)
  local whose = has_others and ". With " .. out[1].name or ""
  return text.sentence(RULINGS[by]:format(listed(names, "point"), whose, reason))
end

---@param curve benchlua.Curve
---@return string? # how a run may have suffered from a stop before it
function problems.after_a_stop(curve)
  local found = aftermath.of(curve)
  if not found then return nil end
  local run, advice = found.run, "behind: remove that in `prepare`, and measure again."
  if not found.expected then
    local sentences =
      "Run %d failed right after %s. A stopped run can leave a lock or a damaged file %s"
    return sentences:format(run.run, run.follows_stop, advice)
  end
  local sentences = "Run %d came right after %s, and took only %s where %s was to be expected. "
    .. "A stopped run can leave a partial result that lets the next skip work %s"
  local took, expected = format.time(run.wall), format.time(found.expected)
  return sentences:format(run.run, run.follows_stop, took, expected, advice)
end

local function cut_off(curve, plan)
  local clauses = tables.map(curve.measurements, function(measurement)
    local bound = measurement.point.bound
    return bound
      and ("%s after %s"):format(measurement.name, format.time(bound, plan.objective.time_unit))
  end)
  return clauses[1]
    and ("These were cut off early, so they have no measured time: %s."):format(
      listed(clauses, "point")
    )
end

---@param choice benchlua.Choice
---@param results benchlua.Results
---@return string[] sentences
function problems.of(choice, results)
  local curve, chosen = choice.curve, choice.recommended
  local plan = results.experiment.plan
  local sentences = tables.map(KINDS, function(kind) return affected(kind, curve, plan, chosen) end)
  sentences[#sentences + 1] = too_good(curve)
  sentences[#sentences + 1] = passed_over(choice)
  sentences[#sentences + 1] = ruled_out(curve, "build")
  sentences[#sentences + 1] = ruled_out(curve, "check")
  local untimed = results.state.untimed_failures or {}
  sentences[#sentences + 1] = untimed[1]
    and ("Outside the timed runs, %s."):format(listed(untimed, "failure"))
  sentences[#sentences + 1] = problems.after_a_stop(curve)
  sentences[#sentences + 1] = early_end.reason(results)
  sentences[#sentences + 1] = cut_off(curve, plan)
  return tables.append(sentences, early_end.left_to_do(curve, results))
end

return problems
