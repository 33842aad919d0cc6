-- What `benchlua predict` prints: a sentence for each prediction, or a table if there are many.

local Sheet = require "benchlua.report.terminal.sheet"
local layout = require "benchlua.report.layout"
local point = require "benchlua.model.point"
local prediction = require "benchlua.report.prediction"
local ranking = require "benchlua.report.terminal.ranking"
local screen = require "benchlua.base.screen"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local words = require "benchlua.report.words"

local terminal = {}

---The predictions for one combination of the other axes.
---@class benchlua.Predicted
---@field label string
---@field predictions benchlua.Prediction[]
---@field next integer?

---The lines that the warnings before it, and the next command, may take.
local FOR_WARNINGS, FOR_THE_STEP = 3, 3

local function as_sentences(sheet, line)
  local paragraphs = tables.map(
    prediction.paragraphs(line.predictions),
    function(paragraph) return layout.paragraph(paragraph, { indent = "  " }) end
  )
  return sheet:paragraph(line.label, "bold")
    .. table.concat(paragraphs)
    .. (line.next and ("Measure %d to narrow this most.\n"):format(line.next) or "")
end

local function add_table(sheet, found)
  local all, goal = found.predictions, assert(found.objective)
  local names = tables.filter(tables.keys(all[1].params), function(it) return it ~= found.axis end)
  local axes = tables.map(
    tables.append(names, { found.axis }),
    function(name) return { name = name, values = {} } end
  )
  local function draw(shown)
    local function column(title, part)
      local function cell(each) return (select(part, prediction.figures(goal, each))) end
      return { title = title, cells = tables.map(shown, cell) }
    end
    local rows = tables.map(shown, function(each) return each.params end)
    local columns = { column(layout.title(goal.name), 1), column("four times in five", 2) }
    return (layout.point_table(rows, axes, columns, sheet.style.colour))
  end
  local largest = assert(tables.least(all, function(each) return -each.count end)).count
  local furthest = tables.filter(all, function(each) return each.count == largest end)
  local ranked = ranking.distinct(tables.chain(furthest, all))
  sheet:table { all = all, ranked = ranked, noun = "predictions", draw = draw }
  local cases = tables.map(
    ranked,
    function(it) return { label = point.label(it.params, axes), notes = it.notes } end
  )
  sheet:abridge()
  sheet:gap(sheet.ANSWER)
  sheet:list(
    words.differences(cases, "prediction", function(it) return it.notes end),
    "note",
    sheet.ANSWER
  )
end

---A count that takes more CPUs than the runs had is for the user to measure elsewhere.
local function step_of(found, folder)
  local function is_beyond(each) return each.crosses == "node" or each.crosses == "cpus" end
  if not (folder and found.next) or tables.find(found.predictions, is_beyond) then return nil end
  local command = { "benchlua", "resume", folder, ("%s=%d"):format(found.axis, found.next) }
  return { purpose = "to measure that", commands = { text.command(command) } }
end

---@param found benchlua.Predictions
---@param lines benchlua.Predicted[] the same, line by line
---@param style benchlua.Style with a `folder` if the source is one
---@return string
function terminal.render(found, lines, style)
  style = tables.merge(style, { lines = (style.lines or screen.LINES) - FOR_WARNINGS })
  local sheet = Sheet.new(style, step_of(found, style.folder))
  local whole =
    table.concat(tables.map(lines, function(it) return as_sentences(sheet, it) end), "\n")
  if style.verbose or layout.height(whole) <= style.lines - FOR_THE_STEP then
    sheet:add(whole)
  else
    add_table(sheet, found)
    sheet:state(found.next and ("Measure %d to narrow these most."):format(found.next), 1)
  end
  return (sheet:render())
end

return terminal
