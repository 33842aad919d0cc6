-- Colours for causes and waits. There are too many for each to own one, so they are handed out as
-- they are asked for: the largest loss gets the most striking colour.

local tables = require "benchlua.base.tables"

local palette = {}

---The classes loss1 to loss6 of the style sheet.
palette.COLOURS = 6

---@return fun(name: string): string # a class, the same for the same name
function palette.new()
  local classes, used = { work = "running", other = "asleep" }, 0
  return function(name)
    if not classes[name] then
      used = used + 1
      classes[name] = used <= palette.COLOURS and "loss" .. used or "minor"
    end
    return classes[name]
  end
end

---The keys of `amounts`, the largest first.
---@param amounts table<string, number>
---@return string[]
function palette.ranked(amounts)
  local names = tables.keys(amounts)
  table.sort(
    names,
    function(a, b) return amounts[a] > amounts[b] or amounts[a] == amounts[b] and a < b end
  )
  return names
end

return palette
