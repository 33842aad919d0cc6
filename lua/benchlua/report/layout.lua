-- Text that fits the screen: paragraphs, and tables that give up columns when they must.

local screen = require "benchlua.base.screen"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local layout = {}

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

---What fits in `width` columns, and the rest.
local function cut(line, width)
  for position, code in utf8.codes(line) do
    width = width - code_width(code)
    if width < 0 then return line:sub(1, position - 1), line:sub(position) end
  end
  return line, ""
end

---Any text as one harmless line of `width` columns at most.
---@param value any
---@param width integer
---@return string
function layout.clip(value, width)
  local line = text.line(value)
  return layout.width(line) <= width and line or cut(line, width - 1) .. "…"
end

---@param line string
---@param style string? a key of STYLES; nil leaves the line as it is
---@return string
function layout.paint(line, style)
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
      lines[#lines + 1] = layout.paint(line, options and options.style) .. "\n"
      rest = indent .. over
    until over == ""
  end
  return table.concat(lines)
end

---@class benchlua.Column
---@field title string harmless, as are the cells
---@field cells string[]
---@field left boolean? aligned to the left
---@field spare integer? it may be left out to make room; the lowest number goes first
---@field styles table<integer, string>? by row

local function column_width(column)
  local width = layout.width(column.title)
  for _, cell in ipairs(column.cells) do
    width = math.max(width, layout.width(cell))
  end
  return width
end

local NARROW_GAP, WIDE_GAP = 2, 3

---Columns of the screen that a table would leave free; negative if it is too wide.
---@param columns benchlua.Column[]
---@return integer
function layout.room(columns)
  local room = screen.WIDTH + NARROW_GAP
  for _, column in ipairs(columns) do
    room = room - column_width(column) - NARROW_GAP
  end
  return room
end

local function fitting(columns)
  local spares = tables.filter(columns, function(column) return column.spare end)
  table.sort(spares, function(a, b) return a.spare < b.spare end)
  for _, spare in ipairs(spares) do
    if layout.room(columns) >= 0 then break end
    columns = tables.filter(columns, function(column) return column ~= spare end)
  end
  return columns
end

---@param columns benchlua.Column[]
---@param colour boolean?
---@return string
function layout.table(columns, colour)
  columns = fitting(columns)
  local gap = (" "):rep(layout.room(columns) >= #columns - 1 and WIDE_GAP or NARROW_GAP)
  local widths, lines = tables.map(columns, column_width), {}
  for row = 0, #columns[1].cells do
    local cells = tables.map(columns, function(column, index)
      local cell = column.cells[row] or column.title
      local padding = (" "):rep(widths[index] - layout.width(cell))
      cell =
        layout.paint(cell, colour and (row == 0 and "bold" or (column.styles or {})[row]) or nil)
      return column.left and cell .. padding or padding .. cell
    end)
    lines[row + 1] = table.concat(cells, gap):gsub(" +$", "") .. "\n"
  end
  return table.concat(lines)
end

---Puts the columns that name the rows before the others. Names too long for that are listed above
---the table instead, and the rows get their numbers.
---@param names benchlua.Column[]
---@param labels string[] each row's whole name, as plain text
---@param columns benchlua.Column[]
---@param colour boolean?
---@return string
function layout.named_table(names, labels, columns, colour)
  local whole = tables.append(tables.append({}, names), columns)
  local needed = tables.filter(whole, function(column) return column.spare ~= 1 end)
  if not names[1] or layout.room(needed) >= 0 or layout.room(names) >= screen.WIDTH - 12 then
    return layout.table(whole, colour)
  end
  local numbers =
    { title = "#", cells = tables.map(labels, function(_, row) return tostring(row) end) }
  local legend = tables.map(
    labels,
    function(label, row)
      return layout.paragraph(("#%d: %s"):format(row, label), { indent = "    " })
    end
  )
  return table.concat(legend) .. layout.table(tables.append({ numbers }, columns), colour)
end

return layout
