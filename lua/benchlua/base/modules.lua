-- Folders in which each module is one entry of a table, so that adding an entry is adding a file.

local core = require "benchlua.core"
local tables = require "benchlua.base.tables"

local modules = {}

---@param folder string as a module's name
---@return table<string, any> # what each of its modules returns, by the file's stem; not `init`
function modules.of(folder)
  local pattern, found = "^" .. folder:gsub("%.", "/") .. "/([%w_]+)%.lua$", {}
  local stems = tables.map(core.embedded_paths(), function(path) return path:match(pattern) end)
  for _, stem in ipairs(stems) do
    found[stem] = stem ~= "init" and require(folder .. "." .. stem) or nil
  end
  return found
end

---@param name string
---@return string? source of the built-in collector of that name, if there is one
---@return string path
function modules.collector(name)
  local path = "collectors/" .. name .. ".lua"
  return core.embedded(path), path
end

return modules
