-- Fewer things to draw, chosen so that the picture stays true.

local tables = require "benchlua.base.tables"

local thin = {}

---The `limit` items of the greatest weight, in their own order. Of equal ones, the earlier stay.
---@generic T
---@param list T[]
---@param limit integer
---@param weigh fun(item: T): number
---@return T[]
function thin.greatest(list, limit, weigh)
  if #list <= limit then return list end
  local kept, weights = {}, {} -- the greatest first
  for index = 1, #list do
    local weight, place = weigh(list[index]), #kept + 1
    while place > 1 and weight > weights[place - 1] do
      kept[place], weights[place], place = kept[place - 1], weights[place - 1], place - 1
    end
    kept[place], weights[place] = index, weight
    kept[limit + 1] = nil
  end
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

---The same, and besides those all the items that are wanted.
---@generic T
---@param list T[]
---@param limit integer
---@param is_wanted fun(item: T): any
---@return T[]
function thin.keeping(list, limit, is_wanted)
  local kept = tables.set(thin.evenly(list, limit))
  return tables.filter(list, function(item) return kept[item] or is_wanted(item) end)
end

return thin
