-- Small checks of decoded JSON, from which larger ones are built. Unknown keys are allowed.

local json = require "benchlua.base.json"
local tables = require "benchlua.base.tables"

local shape = {}

---@alias benchlua.Shape fun(value: any): string? the path of what is wrong, "" for the value itself

---@type fun(passes: fun(value: any): any): benchlua.Shape
function shape.test(passes)
  return function(value) return not passes(value) and "" or nil end
end

---@type fun(inner: benchlua.Shape): benchlua.Shape
function shape.optional(inner)
  return function(value) return value ~= nil and inner(value) or nil end
end

local function is_map(value) return type(value) == "table" and value ~= json.null and not value[1] end

---@type fun(inner: benchlua.Shape): benchlua.Shape
function shape.map_of(inner)
  return function(value)
    if not is_map(value) then return "" end
    for key, item in pairs(value) do
      local wrong = type(key) ~= "string" and "" or inner(item)
      if wrong then return "." .. key .. wrong end
    end
  end
end

---@type fun(inner: benchlua.Shape): benchlua.Shape
function shape.list_of(inner)
  return function(value)
    if value == json.null or not tables.is_list(value) then return "" end
    for index, item in ipairs(value) do
      local wrong = inner(item)
      if wrong then return ("[%d]%s"):format(index, wrong) end
    end
  end
end

---@type fun(fields: table<string, benchlua.Shape>): benchlua.Shape
function shape.record(fields)
  return function(value)
    if not is_map(value) then return "" end
    for key, inner in pairs(fields) do
      local wrong = inner(value[key])
      if wrong then return "." .. key .. wrong end
    end
  end
end

---@type fun(first: benchlua.Shape, second: benchlua.Shape): benchlua.Shape
function shape.both(first, second)
  return function(value) return first(value) or second(value) end
end

---@type fun(...: any): benchlua.Shape
function shape.one_of(...)
  local known = tables.set { ... }
  return shape.test(function(value) return known[value] end)
end

---@type fun(inner: benchlua.Shape, least: number, most: number): benchlua.Shape
function shape.within(inner, least, most)
  return shape.both(inner, shape.test(function(value) return value >= least and value <= most end))
end

shape.text = shape.test(function(value) return type(value) == "string" end)
shape.number = shape.test(function(value) return type(value) == "number" and value - value == 0 end)
shape.integer = shape.test(function(value) return math.type(value) == "integer" end)
shape.scalar = shape.test(function(value) return value ~= nil and type(value) ~= "table" end)

return shape
