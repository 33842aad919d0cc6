-- What failed, was ignored, was interrupted or was never tried, in sentences for the headline.

local aftermath = require "benchlua.measure.aftermath"
local complaints = require "benchlua.model.complaints"
local conduct = require "benchlua.model.conduct"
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

---Points that were not tried are only counted if their names take more than a line.
local LONGEST_UNTRIED = 80

local function listed(items, noun)
  local shown = tables.first(items, MOST_NAMED)
  if #items > #shown then shown[#shown + 1] = text.count(#items - #shown, "other " .. noun) end
  local last = table.remove(shown)
  return shown[1] and ("%s and %s"):format(table.concat(shown, ", "), last) or last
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

local function causes_of(runs, cause)
  return listed(tables.keys(tables.set(tables.map(runs, cause))), "cause")
end

---Each sentence is given "NAME in 2 of 8 runs (CAUSE)" for the points that have such runs.
local KINDS = {
  { "It failed with %s.", status.has_broken },
  {
    "Failures were ignored, and count as results, with %s.",
    function(run) return run.status == "ok" and (run.exit_code or 0) ~= 0 end,
  },
  {
    "A process crashed, which the exit status hid, with %s.",
    function(run) return complaints.is_crash(run.complaint) and run.exit_code == 0 end,
  },
  {
    "`conclude` failed with %s.",
    function(run) return run.conclude_failed end,
    has_no_cause = true,
  },
  {
    "The objective had no value in the runs with %s.",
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
      local clause = ("%s in %d of %s%s"):format(
        measurement.name,
        #runs,
        text.count(#measurement.whole_runs, "run"),
        kind.has_no_cause and "" or (" (%s)"):format(causes_of(runs, problems.cause))
      )
      -- The point that the answer recommends is never among those that are only counted.
      table.insert(clauses, measurement == chosen and 1 or #clauses + 1, clause)
    end
  end
  return clauses[1] and kind[1]:format(listed(clauses, "point"))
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

local function is_untried(measurement)
  return not (measurement.whole_runs[1] or measurement.cut_off[1])
end

local function untried(curve)
  local names = names_of(tables.filter(curve.measurements, is_untried))
  if not (curve.measurements[2] and names[1]) then return nil end
  local sentence = ("Not tried: %s."):format(listed(names, "point"))
  if #names <= MOST_NAMED and #sentence <= LONGEST_UNTRIED then return sentence end
  return ("Not tried: %d of the %d points."):format(#names, #curve.measurements)
end

---The axis to drop a value from: the first on which the value has never given a result.
local function axis_to_narrow(failure, results)
  local function is_to_blame(axis)
    local value = failure.params[axis.name]
    local function works(run) return run.status == "ok" and run.params[axis.name] == value end
    return not tables.find(results.runs, works)
  end
  local axes = tables.filter(results.experiment.plan.axes, function(axis) return axis.values[2] end)
  return tables.find(axes, is_to_blame) or axes[1]
end

local function way_on(failure, results)
  local axis = axis_to_narrow(failure, results)
  if not axis then return nil end
  local is_one_liner = results.experiment.script.args[1] == "run"
  if is_one_liner and axis.name == "command" then
    return "To go on without that command, leave it out and start again."
  end
  local others = tables.filter(axis.values, function(v) return v ~= failure.params[axis.name] end)
  local list = text.shell_word(table.concat(tables.map(others, point.text), ","))
  local option = (is_one_liner and "-L %s %s" or "%s=%s"):format(axis.name, list)
  if is_one_liner and axis.name == results.experiment.plan.placement then
    option = "--place " .. list
  end
  return ("To go on without that point, start again with `%s`."):format(option)
end

---The run at which `on_failure = "stop"` ended the rounds early.
local function stopped_at(results)
  local last = results.runs[#results.runs]
  local stops = results.experiment.plan.on_failure == "stop" and not results.state.ended
  return stops and last and status.has_broken(last) and last or nil
end

local function too_short(results)
  local budget, first = results.experiment.plan.budget, tables.find(results.runs, status.is_whole)
  if not first and results.state.capped then return "The allocation had no time for one run." end
  local function fits(run) return status.is_whole(run) and (run.wall or 0) <= budget end
  if tables.find(results.runs, fits) then return nil end
  return ("The budget of %g s is too short for one run."):format(budget)
end

---@param results benchlua.Results that have ended
---@return string # how to give them more time
function problems.go_on(results)
  local more = words.more_runs(results.experiment.plan, results.state.ended)
  return ("`benchlua resume DIR %s` goes on from here."):format(more)
end

local function more_time(curve, results)
  local lacks = tables.find(curve.measurements, is_untried) or not curve.measured[1]
  return results.state.ended == "budget" and lacks and problems.go_on(results) or nil
end

---@param results benchlua.Results
---@param failure benchlua.Run? at which it stopped
---@return string? # why it ended early
function problems.ending(results, failure)
  if results.state.ended == "budget" then return too_short(results) end
  if results.state.ended then return nil end
  if failure then return ("It stopped at the first failure, in run %d."):format(failure.run) end
  if results.lost then
    return ("runs.jsonl lacks %s that had finished."):format(text.count(results.lost, "run"))
  end
  local last = results.runs[#results.runs]
  if last and last.unchecked and not status.is_done(last) then
    return text.sentence(
      ("It stopped in run %d, as the check cannot tell: %s"):format(
        last.run,
        last.unchecked:match "[^\n]*"
      )
    )
  end
  return last and last.status == "interrupted" and "The experiment was interrupted."
    or "The experiment is unfinished."
end

---@param choice benchlua.Choice
---@param results benchlua.Results
---@return string[] sentences
function problems.of(choice, results)
  local curve, chosen = choice.curve, choice.recommended
  local plan, failure = results.experiment.plan, stopped_at(results)
  local sentences = tables.map(KINDS, function(kind) return affected(kind, curve, plan, chosen) end)
  sentences[#sentences + 1] = too_good(curve)
  sentences[#sentences + 1] = passed_over(choice)
  sentences[#sentences + 1] = ruled_out(curve, "build")
  sentences[#sentences + 1] = ruled_out(curve, "check")
  local untimed = results.state.untimed_failures or {}
  sentences[#sentences + 1] = untimed[1]
    and ("Outside the timed runs, %s."):format(listed(untimed, "failure"))
  sentences[#sentences + 1] = problems.after_a_stop(curve)
  sentences[#sentences + 1] = problems.ending(results, failure)
  sentences[#sentences + 1] = cut_off(curve, plan)
  sentences[#sentences + 1] = untried(curve)
  sentences[#sentences + 1] = more_time(curve, results)
  sentences[#sentences + 1] = failure and way_on(failure, results)
  return sentences
end

return problems
