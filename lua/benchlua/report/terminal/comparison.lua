-- Two folders or revisions on one screen: the points that lost the most, and where the time went.

local Sheet = require "benchlua.report.terminal.sheet"
local comparison = require "benchlua.report.comparison"
local layout = require "benchlua.report.layout"
local ranking = require "benchlua.report.terminal.ranking"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local terminal = {}

local SIDES = { "old", "new" }

local STATUS_COLOURS = { [0] = "green", "red", "yellow" }

---Those that failed the gate, then those that have failed or lost the most.
local function ranked(changes, gate)
  local function worst_first(list)
    return ranking.by(list, function(change) return -(change.loss or math.huge) end)
  end
  local clear = tables.filter(changes, function(it) return it.verdict ~= "same" end)
  return tables.chain(
    worst_first(gate and gate.culprits or {}),
    worst_first(clear),
    worst_first(changes)
  )
end

---The next command after `benchlua compare`.
local function step_of(found, options)
  local function having(verdict)
    return tables.filter(found.changes, function(it) return it.verdict == verdict end)
  end
  local function explain(side) return text.command { "benchlua", "explain", options[side] } end
  if having("worse")[1] and found.regression and not found.regression.stacks then
    return { purpose = "to name the functions that grew", commands = tables.map(SIDES, explain) }
  end
  local resumes = tables.map(SIDES, function(side)
    return tables.find(having "few", function(it) return it[side].n < found.fewest end)
      and text.command { "benchlua", "resume", options[side], "--runs", found.fewest }
  end)
  return resumes[1] and { purpose = "to get enough runs", commands = resumes }
end

---@param found benchlua.Comparison
---@param options benchlua.ComparisonOptions
---@param sheet benchlua.Sheet? if it has begun
---@return string # for standard output
---@return string[] warnings
function terminal.render(found, options, sheet)
  sheet = sheet or Sheet.new(options, step_of(found, options))
  local function draw(changes)
    local rows = tables.map(changes, function(change) return change.params end)
    local columns = comparison.columns(tables.merge(found, { changes = changes }))
    return (layout.point_table(rows, found.axes, columns, options.colour))
  end
  sheet:state(comparison.heading(found, options), 2)
  sheet:gap()
  local changes = found.changes
  sheet:table {
    all = changes,
    ranked = ranked(changes, options.gate),
    noun = "points",
    draw = draw,
  }
  sheet:gap(sheet.ANSWER)
  sheet:list(comparison.notes(found), "note", sheet.SAFETY)
  sheet:gap()
  local sentence, details, status = comparison.conclusion(found, options)
  sheet:state(sentence, 3, options.answer and "bold" or STATUS_COLOURS[status])
  sheet:list(details, "detail", sheet.SAFETY)
  return sheet:render()
end

return terminal
