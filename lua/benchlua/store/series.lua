-- Reads one collector's samples of one run as a stream, because they may not fit in memory.

local core = require "benchlua.core"
local csv = require "benchlua.base.csv"
local files = require "benchlua.base.files"
local json = require "benchlua.base.json"
local caps = require "benchlua.model.caps"
local shapes = require "benchlua.store.shapes"

local series = {}

local CHUNK = 64 * 1024

---A longer id is shortened to its two ends.
local LONGEST_ID = 200

---@class benchlua.Series
---@field path string
---@field columns string[] without `t` and `id`
---@field positions table<string, integer> where in a row each of these is
---@field units table<string, string>
---@field width integer the cells of a row
---@field id_position integer?

local function records(file)
  return csv.records(function() return file:read(CHUNK) end)
end

---@param results benchlua.Results
---@param run benchlua.Run
---@param name string a key of `run.collectors`
---@return benchlua.Series?
---@return string? problem
function series.open(results, run, name)
  local inner = ("%s/%s.csv"):format(run.dir, name)
  if not shapes.is_inner_path(inner) then return nil, inner .. " is outside the folder" end
  local path, header = results.dir .. "/" .. inner, {}
  local file <close>, problem = core.open(path, "r")
  if not file then return nil, problem end
  if not records(file)(header, {}) or csv.text(header[1]) ~= "t" then
    return nil, name .. ".csv does not begin with the column t"
  end
  local units =
    json.decode(files.read_stored(("%s/%s/units.json"):format(results.dir, run.dir)) or "")
  local opened = {
    path = path,
    columns = {},
    positions = {},
    units = not shapes.units(units) and units[name] or {},
    width = math.min(#header, 1 + caps.columns),
  }
  for position = 2, opened.width do
    local column = csv.text(header[position])
    if column == "id" then
      opened.id_position = position
    elseif not opened.positions[column] then
      opened.columns[#opened.columns + 1], opened.positions[column] = column, position
    end
  end
  return opened
end

---Calls `take` with each row. The next row overwrites the two lists, so `take` must not keep them.
---A row with no id gets "". Like any cell, an id needs `csv.text` before it is shown.
---@param opened benchlua.Series
---@param take fun(time: number, id: string, numbers: (number|false)[], texts: (string|false)[])
---@return integer # how many lines could not be read
function series.each(opened, take)
  local file <close> = core.open(opened.path, "r")
  if not file then return 0 end
  local next_record, width, id_position = records(file), opened.width, opened.id_position
  local texts, numbers, damaged = {}, {}, 0
  next_record(texts, numbers, width)
  while true do
    local whole = next_record(texts, numbers, width, id_position)
    if whole == nil then return damaged end
    if whole and numbers[1] then
      local id = texts[id_position] or ""
      if #id > LONGEST_ID then id = id:sub(1, LONGEST_ID // 2) .. id:sub(-LONGEST_ID // 2) end
      take(numbers[1], id, numbers, texts)
    else
      damaged = damaged + 1
    end
  end
end

return series
