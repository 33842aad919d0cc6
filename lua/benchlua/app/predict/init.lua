-- Predictions from a results folder, or from a file of past jobs.

local analysis = require "benchlua.report.summary"
local counts = require "benchlua.model.counts"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local jobs = require "benchlua.app.predict.jobs"
local json = require "benchlua.base.json"
local lines = require "benchlua.measure.predict.lines"
local machine = require "benchlua.report.prediction.machine"
local point = require "benchlua.model.point"
local prediction = require "benchlua.report.prediction"
local reader = require "benchlua.store.reader"
local screen = require "benchlua.base.screen"
local shared = require "benchlua.store.shared"
local tables = require "benchlua.base.tables"
local values = require "benchlua.base.values"

local predict = {}

---Tens of thousands of jobs fit, and a file that was named by mistake is refused at once.
local LARGEST_FILE = 1 << 20

local whole_counts = values.list_of(values.integer(1, 1 << 31))

---The values that were asked for, by axis: the counts to predict, and any conditions.
---@alias benchlua.Asking table<string, benchlua.Value[]>

---What `--export-json` writes, and a script gets.
---@class benchlua.Predictions
---@field axis string?
---@field objective benchlua.Objective? what the values are
---@field predictions benchlua.Prediction[]
---@field next integer?

local function from_file(path, asking)
  local axis, other = table.unpack(tables.keys(asking))
  if other then
    fault.raise("a file of jobs has one axis, so give %s or %s, not both", axis, other)
  end
  local source = fault.check(files.read(path, LARGEST_FILE))
  local function warn(message, ...) screen.warn(path .. ": " .. message:format(...)) end
  return axis, { lines.of_jobs(axis, fault.within(path, jobs.parse, source, axis, warn)) }
end

local function is_asked(value, axis, asking)
  return tables.find(asking[axis.name], function(given)
    local spelled = point.text(given)
    return spelled == point.text(value) or spelled == point.spelling(value, axis)
  end) ~= nil
end

---Among the count axes that the user has named, the one with a count that was not measured.
local function axis_to_predict(summary, axes, asking)
  local function is_count(axis)
    if summary.counts then return tables.has(summary.counts, axis.name) end
    return counts.may_be_on(axis)
  end
  local function has_new_count(axis)
    local function count_at(result) return point.text(result.params[axis.name]) end
    local tried = tables.set(tables.map(summary.points, count_at))
    return tables.find(asking[axis.name], function(count) return not tried[point.text(count)] end)
  end
  local named = tables.filter(axes, function(axis) return asking[axis.name] and is_count(axis) end)
  local new = tables.filter(named, has_new_count)
  if new[2] then
    local cause =
      "only one axis can be predicted at a time: give %s or %s a value that was measured"
    fault.raise(cause, new[1].name, new[2].name)
  elseif not named[1] then
    local cause = "%s does not count workers, so it cannot be predicted%s"
    local hint = summary.scale and (": ask for %s=N"):format(summary.scale)
    fault.raise(cause, tables.keys(asking)[1], hint or "")
  end
  return (new[1] or named[1]).name
end

local function meeting_conditions(all, axes, along, asking)
  for _, axis in ipairs(axes) do
    if asking[axis.name] and axis.name ~= along then
      local function is_wanted(line) return is_asked(line.params[axis.name], axis, asking) end
      all = tables.filter(all, is_wanted)
      if not all[1] then
        fault.raise("%s=%s was not measured", axis.name, point.text(asking[axis.name][1]))
      end
    end
  end
  return all
end

local function from_folder(dir, asking)
  local results = shared.of(reader.open(dir))
  local plan = results.experiment.plan
  local names = tables.map(plan.axes, function(axis) return axis.name end)
  for _, name in ipairs(tables.keys(asking)) do
    if not tables.has(names, name) then
      local has = names[1] and table.concat(names, ", ") or "none"
      fault.raise("%s has no axis '%s'%s. It has %s", dir, name, fault.suggest(name, names), has)
    end
  end
  for _, note in ipairs(results.notes) do
    screen.warn(("%s: %s"):format(dir, note))
  end
  local summary = analysis.summarize(results)
  if not lines.goal(summary) then
    local cause = "the objective of %s is %s, and only a time or a rate can be predicted"
    fault.raise(cause, dir, summary.objective.name)
  end
  local axis = axis_to_predict(summary, plan.axes, asking)
  if not summary.scale then
    screen.warn(("the folder has no count axis, so %s is taken to count workers"):format(axis))
  end
  local all = meeting_conditions(lines.of_summary(summary, plan, axis), plan.axes, axis, asking)
  if not all[1] then fault.raise("%s has no runs yet", dir) end
  return axis, all, plan.axes, machine.grounds(summary, results)
end

---The count to measure next: the one that would narrow the widest band.
local function next_of(predictions)
  local best, widest = nil, 0
  for _, found in ipairs(predictions) do
    local width = found.band[2] / found.band[1]
    if found.next and width > widest then
      best, widest = found.next, width
    end
  end
  return best
end

---Each condition has a line of results over the counts. One that cannot be predicted is left out
---with a warning, as long as another can.
---@param source string a path
---@param asking benchlua.Asking
---@return benchlua.Predictions
---@return benchlua.Predicted[] # the same, line by line
function predict.from(source, asking)
  for name, given in pairs(asking) do
    if given[1] == nil then fault.about(name, "it has no value") end
  end
  local read = files.is_folder(source) and from_folder or from_file
  local axis, all, axes, ground_of = read(source, asking)
  local wanted = fault.within(axis, whole_counts, asking[axis])
  local predicted, predictions, refusals = {}, json.list {}, {}
  for _, line in ipairs(all) do
    local label = point.label(line.params, axes or {})
    local refusal =
      tables.map(wanted, function(count) return prediction.refusal(line, count) end)[1]
    if refusal then
      refusals[#refusals + 1] = (label ~= "" and label or source) .. ": " .. refusal
    else
      local ground = ground_of and ground_of(line)
      local function at(count) return prediction.at(line, count, ground) end
      local found = tables.map(wanted, at)
      predicted[#predicted + 1] = { label = label, predictions = found, next = next_of(found) }
      tables.append(predictions, found)
    end
  end
  if not predicted[1] then fault.raise(refusals[1]) end
  if refusals[2] and not screen.verbose then
    refusals =
      { ("%s. --verbose names %d more that were left out"):format(refusals[1], #refusals - 1) }
  end
  for _, refusal in ipairs(refusals) do
    screen.warn(refusal)
  end
  local goal = { name = all[1].goal.name, direction = all[1].goal.direction }
  return { axis = axis, objective = goal, predictions = predictions, next = next_of(predictions) },
    predicted
end

---`bench.predict`.
---@param source any a path, or what `bench.experiment` returned
---@param given any a value or a list of them, by axis
---@return benchlua.Predictions
function predict.for_script(source, given)
  local function listed(value) return type(value) == "table" and value or { value } end
  local asking = values.map_of(listed)(given)
  if not next(asking) then
    fault.raise "expected the counts to predict, such as { ranks = { 128, 256 } }"
  end
  local is_returned = type(source) == "table" and source.points
  if is_returned and not source.dir then return { predictions = {} } end -- a dry run
  return (predict.from(values.text(is_returned and source.dir or source), asking))
end

return predict
