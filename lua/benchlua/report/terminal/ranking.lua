-- What the tables share to say which of their rows and columns are most worth the room.

local tables = require "benchlua.base.tables"

local ranking = {}

---@generic T
---@param list T[]
---@return T[] # each item where it comes first
function ranking.distinct(list)
  return ranking.leaders(list, function(item) return item end)
end

---@generic T
---@param list T[]
---@param key_of fun(item: T): any
---@return T[] # the first item with each key
function ranking.leaders(list, key_of)
  return tables.map(tables.groups(list, key_of), function(alike) return alike[1] end)
end

---@generic T
---@param list T[]
---@param amount_of fun(item: T): number
---@return T[] # the least first, and equals in their order
function ranking.by(list, amount_of)
  local entries = tables.map(list, function(item, place) return { amount_of(item), place } end)
  table.sort(entries, function(a, b) return a[1] < b[1] or a[1] == b[1] and a[2] < b[2] end)
  return tables.map(entries, function(entry) return list[entry[2]] end)
end

---@param result benchlua.Point
---@param summary benchlua.Summary
---@return number workers
function ranking.count(result, summary)
  return result.count or result.params[summary.scale] --[[@as number?]] or 1
end

---The points that show the shape of a curve: the largest count, and the powers of two.
---@param points benchlua.Point[] the better one first among those with one count
---@param summary benchlua.Summary
---@return benchlua.Point[]
function ranking.outline(points, summary)
  local function count(result) return ranking.count(result, summary) end
  local leaders = ranking.leaders(points, count)
  return tables.chain(
    { tables.least(leaders, function(it) return -count(it) end) },
    tables.filter(leaders, function(it) return math.log(count(it), 2) % 1 == 0 end)
  )
end

return ranking
