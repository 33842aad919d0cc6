-- Fewer things to draw, chosen so that the picture stays true.

local tables = require "benchlua.base.tables"

local thin = {}

---@generic T
---@param list T[]
---@param limit integer
---@return T[]
function thin.first(list, limit) return table.move(list, 1, math.min(#list, limit), 1, {}) end

---The `limit` items of the greatest weight, in their own order. Of equal ones, the earlier stay.
---@generic T
---@param list T[]
---@param limit integer
---@param weigh fun(item: T): number
---@return T[]
function thin.greatest(list, limit, weigh)
  if #list <= limit then return list end
  local weights, ranked =
    tables.map(list, weigh), tables.map(list, function(_, index) return index end)
  table.sort(
    ranked,
    function(a, b) return weights[a] > weights[b] or weights[a] == weights[b] and a < b end
  )
  local kept = thin.first(ranked, limit)
  table.sort(kept)
  return tables.map(kept, function(index) return list[index] end)
end

---At most `limit` items, evenly spread, with the first and the last.
---@generic T
---@param list T[]
---@param limit integer at least 2
---@return T[]
function thin.evenly(list, limit)
  if #list <= limit then return list end
  local kept = {}
  for index = 0, limit - 1 do
    kept[index + 1] = list[1 + index * (#list - 1) // (limit - 1)]
  end
  return kept
end

---@class benchlua.Line
---@field times number[] ascending, from 0
---@field values (number|false)[] false where the sample has no value

---Keeps the lowest and the highest sample of each slice of time, so that spikes and dips survive.
---A slice with no value at all stays a gap.
---@param line benchlua.Line
---@param span number seconds
---@param slices integer
---@return benchlua.Line
function thin.extremes(line, span, slices)
  local times, values = line.times, line.values
  if #times <= 2 * slices then return line end
  local kept = { times = {}, values = {} }
  local function keep(index)
    table.insert(kept.times, times[index])
    table.insert(kept.values, values[index])
  end
  local width, index = span / slices, 1
  while index <= #times do
    local slice, lowest, highest = times[index] // width, index, index
    repeat
      local value = values[index]
      if value and (not values[lowest] or value < values[lowest]) then lowest = index end
      if value and (not values[highest] or value >= values[highest]) then highest = index end
      index = index + 1
    until index > #times or times[index] // width ~= slice
    keep(math.min(lowest, highest))
    if lowest ~= highest then keep(math.max(lowest, highest)) end
  end
  return kept
end

return thin
