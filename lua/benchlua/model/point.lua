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

---A key that is equal for equal points, also after they were stored as JSON.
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

---A value as it was typed: on the axis of `bench.range("1.0", "2.0")`, 2 is "2.0".
---@param value benchlua.Value
---@param axis table with any `spellings`
---@return string
function point.spelling(value, axis)
  local plain = point.text(value)
  return axis.spellings and axis.spellings[plain] or plain
end

---The parameters to fill into a command.
---@param params benchlua.Params
---@param axes {name: string}[]
---@return benchlua.Params
function point.spelled(params, axes)
  local spelled = tables.merge(params)
  for _, axis in ipairs(axes) do
    local value = params[axis.name]
    if value ~= nil then spelled[axis.name] = point.spelling(value, axis) end
  end
  return spelled
end

---The name that the user gave a point, if any.
---@param params benchlua.Params
---@param axes {point_names: table<string, string>?}[]
---@return string?
function point.name(params, axes)
  local holder = tables.find(axes, function(axis) return axis.point_names end)
  return holder and holder.point_names[point.key(params)]
end

---Its name, or "threads 4, load 30" in the order of `axes`. This is the user's text, unescaped.
---@param params benchlua.Params
---@param axes {name: string}[]
---@return string
function point.label(params, axes)
  local function part(axis)
    local value = params[axis.name]
    if value == nil then return nil end
    return axis.name .. " " .. (value == "" and "''" or point.spelling(value, axis))
  end
  return point.name(params, axes) or table.concat(tables.map(axes, part), ", ")
end

---The key of a point's values on some of the axes.
---@param params benchlua.Params
---@param names string[]
---@return string
function point.key_on(params, names)
  local part = {}
  for _, name in ipairs(names) do
    part[name] = params[name]
  end
  return point.key(part)
end

---Brings together the points that agree on some axes. Each group stands where its first point did,
---so a shuffled list gives shuffled groups of shuffled points.
---@param points benchlua.Params[]
---@param names string[]?
---@return benchlua.Params[]
function point.grouped(points, names)
  if not names then return points end
  local groups = tables.groups(points, function(params) return point.key_on(params, names) end)
  local ordered = {}
  for _, group in ipairs(groups) do
    tables.append(ordered, group)
  end
  return ordered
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
