-- Text that fits the screen: paragraphs, and tables that give up columns when they must.

local point = require "benchlua.model.point"
local screen = require "benchlua.base.screen"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local layout = {}

---What a cell shows when there is no value.
layout.ABSENT = "–"

local TITLE_WIDTH = 16
local NARROW_GAP, WIDE_GAP = 2, 3

---Names of rows this short, in all or for each axis, always stay in the table, whatever other
---columns must go.
local SHORT_NAMES, SHORT_NAME = 18, 9

---Code points that take two columns: East Asian scripts and emoji.
local WIDE = {
  { 0x1100, 0x115f },
  { 0x2e80, 0xa4cf },
  { 0xac00, 0xd7a3 },
  { 0xf900, 0xfaff },
  { 0xfe30, 0xfe6f },
  { 0xff00, 0xff60 },
  { 0x1f300, 0x1faff },
  { 0x20000, 0x3fffd },
}

local EIGHTHS = { [0] = "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" }

local STYLES = { bold = "1", red = "31", green = "32", yellow = "33", cyan = "36" }

local function code_width(code)
  if code < WIDE[1][1] then return 1 end
  return tables.find(WIDE, function(range) return code >= range[1] and code <= range[2] end) and 2
    or 1
end

---@param line string valid UTF-8
---@return integer columns
function layout.width(line)
  local width = 0
  for _, code in utf8.codes(line) do
    width = width + code_width(code)
  end
  return width
end

---@param lines string each with its newline
---@return integer # the rows of the screen that they take
function layout.height(lines)
  local height = 0
  for line in lines:gsub("\27%[%d+m", ""):gmatch "([^\n]*)\n" do
    height = height + math.max(1, math.ceil(layout.width(line) / screen.WIDTH))
  end
  return height
end

---What fits in `width` columns, and the rest.
local function cut(line, width)
  for position, code in utf8.codes(line) do
    width = width - code_width(code)
    if width < 0 then return line:sub(1, position - 1), line:sub(position) end
  end
  return line, ""
end

---Any text as a harmless title of a column.
---@param value any
---@param width integer? in place of the usual
---@return string
function layout.title(value, width)
  local line, most = text.line(value), width or TITLE_WIDTH
  return layout.width(line) <= most and line or cut(line, most - 1) .. "…"
end

---@param share number from 0 to 1
---@param width integer columns at 1
---@return string
function layout.bar(share, width)
  local eighths = math.max(1, math.floor(share * width * 8 + 0.5))
  return ("█"):rep(eighths // 8) .. EIGHTHS[eighths % 8]
end

local function paint(line, style)
  return style and line ~= "" and ("\27[%sm%s\27[0m"):format(STYLES[style], line) or line
end

---Any text as harmless lines that fit, each with its newline.
---@param value string
---@param options {indent: string?, style: string?}? the indent is for the later lines
---@return string
function layout.paragraph(value, options)
  local indent, lines = options and options.indent or "", {}
  for rest in screen.wrap(text.line(value), indent):gmatch "[^\n]+" do
    repeat
      local line, over = cut(rest, screen.WIDTH)
      lines[#lines + 1] = paint(line, options and options.style) .. "\n"
      rest = indent .. over
    until over == ""
  end
  return table.concat(lines)
end

---@class benchlua.Column
---@field title string harmless, as are the cells
---@field cells string[]
---@field left boolean? aligned to the left
---@field spare number? it may go to make room: the lowest first, and up to 1 for long names too
---@field styles table<integer, string>? by row

local function column_width(column)
  local width = layout.width(column.title)
  for _, cell in ipairs(column.cells) do
    width = math.max(width, layout.width(cell))
  end
  return width
end

---Columns of the screen that a table would leave free; negative if it is too wide.
local function room(columns)
  local free = screen.WIDTH + NARROW_GAP
  for _, column in ipairs(columns) do
    free = free - column_width(column) - NARROW_GAP
  end
  return free
end

local function fitting(columns)
  local spares = tables.filter(columns, function(column) return column.spare end)
  table.sort(spares, function(a, b) return a.spare < b.spare end)
  for _, spare in ipairs(spares) do
    if room(columns) >= 0 then break end
    columns = tables.filter(columns, function(column) return column ~= spare end)
  end
  return columns
end

---@param columns benchlua.Column[]
---@param colour boolean?
---@return string
---@return benchlua.Column[] # those that had room
function layout.table(columns, colour)
  columns = fitting(columns)
  local gap = (" "):rep(room(columns) >= #columns - 1 and WIDE_GAP or NARROW_GAP)
  local widths, lines = tables.map(columns, column_width), {}
  for row = 0, #columns[1].cells do
    local cells = tables.map(columns, function(column, index)
      local cell = column.cells[row] or column.title
      local padding = (" "):rep(widths[index] - layout.width(cell))
      cell = paint(cell, colour and (row == 0 and "bold" or (column.styles or {})[row]) or nil)
      return column.left and cell .. padding or padding .. cell
    end)
    lines[row + 1] = table.concat(cells, gap):gsub(" +$", "") .. "\n"
  end
  return table.concat(lines), columns
end

local function axis_column(axis, rows)
  local column = { title = layout.title(axis.name), cells = {} }
  for row, params in ipairs(rows) do
    local value = params[axis.name]
    column.cells[row] = value == nil and layout.ABSENT or text.line(point.spelling(value, axis))
    column.left = column.left or type(value) ~= "number"
  end
  return column
end

---A table with a row for each point, which begins with its parameters. If those would cost more
---than the first spare columns, they are listed above the table instead, and the rows are numbered.
---@param rows benchlua.Params[]
---@param axes benchlua.Axis[]
---@param columns benchlua.Column[]
---@param colour boolean?
---@return string
---@return benchlua.Column[] # those that had room
function layout.point_table(rows, axes, columns, colour)
  local names = tables.map(axes, function(axis) return axis_column(axis, rows) end)
  local given = tables.map(rows, function(params) return point.name(params, axes) end)
  if given[1] and #given == #rows then
    names = { { title = "name", cells = tables.map(given, text.line), left = true } }
  end
  local whole = tables.chain(names, columns)
  local wanted = tables.filter(whole, function(column) return (column.spare or 2) > 1 end)
  local allowed = math.max(SHORT_NAMES, SHORT_NAME * #names)
  local short = room(names) >= screen.WIDTH - allowed and room(fitting(whole)) >= 0
  if short or room(wanted) >= 0 then return layout.table(whole, colour) end
  local numbers, legend = { title = "#", cells = {} }, {}
  for row, params in ipairs(rows) do
    numbers.cells[row] = tostring(row)
    legend[row] =
      layout.paragraph(("#%d: %s"):format(row, point.label(params, axes)), { indent = "    " })
  end
  local lines, kept = layout.table(tables.append({ numbers }, columns), colour)
  return table.concat(legend) .. lines, kept
end

---The summary is the same wherever its folder lies, so the commands that it suggests say DIR.
---@param sentence string
---@param folder string? as the user would name it
---@return string
function layout.with_folder(sentence, folder)
  local function named(command) return command .. text.shell_word(folder or "DIR") end
  return (sentence:gsub("(`benchlua %a+ )DIR%f[ `]", named))
end

return layout
