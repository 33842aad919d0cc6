-- Several commands in one sweep: a table of each against the first.

local format = require "benchlua.base.format"
local layout = require "benchlua.report.layout"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local words = require "benchlua.report.words"

local versus = {}

---The commands from this one on get no line unless there is room.
local FIRST_OPTIONAL = 3

local function amount(entry, value)
  return (entry.ratio and words.fine_ratio or format.number)(value)
end

local function draw(entries, found, plan, colour)
  local function column(title, cell) return { title = title, cells = tables.map(entries, cell) } end
  local function interval(it)
    return it.ci and amount(it, it.ci[1]) .. " – " .. amount(it, it.ci[2]) or layout.ABSENT
  end
  local columns = {
    column(
      entries[1].ratio and "ratio" or "difference",
      function(it) return amount(it, it.ratio or it.difference) end
    ),
    column(words.confidence(found.confidence) .. " interval", interval),
    column("verdict", function(it) return (words.verdict(plan.objective, it.verdict)) end),
  }
  columns[3].left = true
  local axes = tables.filter(plan.axes, function(axis) return axis.name ~= "command" end)
  local rows = tables.map(entries, function(it) return it.params end)
  return (layout.point_table(rows, axes, columns, colour))
end

---@param sheet benchlua.Sheet
---@param all benchlua.Versus[]
---@param plan benchlua.StoredPlan
function versus.add(sheet, all, plan)
  for index, found in ipairs(all) do
    local heading = ("'%s' against '%s'"):format(found.command, found.against)
    local verdicts = tables.groups(found.points, function(it) return it.verdict end)
    local tally = tables.map(
      verdicts,
      function(alike)
        return ("%s at %s"):format(
          words.verdict(plan.objective, alike[1].verdict),
          text.count(#alike, "point")
        )
      end
    )
    local names = ("'%s' against '%s'"):format(
      layout.title(found.command),
      layout.title(found.against)
    )
    local sentence = sheet:paragraph(("%s: %s."):format(names, table.concat(tally, ", ")))
    local function with_heading(entries)
      return sheet:paragraph(heading, "bold") .. draw(entries, found, plan, sheet.style.colour)
    end
    sheet:gap(index == 1 and sheet.ANSWER or nil)
    sheet:table {
      all = found.points,
      ranked = tables.chain(
        tables.last(found.points, 1),
        tables.map(verdicts, function(alike) return alike[1] end),
        found.points
      ),
      noun = "points",
      draw = with_heading,
      first = index > 1 and 0 or nil,
      instead = index < FIRST_OPTIONAL and sentence or "",
    }
  end
end

return versus
