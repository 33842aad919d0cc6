-- Markdown in which users' text stays text.

local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local markdown = {}

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;" }

---One line with no markup in it, for a table's cell or a sentence.
---@param value any
---@return string
function markdown.cell(value)
  return (text.line(value):gsub("[\\`*_%[%]|~$#@]", "\\%0"):gsub("[&<>]", ENTITIES))
end

---@param header any[] plain text, as are the rows: this escapes every cell
---@param rows any[][]
---@param right_aligned table<integer, boolean>? by the column's number
---@return string
function markdown.table(header, rows, right_aligned)
  local function line(cells) return "| " .. table.concat(cells, " | ") .. " |\n" end
  local function rule(_, column) return (right_aligned or {})[column] and "---:" or ":---" end
  local lines = { line(tables.map(header, markdown.cell)), line(tables.map(header, rule)) }
  for _, row in ipairs(rows) do
    lines[#lines + 1] = line(tables.map(row, markdown.cell))
  end
  return table.concat(lines)
end

return markdown
