-- Iterates over the rows of a CSV text, each a list of strings.

local csv = require "benchlua.base.csv"
local tables = require "benchlua.base.tables"

return function(source)
  local parts = { source }
  local next_record = csv.records(function() return table.remove(parts) end)
  return function()
    local cells = {}
    return next_record(cells, {}) ~= nil and tables.map(cells, csv.text) or nil
  end
end
