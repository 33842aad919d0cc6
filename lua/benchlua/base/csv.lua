-- CSV that a spreadsheet opens without running any of it.

local core = require "benchlua.core"
local text = require "benchlua.base.text"

local csv = {}

---A cell that a spreadsheet would take for a formula gets a leading apostrophe. So does such a cell
---that has apostrophes already, so that reading it back removes only ours.
local FORMULA = "^'*[=+@\t-]"

---@param value any nil, NaN and infinity give an empty cell
---@return string
function csv.cell(value)
  if type(value) == "number" then
    if math.type(value) == "integer" then return tostring(value) end
    return value - value == 0 and ("%.12g"):format(value) or ""
  end
  if value == nil then return "" end
  local cell = text.block(value)
  if cell:find(FORMULA) and not cell:find "^%-%d+%.?%d*$" then cell = "'" .. cell end
  return cell:find '[,"\n;\t]' and '"' .. cell:gsub('"', '""') .. '"' or cell
end

---@param values any[]
---@param count integer? for a list with holes
---@return string
function csv.row(values, count)
  local cells = {}
  for index = 1, count or #values do
    cells[index] = csv.cell(values[index])
  end
  return table.concat(cells, ",") .. "\n"
end

---What a cell says, without the quotes and the apostrophe that `csv.cell` gave it.
---@param cell string|false as `core.split` leaves it
---@return string
function csv.text(cell)
  local quoted = cell and cell:match '^"(.*)"'
  local plain = quoted and quoted:gsub('""', '"'):gsub("\r\n", "\n") or cell or ""
  return plain:find "^'" and plain:find(FORMULA) and plain:sub(2) or plain
end

---A longer record is taken for damage, such as a quote that is never closed.
local LONGEST_RECORD = 1024 * 1024

---Reads records in constant memory. The function that it returns takes the last four arguments of
---`core.split`. It gives true for a record, false for a damaged line, and nil at the end.
---@param read fun(): string? gives the next part of the source
---@return fun(texts: table, numbers: table, width: integer?, verbatim: integer?): boolean?
function csv.records(read)
  local buffer, position, split = text.without_bom(read() or ""), 1, core.split

  local function extend()
    local more = read() or position <= #buffer and buffer:sub(-1) ~= "\n" and "\n"
    if not more then return false end
    buffer, position = buffer:sub(position) .. more, 1
    return true
  end

  local function skip_line()
    local newline = buffer:find("\n", position, true)
    while buffer ~= "" and not newline do
      buffer = read() or ""
      newline = buffer:find("\n", 1, true)
    end
    position = (newline or 0) + 1
  end

  return function(texts, numbers, width, verbatim)
    repeat
      local after = split(buffer, position, texts, numbers, width, verbatim)
      if after then
        position = after
        return true
      end
    until #buffer - position >= LONGEST_RECORD or not extend()
    if position > #buffer then return nil end
    skip_line()
    return false
  end
end

return csv
