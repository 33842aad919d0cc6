-- hyperfine's table in three markup languages, in which users' text stays text.
-- Each takes a header that is safe, and rows whose first and sixth cells are users' text.

local markdown = require "benchlua.report.markdown"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local markup = {}

local function is_number(column) return column > 1 and column < 6 end

local function escaped(rows, escape)
  local function cell(value, column)
    return (is_number(column) or value == "") and value or escape(text.line(value))
  end
  return tables.map(rows, function(row) return tables.map(row, cell) end)
end

---@param header string[]
---@param rows string[][]
---@return string
function markup.markdown(header, rows)
  local right = tables.map(header, function(_, column) return is_number(column) end)
  -- The header's brackets stay as hyperfine writes them.
  return "| "
    .. table.concat(header, " | ")
    .. " |"
    .. markdown.table(header, rows, right):match "\n.*"
end

---AsciiDoc reads these as markup even between backticks, but not when they are written as numbers.
local ASCIIDOC_MARKUP =
  { "[`*_#^~+|{%[<>&\\:@'\"]", "%-%-+", "%.%.%.+", "%(%u+%)", "%(%(+", "^ ", " $" }

local function asciidoc_code(line)
  local function number(char) return ("&#%d;"):format(char:byte()) end
  for _, pattern in ipairs(ASCIIDOC_MARKUP) do
    line = line:gsub(pattern, function(chars) return (chars:gsub(".", number)) end)
  end
  return "`" .. line .. "`"
end

---@param header string[]
---@param rows string[][]
---@return string
function markup.asciidoc(header, rows)
  local sides = tables.map(header, function(_, column) return is_number(column) and ">" or "<" end)
  local function block(cells) return "| " .. table.concat(cells, " \n| ") .. " \n" end
  local blocks = tables.map(tables.append({ header }, escaped(rows, asciidoc_code)), block)
  return ('[cols="%s"]\n|===\n%s|===\n'):format(
    table.concat(sides, ","),
    table.concat(blocks, "\n")
  )
end

local ZERO_WIDTH_SPACE = "\u{200b}"

---Org has no escape inside =code=. Its manual advises a space of no width to break up markup.
local function org_code(line)
  line = line:gsub("(%S=)([%s%p])", "%1" .. ZERO_WIDTH_SPACE .. "%2")
  local function piece(part) return (part:gsub("%S.*", "=%0"):gsub("(%S)(%s*)$", "%1=%2")) end
  return (line:gsub("[^|]+", piece):gsub("|", ZERO_WIDTH_SPACE .. "\\vert{}" .. ZERO_WIDTH_SPACE))
end

---@param header string[]
---@param rows string[][]
---@return string
function markup.orgmode(header, rows)
  local function line(cells)
    return ("| %s  |  %s |\n"):format(cells[1], table.concat(cells, " |  ", 2))
  end
  local rule = "|" .. ("--"):rep(#header, "+") .. "|\n"
  return line(header) .. rule .. table.concat(tables.map(escaped(rows, org_code), line))
end

return markup
