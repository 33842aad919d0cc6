-- JSON through dkjson, with valid UTF-8 and no NaN or infinity.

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

local MAP = { __jsontype = "object" }

local function clean(value, sorted)
  local kind = math.type(value) or type(value)
  if kind == "string" then return text.utf8(value) end
  if kind == "float" then return tonumber(tostring(value)) end -- rounded; nil unless finite
  if kind ~= "table" or value == json.null then return value end
  local copy, count = {}, 0
  if value[1] ~= nil or getmetatable(value) == LIST then
    for index, item in ipairs(value) do
      item = clean(item, sorted)
      copy[index] = item == nil and json.null or item
    end
    return json.list(copy)
  end
  for key, item in pairs(value) do
    item = clean(item, sorted)
    copy[utf8.len(key) and key or text.utf8(key)], count = item, count + (item == nil and 0 or 1)
  end
  if count == 1 and copy.n ~= nil then return setmetatable(copy, ONLY_N) end
  return setmetatable(copy, sorted and count > 1 and { __jsonorder = tables.keys(copy) } or MAP)
end

---The keys are sorted, so that equal values give equal text.
---@param value any
---@param indent boolean?
---@return string
function json.encode(value, indent) return dkjson.encode(clean(value, true), { indent = indent }) end

---One line, in which the keys of `order` come first.
---@generic T
---@param value T
---@param order string[]
---@return string source
---@return T stored what reading it back would give
function json.store(value, order)
  local stored = clean(value, false)
  return dkjson.encode(stored, { keyorder = order }), stored
end

---@param source string
---@param null any? what stands for a null; by default it is left out
---@return any value nil when the text is not one JSON value
---@return string? problem
function json.decode(source, null)
  local ok, value, position, problem = pcall(dkjson.decode, source, 1, null, nil, LIST)
  if not ok then return nil, "nested too deeply" end
  if value == nil then return nil, problem or "null" end
  if source:find("%S", position) then return nil, "text after the end" end
  return value
end

return json
