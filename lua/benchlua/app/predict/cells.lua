-- Numbers and times as they are typed into cells: 1.234,5 and 1,234.5, 90 min and 1:30:00.

local durations = require "benchlua.run.metrics.durations"
local numbers = require "benchlua.run.metrics.numbers"
local printed_units = require "benchlua.base.printed_units"

local cells = {}

---@alias benchlua.DecimalMark "."|","

---A decimal mark is taken if the other one scatters the jobs this many times as widely.
local CLEARLY = 10

---@param cell string
---@param mark benchlua.DecimalMark
---@return number?
---@return string? rest what follows it
function cells.number(cell, mark)
  local digits, rest = cell:match "^(.*%d[.,]?) *(.*)$"
  return digits and numbers.parse_grouped(digits, mark), rest
end

---@param cell string
---@param mark benchlua.DecimalMark
---@param unit number the seconds in a bare 1
---@return number? seconds
---@return boolean? is_unsure it is a time such as 1:30, which was taken for minutes and seconds
function cells.seconds(cell, mark, unit)
  local number, word = cells.number(cell, mark)
  local size = word == "" and unit or printed_units.seconds(word or "")
  if number and size then return number * size end
  local is_pair = cell:find "^%d+:%d+$" ~= nil
  local spelled = cell:gsub("(%d),(%d)", "%1.%2") .. (is_pair and unit == 3600 and " h" or "")
  local found = durations.around(spelled, 1)
  local rest = found and spelled:sub(found.last + 1):match "^ *(.*)"
  if not (found and (rest == "" or printed_units.seconds(rest))) then return nil end
  return found.seconds, is_pair and unit ~= 3600
end

---How many times can be read with this decimal mark, and how widely they scatter around the curve
---1/√count. That is halfway between no scaling and perfect scaling, so real jobs are never far off.
local function reading(jobs, mark, unit)
  local read, least, most = 0, math.huge, 0
  for _, job in ipairs(jobs) do
    local level = (cells.seconds(job.cell, mark, unit) or 0) * math.sqrt(job.count)
    if level > 0 then
      read, least, most = read + 1, math.min(least, level), math.max(most, level)
    end
  end
  return { read = read, spread = most / least, most = most }
end

---Which mark is the decimal one in a column of times: the one that reads more cells. A 1,234 can
---be read both ways, but the wrong one puts it a thousand times off the other jobs.
---@param jobs {count: integer, cell: string}[]
---@param unit number
---@return benchlua.DecimalMark? # nil if the cells cannot tell, though it matters
function cells.decimal_mark(jobs, unit)
  local dot, comma = reading(jobs, ".", unit), reading(jobs, ",", unit)
  if dot.read ~= comma.read then return dot.read > comma.read and "." or "," end
  if dot.read == 0 or dot.most == comma.most and dot.spread == comma.spread then return "." end
  if CLEARLY * dot.spread < comma.spread then return "." end
  return CLEARLY * comma.spread < dot.spread and "," or nil
end

return cells
