-- A Java frame names its file only by its package. This finds the class, and from there the source.

local core = require "benchlua.core"
local files = require "benchlua.base.files"
local tables = require "benchlua.base.tables"

local java = {}

---A jar lists its files at its end.
local JAR_LIST = 8 << 20

---Where Maven and Gradle put what they make of a project.
local OUTPUTS = {
  "/target/classes$",
  "/target/[^/]+%.jar$",
  "/build/classes/java/main$",
  "/build/libs/[^/]+%.jar$",
}

local function entries_of(launch)
  local entries = {}
  for word in launch.class_path:gmatch "[^:]+" do
    local entry = files.plain(files.absolute(word, launch.folder))
    local folder = entry:match "^(.*/)%*$"
    for _, name in ipairs(folder and files.list(folder) or {}) do
      entries[#entries + 1] = name:find "%.jar$" and folder .. name or nil
    end
    entries[#entries + 1] = not folder and entry or nil
  end
  return entries
end

local function lists(jar, class)
  local file <close> = core.stamp(jar) and io.open(jar, "rb")
  if not file then return false end
  file:seek("set", math.max(0, file:seek "end" - JAR_LIST))
  return (file:read(JAR_LIST) or ""):find(class, 1, true)
end

---Where two files have that name, nothing tells which was compiled.
local function source_of(file, entry, folder)
  local roots = { entry, folder, folder .. "/src", folder .. "/src/main/java" }
  for _, output in ipairs(OUTPUTS) do
    if entry:find(output) then roots = { (entry:gsub(output, "/src/main/java")) } end
  end
  local paths = tables.map(roots, function(root) return (core.realpath(root .. "/" .. file)) end)
  return #tables.unique(paths) == 1 and paths[1] or nil
end

---@param file string such as "shop/Cart.java"
---@param launches {folder: string, class_path: string}[]
---@return string? source
---@return string? class the file or the jar that it was compiled to, unless `java` did that
function java.find(file, launches)
  local class, name = file:gsub("%.java$", ".class"), select(2, files.split(file))
  for _, launch in ipairs(launches) do
    for _, entry in ipairs(entries_of(launch)) do
      if select(2, files.split(entry)) == name then return entry end
      local compiled = core.stamp(entry .. "/" .. class) and entry .. "/" .. class
        or lists(entry, class) and entry
      if compiled then return source_of(file, entry, launch.folder), compiled end
    end
  end
end

return java
