-- CSV that a spreadsheet opens without running any of it.

local text = require "benchlua.base.text"

local csv = {}

---What a spreadsheet would take for a formula gets a leading apostrophe, as does that itself.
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
  if cell:find(FORMULA) then cell = "'" .. cell end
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

local function unquote(source, position)
  local from = position
  repeat
    position = source:find('"', position + 1, true)
    if not position then return source:sub(from + 1), #source + 1 end
    position = position + 1
  until source:sub(position, position) ~= '"'
  return source:sub(from + 1, position - 2):gsub('""', '"'):gsub("\r\n", "\n"), position
end

---Iterates over the rows, each a list of strings.
---@param source string
---@return fun(): string[]?
function csv.rows(source)
  source = text.without_bom(source)
  local position = 1
  return function()
    if position > #source then return nil end
    local row = {}
    repeat
      local quoted, cell, separator
      if source:byte(position) == 34 then
        quoted, position = unquote(source, position)
      end
      cell, separator, position = source:match("^([^,\r\n]*)\r*([,\n]?)()", position)
      cell = quoted or cell
      row[#row + 1] = cell:byte() == 39 and cell:find(FORMULA) and cell:sub(2) or cell
    until separator ~= ","
    return row
  end
end

return csv
