-- benchlua's environment, and which of its variables a script has asked for.

local files = require "benchlua.base.files"
local tables = require "benchlua.base.tables"

local variables = {}

local getenv, asked = os.getenv, {}

---Takes the place of os.getenv. What benchlua's own modules ask for is not noted.
---@param name string
---@return string?
function variables.getenv(name)
  local value, caller = getenv(name), debug.getinfo(2, "S")
  if not caller or not caller.source:find "^=benchlua/" or debug.getinfo(1, "t").istailcall then
    asked[tostring(name)] = true
  end
  return value
end

---@return string[] # the names of the variables that the script has asked for
function variables.read_by_script() return tables.keys(asked) end

---The environment with which a process started. It is empty if it cannot be read.
---@param pid (integer|string)? benchlua's own by default
---@return table<string, string>
function variables.all(pid)
  local all, environ = {}, files.read(("/proc/%s/environ"):format(pid or "self")) or ""
  for name, value in environ:gmatch "([^\0=]+)=([^\0]*)" do
    all[name] = value
  end
  return all
end

return variables
