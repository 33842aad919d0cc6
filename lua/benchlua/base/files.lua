-- Files and folders. Those that take a `path` inside a results folder follow no link.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local lfs = require "lfs"

local files = {}

---A whole file, anywhere.
---@param path string
---@return string? content
---@return string? problem
function files.read(path)
  local file <close>, problem = io.open(path, "rb")
  if not file then return nil, problem end
  local content, failure = file:read "a"
  if not content then return nil, ("%s: %s"):format(path, failure) end
  return content
end

---A whole file of a results folder.
---@param path string
---@return string? content
---@return string? problem
---@return integer? errno
function files.read_stored(path)
  local file <close>, problem, errno = core.open(path, "r")
  if not file then return nil, problem, errno end
  return file:read "a"
end

---The last lines of a file of a results folder, however large it is.
---@param path string
---@param count integer
---@return string[]
function files.tail(path, count)
  local file <close> = core.open(path, "r")
  if not file then return {} end
  file:seek("set", math.max(0, file:seek "end" - 200 * count))
  local lines = {}
  for line in (file:read "a" or ""):gmatch "[^\r\n]+" do
    lines[#lines + 1] = line
  end
  return table.move(lines, math.max(1, #lines - count + 1), #lines, 1, {})
end

---Replaces a file of a results folder, so that a reader or a crash sees the old or the new.
---@param path string
---@param content string
---@param sync boolean? wait for the disk: for what cannot be made again
function files.replace(path, content, sync)
  local draft = path .. ".new"
  core.remove(draft)
  local file <close> = fault.check(core.open(draft, "w"))
  local ok, problem = pcall(function()
    fault.check(file:write(content))
    fault.check(file:flush())
    if sync then fault.check(core.sync(file)) end
  end)
  if not ok then
    core.remove(draft)
    fault.raise("cannot write %s: %s", path, problem)
  end
  fault.check(core.rename(draft, path))
end

---@param path string
---@param base string? default: the working folder
---@return string
function files.absolute(path, base)
  if path:sub(1, 1) == "/" then return path end
  return (base or fault.check(lfs.currentdir())) .. "/" .. path
end

---@param path string
---@return string folder
---@return string name
function files.split(path)
  local folder, name = path:match "^(.*)/([^/]+)/*$"
  if not folder then return ".", path:match "^[^/]*" end
  return folder == "" and "/" or folder, name
end

---@param path string
---@return boolean
function files.is_folder(path) return lfs.attributes(path, "mode") == "directory" end

---Tells a file from a later one of the same name, for as long as the first is kept open.
---@param path string
---@return string? identity nil if there is no such file
---@return integer? size
function files.identity(path)
  local found = lfs.symlinkattributes(path)
  return found and found.dev .. ":" .. found.ino, found and found.size
end

---Makes a folder and its parents, where they are missing.
---@param path string
function files.make_folders(path)
  if files.is_folder(path) then return end
  local parent = files.split(path)
  if parent ~= path then files.make_folders(parent) end
  local ok, problem = lfs.mkdir(path)
  if not ok and not files.is_folder(path) then fault.raise("cannot make %s: %s", path, problem) end
end

---The sorted names in a folder; none if it cannot be read.
---@param path string
---@return string[]
function files.list(path)
  local names = {}
  pcall(function()
    for name in lfs.dir(path) do
      if name ~= "." and name ~= ".." then names[#names + 1] = name end
    end
  end)
  table.sort(names)
  return names
end

---Removes a folder with all in it.
---@param path string
function files.remove_tree(path)
  if lfs.symlinkattributes(path, "mode") == "directory" then
    for _, name in ipairs(files.list(path)) do
      files.remove_tree(path .. "/" .. name)
    end
  end
  fault.check(core.remove(path))
end

return files
