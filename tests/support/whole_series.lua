-- A collector's samples, all at once. The product only ever streams them.

local csv = require "benchlua.base.csv"
local stored = require "benchlua.store.series"

-- Returns { columns, units, rows }, where a row maps its columns' names to numbers and texts.
return function(results, run, name)
  local opened, rows = assert(stored.open(results, run, name)), {}
  stored.each(opened, function(time, id, numbers, texts)
    local row = { t = time, id = id ~= "" and csv.text(id) or nil }
    for column, position in pairs(opened.positions) do
      local number, text = numbers[position], texts[position]
      row[column] = number and (math.tointeger(number) or number) or text and csv.text(text) or nil
    end
    rows[#rows + 1] = row
  end)
  return { columns = opened.columns, units = opened.units, rows = rows }
end
