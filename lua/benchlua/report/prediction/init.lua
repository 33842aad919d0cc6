-- A prediction as the summary and `benchlua predict` have it: its figures, and its sentences.

local cause = require "benchlua.report.prediction.cause"
local format = require "benchlua.base.format"
local json = require "benchlua.base.json"
local lines = require "benchlua.measure.predict.lines"
local machine = require "benchlua.report.prediction.machine"
local naming = require "benchlua.model.naming"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local predict = require "benchlua.measure.predict"
local tables = require "benchlua.base.tables"
local units = require "benchlua.base.units"

local prediction = {}

---@class benchlua.Prediction
---@field count number on its axis
---@field params benchlua.Params that, and the other axes
---@field value number
---@field band benchlua.Interval it holds the value four times in five
---@field core_hours number?
---@field node_hours number? in their place, on an axis of nodes
---@field next integer? the count to measure; absent if `count` was
---@field crosses string? the kind of a benchlua.Crossing
---@field grows string? a cause
---@field text string
---@field notes string[] sentences on what the figures may miss

---The summary predicts these multiples of the largest count.
local USUAL = { 2, 4 }

---A cost below this is not worth saying.
local LEAST_HOURS = 0.01

---The unit in which to show a value.
---@param goal benchlua.Objective
---@param value number
---@return string? name
---@return number factor to multiply values by
function prediction.unit(goal, value)
  if not lines.is_in_seconds(goal) then return nil, 1 end
  return units.of_job(value, goal.time_unit)
end

---@param line benchlua.Line
---@param count number
---@return string? # why it cannot be predicted
function prediction.refusal(line, count)
  local timings, reach = line.timings, predict.REACH
  if #timings < predict.FEWEST then
    local has = tables.map(timings, function(timing) return point.text(timing.count) end)
    return ("a prediction needs %s at %d different counts, and has one %s"):format(
      line.goal.name == "projected" and "a projection" or "a result",
      predict.FEWEST,
      has[1] and "only at " .. table.concat(has, " and ") or "at none"
    )
  end
  local smallest, largest = timings[1].count, timings[#timings].count
  local too_far = "%s is too far to predict: the largest measured count is %s, and a prediction goes "
    .. "no further than %d times that. Measure %d or more first"
  local name = naming.count(line.axis, count)
  if count > reach * largest then
    return too_far:format(name, largest, reach, math.ceil(count / reach))
  elseif count * reach < smallest then
    local too_small =
      "%s is too far to predict: it is under 1/%d of the smallest measured count, %s"
    return too_small:format(name, reach, smallest)
  end
end

---@param goal benchlua.Objective
---@param found benchlua.Prediction
---@return string value "1.20 s"
---@return string band "1.05 to 1.40 s"
function prediction.figures(goal, found)
  local unit, factor = prediction.unit(goal, found.value)
  local function show(value) return format.number(value * factor) end
  local suffix = unit and " " .. unit or ""
  return show(found.value) .. suffix,
    ("%s to %s%s"):format(show(found.band[1]), show(found.band[2]), suffix)
end

local function sentence(line, found, hours, of_what)
  local value, band = prediction.figures(line.goal, found)
  local is_costly = hours and hours >= LEAST_HOURS
  return ("%s: %s%s %s (%s, four times in five)%s."):format(
    naming.count(line.axis, found.count),
    lines.is_in_seconds(line.goal) and "" or line.goal.name .. " ",
    found.next and "about" or "measured as",
    value,
    band,
    is_costly and (", and %s %s-hours"):format(format.number(hours), of_what) or ""
  )
end

local function no_gain(line, found)
  local rival = not line.is_weak
    and tables.find(
      line.timings,
      function(timing)
        return timing.count < found.count
          and objective.as_good(line.goal, timing.value, found.value)
      end
    )
  return rival
      and ("That gains little or nothing over %s."):format(naming.count(line.axis, rival.count))
    or nil
end

local function failure(line, count)
  local largest = line.timings[#line.timings].count
  local failed = tables.find(
    line.failed,
    function(at) return at == count or largest < at and at < count end
  )
  return failed and ("Every run at %s failed."):format(naming.count(line.axis, failed))
end

---@param line benchlua.Line for which there is no refusal
---@param count number
---@param ground benchlua.Ground?
---@return benchlua.Prediction
function prediction.at(line, count, ground)
  local crowding = ground and machine.crowding(ground)
  local crossing = ground and machine.crossing(ground, count * line.width)
  local domain = ground and machine.domain(ground)
  local is_above = count > line.timings[#line.timings].count
  local trend = crowding and { lasts = true, words = crowding }
    or is_above and cause.trend(line, domain and domain / line.width)
    or {}
  local found = { count = count, params = tables.merge(line.params, { [line.axis] = count }) }
  found.value, found.band = lines.at(line, count, trend)
  found.next = predict.next(line.timings, count, crossing and crossing.after / line.width)
  found.crosses, found.grows = crossing and crossing.kind, trend.grows

  local of_what = line.axis:lower():find "nodes?$" and "node" or "core"
  local width = of_what == "node" and 1 or line.width
  local hours = lines.is_in_seconds(line.goal) and width and count * width * found.value / 3600
  found[of_what .. "_hours"] = hours or nil
  found.text = sentence(line, found, hours, of_what)

  local notes = json.list {}
  notes[#notes + 1] = no_gain(line, found)
  notes[#notes + 1] = crossing and crossing.words
  notes[#notes + 1] = trend.words
  notes[#notes + 1] = failure(line, count)
  found.notes = notes
  return found
end

---The notes of some predictions along one line, each said once, after the first that it is about.
---@param predictions benchlua.Prediction[]
---@return string[] # a paragraph for each
function prediction.paragraphs(predictions)
  local said = {}
  return tables.map(predictions, function(found)
    local fresh = tables.filter(found.notes, function(note) return not said[note] end)
    said = tables.merge(said, tables.set(fresh))
    return table.concat(tables.append({ found.text }, fresh), " ")
  end)
end

---What the summary predicts along the scale axis.
---@param summary benchlua.Summary
---@param results benchlua.Results
---@return table<string, benchlua.Prediction[]> # by the key of the other axes
function prediction.usual(summary, results)
  local by_line, ground_of = {}, machine.grounds(summary, results)
  for _, line in ipairs(lines.of_summary(summary, results.experiment.plan, summary.scale)) do
    if line.timings[predict.FEWEST] then
      local largest, ground = line.timings[#line.timings].count, ground_of(line)
      by_line[point.key(line.params)] = tables.map(
        USUAL,
        function(times) return prediction.at(line, times * largest, ground) end
      )
    end
  end
  return by_line
end

return prediction
