-- What every section of the page needs: the data, and the same words for the same things.

local counts = require "benchlua.model.counts"
local format = require "benchlua.base.format"
local grid = require "benchlua.model.grid"
local html = require "benchlua.report.page.html"
local naming = require "benchlua.model.naming"
local point = require "benchlua.model.point"
local precedence = require "benchlua.report.precedence"
local progress = require "benchlua.model.progress"
local scale = require "benchlua.report.page.charts.scale"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local thin = require "benchlua.report.page.charts.thin"
local units = require "benchlua.base.units"
local words = require "benchlua.report.words"

local view = {}

local MEASURES = {
  wall = { title = "Wall time", unit = "s" },
  user = { title = "User time", unit = "s" },
  sys = { title = "System time", unit = "s" },
  max_rss = { title = "Peak memory", unit = "bytes" },
  [progress.RATE] = { title = "Rate", unit = "1/s" },
  [progress.PROJECTED] = { title = "Projected time", unit = "s" },
}

---The values of the axes that benchlua gives a meaning.
local SPELLINGS = { command = "%s", load = "background load %s%%", cpus = "on CPUs %s" }

local LONGEST_VALUE, LONGEST_LABEL = 72, 120

---@class benchlua.View
---@field summary benchlua.Summary
---@field results benchlua.Results
---@field axes benchlua.Axis[]
---@field plan benchlua.StoredPlan with the count axes that the summary has
---@field objective {title: string, unit: string?, show: fun(value: number): string}
---@field better string "lower is better"
---@field chosen table<benchlua.Point, true> the points that the answers recommend
---@field private accepted_at table<string, integer> such runs, by the key of their point
local View = {}
View.__index = View
view.View = View

---Times are easier to compare in one unit, as long as they are of about one size.
local function speller(summary)
  local least, most = math.huge, 0
  for _, result in ipairs(summary.points) do
    least, most = math.min(least, result.median or least), math.max(most, result.median or most)
  end
  if (MEASURES[summary.objective.name] or {}).unit ~= "s" or most > 100 * least then
    return function(value) return words.value(summary.objective, value) end
  end
  local unit, per_second = units.suiting("seconds", most, summary.objective.time_unit)
  return function(value) return format.number(value * per_second) .. " " .. unit end
end

---A revision goes by its name, as in the answer, and not by its value on the axis.
local function named(axis, revisions)
  if not (revisions and axis.name == "revision") then return axis end
  local spellings = {}
  for _, revision in ipairs(revisions.commits) do
    spellings[revision.id] = revision.name
  end
  return tables.merge(axis, { spellings = spellings })
end

View.failed = status.has_failed

---A run that counts only because `accept` allows its exit status.
---@param run benchlua.Run
---@return boolean
function View.accepted(run) return run.status == "ok" and (run.exit_code or 0) ~= 0 end

---@param summary benchlua.Summary
---@param results benchlua.Results
---@return benchlua.View
function view.new(summary, results)
  local name, plan = summary.objective.name, tables.merge(results.experiment.plan)
  plan.scale, plan.counts, plan.choose = summary.scale, summary.counts, summary.choose
  local recommended = tables.map(
    summary.answers,
    function(answer) return summary.points[answer.point] end
  )
  local accepted_at = {}
  for _, run in ipairs(tables.filter(results.runs, View.accepted)) do
    tables.add(accepted_at, point.key(run.params), 1)
  end
  return setmetatable({
    summary = summary,
    results = results,
    axes = tables.map(plan.axes, function(axis) return named(axis, plan.revisions) end),
    plan = plan,
    objective = tables.merge(MEASURES[name] or { title = name }, { show = speller(summary) }),
    better = summary.objective.direction == "maximize" and "higher is better" or "lower is better",
    chosen = tables.set(recommended),
    accepted_at = accepted_at,
  }, View)
end

---What stands in place of the median of a point that was cut off: "> 1.20 s".
---@param result benchlua.Point
---@return string?
function View:bound(result) return words.bound(self.summary.objective, result, self.objective.show) end

---What went wrong at a point: "2 runs failed".
---@param result benchlua.Point
---@return string?
function View:trouble(result)
  local ruling = result.ruled_out
  if ruling then
    return ("ruled out by its %s: %s"):format(
      ruling.by,
      html.shorten(ruling.reason, 2 * LONGEST_LABEL)
    )
  end
  local accepted = self.accepted_at[point.key(result.params)] or 0
  local parts = {}
  if result.failed > 0 then parts[1] = text.count(result.failed, "run") .. " failed" end
  if result.spoiled then parts[#parts + 1] = text.count(result.spoiled, "run") .. " went wrong" end
  if result.suspect then parts[#parts + 1] = "too good to be true" end
  if accepted > 0 then parts[#parts + 1] = text.count(accepted, "run") .. " had an error status" end
  return parts[1] and table.concat(parts, ", ")
end

---What the speedups are measured against, in words.
---@param result benchlua.Point? to name its own baseline, as that may differ between conditions
---@return string
function View:against(result)
  local axis, winners = self.summary.scale, self.summary.choice
  if not axis then
    local baseline = not winners[2] and winners[1].baseline
    return baseline and self:name(baseline) or "the first point of each condition"
  end
  local key = result and grid.condition(self.plan, result.params)
  local function is_its(winner) return point.key(winner.conditions) == key end
  local baseline = (tables.find(winners, is_its) or {}).baseline
  return baseline and self:choices(baseline)
    or grid.is_joint(self.plan) and "the best point with the fewest workers"
    or "the fewest " .. (counts.NOUNS[axis] or axis)
end

View.ratio = words.ratio

---@param result benchlua.Point
---@return benchlua.Interval? # of its speedup; the baseline's own says nothing
function View.speedup_ci(result) return result.speedup ~= 1 and result.speedup_ci or nil end

---@param index integer of an answer
---@return benchlua.Why?
function View:why(index) return self.summary.choice[index].why end

---What holds a point back, in a word and in a sentence.
---@param result benchlua.Point
---@return string? word
---@return string? sentence
function View.cause(result)
  local found = result.bottleneck
  return words.kind(found), found and text.sentence(found.evidence)
end

---The points that an answer is about. Of several with one count, the best stands for them all.
---@param index integer of the answer
---@return benchlua.Point[]
function View:curve(index)
  local winner, seen = self.summary.choice[index], {}
  local explained = winner.why and point.key(winner.why.params)
  return tables.map(winner.points, function(number)
    local result = self.summary.points[number]
    local is_shown = not seen[result.count]
      or number == winner.point
      or point.key(result.params) == explained
    seen[result.count or result] = true
    return is_shown and result or nil
  end)
end

---"4 ranks", "4 ranks × 2 threads (spread)".
---@param params benchlua.Params
---@return string
function View:choices(params) return html.shorten(naming.choices(params, self.plan), LONGEST_LABEL) end

---The same; with no scale axis, the point's name.
---@param result benchlua.Point
---@return string
function View:count(result)
  return self.summary.scale and self:choices(result.params) or self:name(result.params)
end

---One value of an axis.
---@param value benchlua.Value?
---@param axis benchlua.Axis?
---@return string
function View:value(value, axis)
  if value == nil then return "" end
  return html.shorten(point.spelling(value, axis or {}), LONGEST_VALUE)
end

local function spelled(axes, params)
  local parts = tables.map(axes, function(axis)
    local value = params[axis.name]
    if value == nil then return nil end
    return (SPELLINGS[axis.name] or axis.name .. " %s"):format(point.spelling(value, axis))
  end)
  return html.shorten(table.concat(parts, ", "), LONGEST_LABEL)
end

---"threads 4, background load 30%"; empty when there is no axis.
---@param params benchlua.Params
---@return string
function View:label(params)
  local name = point.name(params, self.axes)
  return name and html.shorten(name, LONGEST_LABEL) or spelled(self.axes, params)
end

---The name of an axis, as the title of a column or a chart.
---@param name string
---@return string
function View.title(name) return name == "load" and "background load (%)" or name end

---Like `label`, but never empty.
---@param params benchlua.Params
---@return string
function View:name(params)
  local label = self:label(params)
  return label ~= "" and label or html.shorten(self.summary.name, LONGEST_LABEL)
end

---"3.99 s – 4.05 s" is spelled "3.99 – 4.05 s".
---@param interval benchlua.Interval?
---@param show (fun(value: number): string)? default: as the objective
---@return string?
function View:interval(interval, show)
  if not interval then return nil end
  show = show or self.objective.show
  local low, high = show(interval[1]), show(interval[2])
  local number, unit = low:match "^(%S+)( .*)$"
  return (unit and high:sub(-#unit) == unit and number or low) .. " – " .. high
end

---A point's median, its interval and its failures, as a tooltip says them.
---@param result benchlua.Point
---@return string
function View:tip(result)
  local interval = result.ci and (" (95%% interval %s)"):format(self:interval(result.ci)) or ""
  local parts = { result.median and "median " .. self.objective.show(result.median) .. interval }
  parts[#parts + 1] = result.bound and "cut off after " .. format.time(result.bound)
  parts[#parts + 1] = self:trouble(result)
  return ("%s: %s"):format(
    self:name(result.params),
    parts[1] and table.concat(parts, "; ") or "no value"
  )
end

---At most about `limit` of `points`, in their order: recommended ones, and an even spread of
---those that were tried.
---@param all benchlua.Point[]
---@param limit integer
---@return benchlua.Point[]
---@return benchlua.Content note on what was left out
function View:some(all, limit)
  if #all <= limit then return all, false end
  local points = tables.filter(all, precedence.was_tried)
  points = points[1] and points or all
  local chosen = tables.filter(points, function(result) return self.chosen[result] end)
  chosen = thin.evenly(chosen, limit // 2)
  local kept = tables.merge(tables.set(chosen), tables.set(thin.evenly(points, limit - #chosen)))
  local shown = tables.filter(points, function(result) return kept[result] end)
  return shown, html.thinned(#shown, #all, "points")
end

---The points that are worth a chart of their own.
---@param points benchlua.Point[]
---@return benchlua.Point[]
function View:notable(points) return points end

---@class benchlua.Group
---@field params benchlua.Params what its points share
---@field key string
---@field label string
---@field points benchlua.Point[]

---Splits points by their values on some axes.
---@param points benchlua.Point[]
---@param axes benchlua.Axis[]
---@return benchlua.Group[]
function View:groups_by(points, axes)
  local groups, by_key = {}, {}
  for _, result in ipairs(points) do
    local params = {}
    for _, axis in ipairs(axes) do
      params[axis.name] = result.params[axis.name]
    end
    local key = point.key(params)
    if not by_key[key] then
      by_key[key] = { key = key, params = params, label = spelled(self.axes, params), points = {} }
      groups[#groups + 1] = by_key[key]
    end
    table.insert(by_key[key].points, result)
  end
  return groups
end

---Splits points by every axis but one.
---@param points benchlua.Point[]
---@param along string
---@return benchlua.Group[]
function View:groups(points, along)
  return self:groups_by(points, tables.filter(self.axes, function(it) return it.name ~= along end))
end

---The objective's unit for the runs of some points, and their least and greatest value in it.
---@param points {values: number[]?}[]
---@return {unit: string?, factor: number, low: number, high: number}? # nil if they have no run
function View:span(points)
  local low, high = scale.extent(tables.map(points, function(result) return result.values end))
  if not (low and high) then return nil end
  local unit, factor = scale.unit(self.objective.unit, high, self.summary.objective.time_unit)
  return { unit = unit, factor = factor, low = low * factor, high = high * factor }
end

---The values that an axis has among `points`, each once: ascending if all are numbers.
---@param points benchlua.Point[]
---@param name string
---@return benchlua.Value[]
---@return boolean numeric
function View:values(points, name)
  local values, seen, numeric = {}, {}, true
  for _, result in ipairs(points) do
    local value = result.params[name]
    numeric = numeric and type(value) == "number"
    if value ~= nil and not seen[value] then
      seen[value], values[#values + 1] = true, value
    end
  end
  if numeric then table.sort(values) end
  return values, numeric
end

---@return benchlua.Point[] # those with a median
function View:measured()
  return tables.filter(self.summary.points, function(result) return result.median end)
end

return view
