-- JSON through dkjson, with valid UTF-8, sorted keys, and no NaN or infinity.

local dkjson = require "dkjson"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local json = {}

local LIST = { __jsontype = "array" }

json.null = dkjson.null

---Marks a table as a list, so that it is `[]` when empty. Any other empty table is `{}`.
---@generic T
---@param list T
---@return T
function json.list(list) return setmetatable(list, LIST) end

-- dkjson takes { n = 5 } for a list of five nulls.
local ONLY_N = { __tojson = function(map) return '{"n":' .. dkjson.encode(map.n) .. "}" end }

local function clean(value)
  local kind = type(value)
  if kind == "string" then return text.utf8(value) end
  if kind == "number" and value - value ~= 0 then return nil end
  if kind ~= "table" or value == json.null then return value end
  local copy = {}
  if value[1] ~= nil or getmetatable(value) == LIST then
    for index, item in ipairs(value) do
      item = clean(item)
      copy[index] = item == nil and json.null or item
    end
    return copy
  end
  for key, item in pairs(value) do
    copy[text.utf8(tostring(key))] = clean(item)
  end
  local keys = tables.keys(copy)
  if #keys == 1 and keys[1] == "n" then return setmetatable(copy, ONLY_N) end
  return setmetatable(copy, { __jsontype = "object", __jsonorder = keys })
end

---@param value any
---@param indent boolean?
---@return string
function json.encode(value, indent) return dkjson.encode(clean(value), { indent = indent }) end

---@param source string
---@return any value nil when the text is not one JSON value
---@return string? problem
function json.decode(source)
  local ok, value, position, problem = pcall(dkjson.decode, source, 1, nil, nil, LIST)
  if not ok then return nil, "nested too deeply" end
  if value == nil then return nil, problem or "null" end
  if source:find("%S", position) then return nil, "text after the end" end
  return value
end

return json
