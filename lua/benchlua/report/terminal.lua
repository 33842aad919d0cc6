-- The summary for the terminal: for each answer a table, and the sentences that it leads to.

local explanation = require "benchlua.report.explanation"
local format = require "benchlua.base.format"
local layout = require "benchlua.report.layout"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local units = require "benchlua.base.units"

local terminal = {}

local BAR_WIDTH = 6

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

---Each `cell` takes a point and the table's view; a column in which it finds nothing is left out.
local COLUMNS = {
  {
    cell = function(result, view) return result.n > 0 and view.show(result.median) .. view.unit end,
    always = true,
  },
  {
    title = "95% interval",
    cell = function(result, view)
      if not result.ci then return view.intervals and text.count(result.n, "run") end
      return ("%s – %s"):format(view.show(result.ci[1]), view.show(result.ci[2]))
    end,
    spare = 4,
  },
  {
    title = "speedup",
    cell = function(result, view)
      local speedup = view.top and result.speedup
      return speedup
        and (
          speedup >= 0.1 and speedup < 100 and ("%.2f"):format(speedup) or format.number(speedup)
        )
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
      return view.top and result.efficiency and ("%.0f%%"):format(100 * result.efficiency)
    end,
    spare = 5,
  },
  {
    title = "CPUs used",
    cell = function(result) return result.cpus_used and ("%.1f"):format(result.cpus_used) end,
    spare = 2,
  },
  {
    title = "load",
    beside_axis = "achieved",
    cell = function(result) return result.load and ("%.0f%%"):format(result.load) end,
    spare = 3,
  },
  {
    title = "failed",
    cell = function(result) return result.failed > 0 and tostring(result.failed) end,
    blank = "",
    style = function() return "red" end,
  },
  {
    title = "bottleneck",
    cell = function(result) return result.cause or result.bottleneck and result.bottleneck.kind end,
    left = true,
  },
}

local function measure_columns(points, view)
  return tables.map(COLUMNS, function(kind)
    local column = { cells = {}, styles = {}, left = kind.left, spare = kind.spare }
    local clashes = tables.find(view.axes, function(axis) return axis.name == kind.title end)
    column.title = clashes and kind.beside_axis or kind.title or layout.title(view.goal.name)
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

local function points_table(points, view, options)
  view.show, view.unit = number_style(points, view.goal, options.time_unit)
  view.intervals = tables.find(points, function(result) return result.ci end)
  for _, result in ipairs(#points > 1 and points or {}) do
    if result.speedup then view.top = math.max(view.top or 0, result.speedup) end
  end
  local rows = tables.map(points, function(result) return result.params end)
  return layout.point_table(rows, view.axes, measure_columns(points, view), options.colour)
end

---@param summary benchlua.Summary
---@param results benchlua.Results
---@param options {colour: boolean?, time_unit: string?, folder: string?}?
---@return string
function terminal.render(summary, results, options)
  options = options or {}
  local scale, axes, parts = summary.scale, results.experiment.plan.axes, {}
  local function say(sentence, style)
    parts[#parts + 1] = sentence
      and layout.paragraph(sentence, { style = options.colour and style or nil })
  end

  local curves = {}
  for _, result in ipairs(summary.points) do
    local key = scale and point.key(result.params, scale) or ""
    curves[key] = tables.append(curves[key] or {}, { result })
  end
  local row_axes = tables.filter(axes, function(axis) return not scale or axis.name == scale end)

  say(("%s: %s"):format(summary.name, summary.ending))
  for index, answer in ipairs(summary.answers) do
    local points, scaling = curves[point.key(answer.params)], summary.scaling[index]
    parts[#parts + 1] = "\n"
    say(point.label(answer.params, axes), "bold")
    if points then
      local view =
        { axes = row_axes, goal = summary.objective, chosen = summary.points[answer.point] }
      parts[#parts + 1] = points_table(points, view, options) .. "\n"
    end
    say(scaling and scaling.usl and scaling.usl.words)
    for _, caveat in ipairs(answer.caveats) do
      say(caveat, "yellow")
    end
    if answer.caveats[1] or scaling and scaling.usl then parts[#parts + 1] = "\n" end
    say(answer.headline, "bold")
    local why = scaling and scaling.why or answer.why
    if why then parts[#parts + 1] = "\n" .. explanation.render(why, options) end
    say(answer.aside)
  end
  return table.concat(parts)
end

return terminal
