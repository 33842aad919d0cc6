-- The table of one answer: a row for each point.

local constraints = require "benchlua.model.constraints"
local format = require "benchlua.base.format"
local layout = require "benchlua.report.layout"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local precedence = require "benchlua.report.precedence"
local progress = require "benchlua.model.progress"
local ranking = require "benchlua.report.terminal.ranking"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local units = require "benchlua.base.units"
local words = require "benchlua.report.words"

local points_table = {}

local BAR_WIDTH = 6

---A table with more rows than this has none for the points that were not tried.
local MOST_ROWS = 16

---The other ways to use the winner's count that come before the other counts.
local MOST_RIVALS = 2

---One unit and one number of decimals for a whole table, to suit its smallest median.
---@return fun(value: number): string
---@return string suffix
local function number_style(points, goal, time_unit)
  local smallest
  for _, result in ipairs(points) do
    local size = math.abs(result.median or 0)
    if size > 0 then smallest = math.min(smallest or size, size) end
  end
  smallest = smallest or 1
  local kind, unit, factor = objective.FIELDS[goal.name], nil, 1
  if kind then
    unit, factor = units.suiting(kind, smallest, time_unit)
  end
  local decimals = #(format.number(smallest * factor):match "^%d+%.(%d+)$" or "")
  local function show(value)
    value = value * factor
    local size = math.abs(value)
    local fixed = size < 1e9 and (size >= 1e-4 or size == 0) and (decimals > 0 or size >= 100)
    local digits = fixed and ("%." .. decimals .. "f"):format(value)
    return digits and #digits <= 10 and digits or format.number(value)
  end
  return show, unit and " " .. unit or ""
end

local function cpus_used(of) return of.cpus_used and ("%.1f"):format(of.cpus_used) end

---Each `cell` takes a point and the table's view; a column in which it finds nothing is left out.
local COLUMNS = {
  {
    title = function(view) return layout.title(view.title) end,
    cell = function(result, view)
      local function show(value) return view.show(value) .. view.unit end
      return result.n > 0 and show(result.median) or words.bound(view.goal, result, show)
    end,
    always = true,
  },
  {
    title = "95% interval",
    cell = function(result, view)
      if result.bound then return view.intervals and "cut off" end
      if not result.ci then return view.intervals and text.count(result.n, "run") end
      return ("%s – %s"):format(view.show(result.ci[1]), view.show(result.ci[2]))
    end,
    spare = 4,
  },
  {
    title = "whole job",
    cell = function(result, view) return words.whole_job(result, view.drawn) end,
  },
  {
    title = function(view) return view.core_unit end,
    cell = function(result, view)
      local hours = result.projected and result.core_hours
      return hours and format.number(hours * view.core_factor)
    end,
    spare = 7,
  },
  {
    title = "speedup",
    cell = function(result, view)
      return view.top and result.speedup and words.ratio(result.speedup)
    end,
  },
  {
    title = "",
    cell = function(result, view)
      return view.top and result.speedup and layout.bar(result.speedup / view.top, BAR_WIDTH)
    end,
    blank = "",
    left = true,
    spare = 1,
    style = function(result, view) return result == view.chosen and "green" or "cyan" end,
  },
  {
    title = "efficiency",
    cell = function(result, view)
      return view.top and result.efficiency and words.share(result.efficiency)
    end,
    spare = 5,
  },
  {
    title = "CPUs used",
    cell = function(result) return not result.sides and cpus_used(result) end,
    spare = 2,
  },
  {
    title = "server + client CPUs",
    cell = function(result)
      return result.sides and table.concat(tables.map(result.sides, cpus_used), " + ")
    end,
    spare = 6,
  },
  {
    title = "load",
    beside_axis = "achieved",
    cell = function(result) return result.load and ("%.0f%%"):format(result.load) end,
    spare = 3,
  },
  {
    title = "failed",
    cell = function(result)
      local broken = result.failed + (result.spoiled or 0)
      return result.ruled_out and result.ruled_out.by
        or broken > 0 and tostring(broken)
        or result.suspect and "suspect"
    end,
    blank = "",
    style = function() return "red" end,
  },
  {
    title = "bottleneck",
    cell = function(result, view) return view.has_limits and words.kind(result.bottleneck) end,
    left = true,
  },
  {
    title = "",
    cell = function(result, view)
      return (view.is_joint or result.projected and view.top) and result == view.chosen and "←"
    end,
    blank = "",
    style = function() return "green" end,
  },
}

local function limit_remark(reading)
  if reading.kept then return "" end
  if reading.breaches == 0 then return ", near" end
  if constraints.holds(reading, reading.worst) then return ", not always given" end
  local side = reading.direction == "at_most" and "over" or "under"
  local is_at_times = constraints.holds(reading, reading.median)
  return is_at_times and (", %d %s"):format(reading.breaches, side) or ", " .. side
end

local function limit_column(limit, index)
  local function cell(result)
    local reading = result.limits and result.limits[index] or {}
    return reading.median and constraints.show(limit.name, reading.median) .. limit_remark(reading)
  end
  local function style(result)
    return result.limits and not result.limits[index].kept and "red" or nil
  end
  return { title = layout.title(limit.name), cell = cell, style = style, always = true }
end

---The limits stand after the objective and its interval.
local function kinds_of_columns(points)
  local limited = tables.find(points, function(result) return result.limits end)
  local kinds = tables.append(
    { COLUMNS[1], COLUMNS[2] },
    tables.map(limited and limited.limits or {}, limit_column)
  )
  return table.move(COLUMNS, 3, #COLUMNS, #kinds + 1, kinds)
end

local function measure_columns(points, view)
  return tables.map(kinds_of_columns(points), function(kind)
    local column = { cells = {}, styles = {}, left = kind.left, spare = kind.spare }
    local clashes = tables.find(view.axes, function(axis) return axis.name == kind.title end)
    local title = clashes and kind.beside_axis or kind.title
    column.title = type(title) == "function" and title(view) or title
    local wanted = kind.always
    for row, result in ipairs(points) do
      local cell = kind.cell(result, view)
      wanted = wanted or cell
      column.cells[row] = cell or kind.blank or layout.ABSENT
      column.styles[row] = kind.style and kind.style(result, view)
    end
    return wanted and column or nil
  end)
end

local function draw(points, view, style)
  view.show, view.unit = number_style(points, view.goal, view.goal.time_unit)
  view.intervals = tables.find(points, function(result) return result.ci end)
  local cheapest = tables.least(points, function(it) return it.core_hours or math.huge end) or {}
  view.core_unit, view.core_factor = words.core_unit(cheapest.core_hours or 0)
  view.drawn = points
  local rows = tables.map(points, function(result) return result.params end)
  return (layout.point_table(rows, view.axes, measure_columns(points, view), style.colour))
end

local function view_of(all, winner, summary, plan)
  local view = { goal = summary.objective, chosen = summary.points[winner.point] }
  local choices = tables.set(tables.chain(summary.counts or {}, summary.choose or {}))
  view.axes = tables.filter(
    plan.axes,
    function(it) return not next(choices) or choices[it.name] end
  )
  view.is_joint = summary.scale and view.axes[2]
  local is_rate = view.goal.name == progress.RATE and plan.progress
  view.title = is_rate and progress.noun(plan.progress) .. "/s" or view.goal.name
  for _, result in ipairs(all[2] and all or {}) do
    if result.speedup then view.top = math.max(view.top or 0, result.speedup) end
  end
  return view
end

---The points that the sentences name, and then those that show the shape of the curve.
local function ranked(tried, answer, winner, summary)
  local function at(params)
    local key = params and point.key(params)
    return key and tables.find(tried, function(it) return point.key(it.params) == key end)
  end
  local function count(result) return ranking.count(result, summary) end
  local sign = summary.objective.direction == "maximize" and -1 or 1
  local function merit(result) return result.median and sign * result.median or math.huge end
  return tables.chain(
    { summary.points[winner.point] },
    { at(winner.why and winner.why.params) },
    { winner.fastest and summary.points[winner.fastest.point] },
    { at(winner.baseline) },
    { summary.points[answer.next_best] },
    { tables.find(tried, precedence.is_troubled) },
    tables.first(
      tables.filter(tried, function(it) return count(it) == winner.count end),
      1 + MOST_RIVALS
    ),
    ranking.outline(tried, summary),
    ranking.by(ranking.leaders(tried, count), merit),
    ranking.by(tried, merit)
  )
end

---@param sheet benchlua.Sheet
---@param summary benchlua.Summary
---@param index integer of the answer
---@param plan benchlua.StoredPlan
function points_table.add(sheet, summary, index, plan)
  local winner = summary.choice[index]
  local all =
    precedence.tried_first(tables.map(winner.points, function(at) return summary.points[at] end))
  local tried, view = tables.filter(all, precedence.was_tried), view_of(all, winner, summary, plan)
  local function has_limit(result) return result.bottleneck and result.bottleneck.kind ~= "unknown" end
  view.has_limits = sheet.style.verbose or tables.find(all, has_limit)
  local shown = ranked(tried, summary.answers[index], winner, summary)
  sheet:table {
    all = all,
    ranked = tables.chain(shown, tables.first(all, #all <= MOST_ROWS and MOST_ROWS or 1)),
    noun = "points",
    draw = function(points) return draw(points, view, sheet.style) end,
  }
end

return points_table
