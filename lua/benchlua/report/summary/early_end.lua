-- Why an experiment ended early, what it has not tried, and how to go on, in sentences.

local grid = require "benchlua.model.grid"
local point = require "benchlua.model.point"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local words = require "benchlua.report.words"

local early_end = {}

---Points that were not tried are only counted if they are more, or their names are longer.
local MOST_NAMED, LONGEST_UNTRIED = 4, 80

local function is_untried(measurement)
  return not (measurement.whole_runs[1] or measurement.cut_off[1])
end

local function untried(curve)
  local names = tables.map(
    curve.measurements,
    function(it) return is_untried(it) and it.name or nil end
  )
  if not (curve.measurements[2] and names[1]) then return nil end
  local sentence = ("Not tried: %s."):format(text.listed(names))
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
  local axes = grid.varied(results.experiment.plan)
  return tables.find(axes, is_to_blame) or axes[1]
end

---Where a count fails and a smaller one works, the larger ones will likely fail too.
local function values_to_keep(axis, failed, results)
  local function value_if_ok(run) return run.status == "ok" and run.params[axis.name] or nil end
  local worked = tables.set(tables.map(results.runs, value_if_ok))
  local function is_below(value) return worked[value] and value < failed end
  local is_ceiling = axis.name == results.experiment.plan.scale
    and tables.find(axis.values, is_below)
  return tables.filter(
    axis.values,
    function(value)
      return value ~= failed and not (is_ceiling and value > failed and not worked[value])
    end
  )
end

local function way_on(failure, results)
  local axis = axis_to_narrow(failure, results)
  if not axis then return nil end
  local is_one_liner = results.experiment.script.args[1] == "run"
  if is_one_liner and axis.name == "command" then
    return "To go on without that command, leave it out and start again."
  end
  local others = values_to_keep(axis, failure.params[axis.name], results)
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

---@param results benchlua.Results
---@return benchlua.Run? # the last, if it ran out of time before `progress` had ever found a count
function early_end.uncounted(results)
  local last = results.runs[#results.runs]
  return last and last.progress and last.progress.uncounted and last or nil
end

local function too_short(results)
  local budget, first = results.experiment.plan.budget, tables.find(results.runs, status.is_whole)
  if not first and results.state.capped then return "The allocation had no time for one run." end
  local uncounted = early_end.uncounted(results)
  if uncounted then
    local cause = uncounted.progress.uncounted:gsub("^progress: ", "")
    return ("The budget of %g s ended before the first count: %s."):format(budget, cause)
  end
  local function fits(run) return status.is_whole(run) and (run.wall or 0) <= budget end
  if tables.find(results.runs, fits) then return nil end
  return ("The budget of %g s is too short for one run."):format(budget)
end

---@param results benchlua.Results that have ended
---@return string # how to give them more time
function early_end.go_on(results)
  local more = words.more_runs(results.experiment.plan, results.state.ended)
  return ("`benchlua resume DIR %s` goes on from here."):format(more)
end

local function more_time(curve, results)
  if early_end.uncounted(results) then return nil end
  local lacks = tables.find(curve.measurements, is_untried) or not curve.measured[1]
  return results.state.ended == "budget" and lacks and early_end.go_on(results) or nil
end

---The last run, if the experiment stopped because its check could not tell.
local function unchecked(results)
  local last = results.runs[#results.runs]
  return last and last.unchecked and not status.is_done(last) and last or nil
end

---A check that cannot tell would only stop it again.
---@param results benchlua.Results
---@return boolean
function early_end.can_resume(results) return not (results.state.ended or unchecked(results)) end

---If its very first run has failed, the command is likely wrong, and nothing is there to keep.
---@param results benchlua.Results
---@return boolean
function early_end.is_worth_resuming(results)
  return early_end.can_resume(results) and not (#results.runs == 1 and stopped_at(results))
end

---@param results benchlua.Results
---@return string? # why it ended early
function early_end.reason(results)
  if results.state.ended == "budget" then return too_short(results) end
  if results.state.ended then return nil end
  local failure = stopped_at(results)
  if failure then return ("It stopped at the first failure, in run %d."):format(failure.run) end
  if results.lost then
    return ("runs.jsonl lacks %s that had finished."):format(text.count(results.lost, "run"))
  end
  local doubted, last = unchecked(results), results.runs[#results.runs]
  if doubted then
    local sentence = "It stopped in run %d, as the check cannot tell: %s"
    return text.sentence(sentence:format(doubted.run, doubted.unchecked:match "[^\n]*"))
  end
  return last and last.status == "interrupted" and "The experiment was interrupted."
    or "The experiment is unfinished."
end

---@param curve benchlua.Curve
---@param results benchlua.Results
---@return string[] sentences
function early_end.left_to_do(curve, results)
  local failure = stopped_at(results)
  return tables.chain(
    { untried(curve) },
    { more_time(curve, results) },
    { failure and way_on(failure, results) }
  )
end

return early_end
