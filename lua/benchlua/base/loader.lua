-- Loads users' Lua, and sets up the state that it runs in.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local text = require "benchlua.base.text"

local loader = {}

---The most bytes of a script or a collector. A larger file is data that was named by mistake.
loader.LARGEST = 8 << 20

local function absolute_entries(path, own)
  local entries = { own }
  for entry in path:gmatch "[^;]+" do
    entries[#entries + 1] = entry:find "^/" and entry or nil
  end
  return table.concat(entries, ";")
end

---No module is loaded from the working folder, which may be a stranger's. The libraries of a rock
---or of the archive are found from the executable's path. They come first, because a cluster's
---LUA_CPATH may hold those of another Lua.
function loader.set_search_paths()
  local tree = (core.realpath "/proc/self/exe" or ""):match "^(.*)/bin/[^/]+$"
  package.path = absolute_entries(package.path, tree and tree .. "/share/lua/5.4/?.lua")
  package.cpath = absolute_entries(package.cpath, tree and tree .. "/lib/lua/5.4/?.so")
end

---The locale is shared by all threads. Decimal commas would corrupt every results file, and another
---collation would change seeded orders, so a script may set only the categories that do no harm.
function loader.keep_decimal_points()
  local setlocale = os.setlocale
  rawset(os, "setlocale", function(locale, category)
    local result = setlocale(locale, category)
    local time, monetary = setlocale(nil, "time"), setlocale(nil, "monetary")
    setlocale "C"
    setlocale(time, "time")
    setlocale(monetary, "monetary")
    return result
  end)
end

---Compiles source as people save it: with a byte order mark, a #! line or CRLF.
---@param source string
---@param name string
---@return function
function loader.compile(source, name)
  if source:find "^\255\254" or source:find "^\254\255" or source:find "^.\0.\0" then
    fault.raise("%s was saved as UTF-16: save it as UTF-8", name)
  end
  source = text.without_bom(source):gsub("^#[^\r\n]*", "")
  return fault.check(load(source, "@" .. name, "t"))
end

---@param path string
---@return string? # the file's name without its ending, if that is .lua in any case
function loader.stem(path) return path:match "([^/]*)%.[Ll][Uu][Aa]$" end

return loader
