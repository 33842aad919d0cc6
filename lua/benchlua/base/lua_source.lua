-- Writes values as Lua source, for the scripts that benchlua generates.

local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local lua_source = {}

---@alias benchlua.SourceEntry {[1]: string, [2]: any} a key and its value

local CODE = {}

---Marks text as source, so that it is written as it is and not as a string.
---@param source string
---@return table
function lua_source.code(source) return setmetatable({ source = source }, CODE) end

---@param map table<string, any>?
---@return benchlua.SourceEntry[] # sorted by key
function lua_source.entries(map)
  return tables.map(tables.keys(map or {}), function(key) return { key, map and map[key] } end)
end

---`load` tells a name from a keyword such as `end`.
local function is_name(word) return word:find "^[%a_][%w_]*$" and load("local " .. word) end

local function assignment(entry)
  local key, value = entry[1], entry[2]
  if value == nil then return nil end
  return (is_name(key) and key or "[" .. text.lua(key) .. "]") .. " = " .. lua_source.literal(value)
end

---@param value any a scalar, a list, a map, or code
---@return string
function lua_source.literal(value)
  if type(value) == "string" then return text.lua(value) end
  if type(value) ~= "table" then return tostring(value) end
  if getmetatable(value) == CODE then return value.source end
  local items = #value > 0 and tables.map(value, lua_source.literal)
    or tables.map(lua_source.entries(value), assignment)
  return items[1] and "{ " .. table.concat(items, ", ") .. " }" or "{}"
end

---A table with one line for each entry that has a value.
---@param entries benchlua.SourceEntry[]
---@param indent string that of its closing brace
---@return table? code nil if no entry has a value
function lua_source.block(entries, indent)
  local lines = tables.map(entries, assignment)
  if not lines[1] then return nil end
  local inner = indent .. "  "
  local body = table.concat(lines, ",\n" .. inner)
  return lua_source.code(("{\n%s%s,\n%s}"):format(inner, body, indent))
end

---The same for a map.
---@param map table<string, any>?
---@param indent string? by default that of an experiment's field
---@return table? code
function lua_source.map(map, indent)
  return lua_source.block(lua_source.entries(map), indent or "  ")
end

return lua_source
