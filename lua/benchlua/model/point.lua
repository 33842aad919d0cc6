-- A point is one combination of axis values: a table of parameters.

local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local point = {}

---@alias benchlua.Value string|number|boolean
---@alias benchlua.Params table<string, benchlua.Value>

---A value as commands and tables spell it: 4.0 is "4".
---@param value benchlua.Value
---@return string
function point.text(value)
  return tostring(math.type(value) == "float" and math.tointeger(value) or value)
end

---The same for equal points, also after a trip through JSON.
---@param params benchlua.Params
---@param without string? an axis to leave out
---@return string
function point.key(params, without)
  local parts = {}
  for _, name in ipairs(tables.keys(params)) do
    if name ~= without then
      parts[#parts + 1] = ("%s=%q"):format(name, text.utf8(point.text(params[name])))
    end
  end
  return table.concat(parts, " ")
end

---"threads 4, load 30", in the order of `axes`. Still the user's text: escape it.
---@param params benchlua.Params
---@param axes {name: string}[]
---@return string
function point.label(params, axes)
  local function part(axis)
    local value = params[axis.name]
    return value ~= nil and axis.name .. " " .. point.text(value) or nil
  end
  return table.concat(tables.map(axes, part), ", ")
end

---Every combination; the first axis varies fastest.
---@param axes {name: string, values: benchlua.Value[]}[]
---@return benchlua.Params[]
function point.combinations(axes)
  local points = { {} }
  for _, axis in ipairs(axes) do
    local extended = {}
    for _, value in ipairs(axis.values) do
      for _, params in ipairs(points) do
        extended[#extended + 1] = tables.merge(params, { [axis.name] = value })
      end
    end
    points = extended
  end
  return points
end

return point
