-- A table of numbers as people save one: any separator, with titles, comments and empty rows.

local core = require "benchlua.core"
local csv = require "benchlua.base.csv"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local sheet = {}

---The one that gives the most rows of numbers is taken. A comma and a space lose a tie, since they
---also occur inside numbers.
local SEPARATORS = { ";", "\t", "|", ",", " " }

---@class benchlua.SheetRow
---@field line integer
---@field is_comment boolean
---@field [integer] string

---@class benchlua.Sheet
---@field separator string
---@field columns integer[] those that are not empty
---@field titles string[]? in lower case, by column
---@field rows benchlua.SheetRow[] under the titles; each has a number

local function trimmed(cell) return text.trim(csv.text(cell)):gsub("^'", "") end

local function split(source, separator)
  source = source:gsub("([\n" .. separator .. ']) +"', '%1"')
  local rows, at, line = {}, 1, 1
  while at <= #source do
    local is_error = source:find("^#%u[%u/]", at) -- a spreadsheet's #REF! or #N/A
    local after_mark = not is_error and source:match("^ *#+ *()", at) or nil
    local cells, from = {}, after_mark or at
    local after = core.split(source, from, cells, {}, nil, nil, separator)
    if not after then -- a quote is never closed, so the line is read without its quotes
      after = source:match("\n()", from)
      core.split(source:sub(from, after - 1):gsub('"', ""), 1, cells, {}, nil, nil, separator)
    end
    local row = { line = line, is_comment = after_mark ~= nil }
    for index = 1, #cells do
      local cell = trimmed(cells[index])
      if cell ~= "" or separator ~= " " then row[#row + 1] = cell end
    end
    rows[#rows + 1], line = row, line + select(2, source:sub(at, after - 1):gsub("\n", ""))
    at = after
  end
  return rows
end

local function is_number(cell) return cell:find "^[+-]?[.,]?%d" end

local function numbers_in(row) return row.is_comment and 0 or #tables.filter(row, is_number) end

local function is_full(row) return numbers_in(row) >= 2 end

local function is_wide(row)
  return #tables.filter(row, function(cell) return cell ~= "" end) >= 2
end

---The last row of words above the numbers. A comment is taken only if there is no other.
local function header_of(rows)
  local header
  for _, row in ipairs(rows) do
    if is_full(row) then break end
    local is_words = is_wide(row)
      and not tables.find(row, is_number)
      and table.concat(row):find "%a"
    if is_words and (not header or header.is_comment or not row.is_comment) then header = row end
  end
  return header
end

local function columns_of(rows)
  local is_used = {}
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do
      is_used[column] = is_used[column] or cell ~= "" or nil
    end
  end
  local columns = tables.keys(is_used)
  table.sort(columns)
  return columns
end

---If spaces separate the columns, a title of several words is split. The last column gets the rest.
local function titles_of(header, last, separator)
  local titles = tables.map(header, function(title) return title:lower() end)
  if separator == " " then titles[last] = table.concat(titles, " ", last) end
  return titles
end

---@param source string
---@return benchlua.Sheet? # nil if no row has two numbers
function sheet.parse(source)
  source = text.without_bom(source):gsub("\r\n?", "\n"):gsub("\u{A0}", " ") .. "\n"
  local rows, separator, most = nil, nil, 0
  for _, candidate in ipairs(SEPARATORS) do
    local tried = split(source, candidate)
    local full = #tables.filter(tried, is_full)
    if full > most then
      rows, separator, most = tried, candidate, full
    end
  end
  if not rows then return nil end
  local header = header_of(rows)
  local first = header and header.line + 1
    or tables.find(rows, function(row) return is_wide(row) and numbers_in(row) > 0 end).line
  rows = tables.filter(rows, function(row) return row.line >= first and numbers_in(row) > 0 end)
  local columns = columns_of(rows)
  local titles = header and titles_of(header, columns[#columns], separator)
  return { separator = separator, columns = columns, titles = titles, rows = rows }
end

return sheet
