-- Files and folders. The functions for a results folder follow no link, since the measured program
-- can write there.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local lfs = require "lfs"

local files = {}

---The mode of a file that only its owner may read.
files.PRIVATE = tonumber("600", 8)

local CHUNK = 64 << 10

---The limits on a stored file and on its lines. No real one comes near them, and a wrong file is
---refused at once.
local LARGEST_STORED, LONGEST_LINE = 64 << 20, 16 << 20

---It reads in pieces, since a pipe or a device has no size and may have no end.
local function read_within(file, path, limit)
  local parts, size = {}, 0
  while true do
    local part, failure = file:read(CHUNK)
    if failure then return nil, ("%s: %s"):format(path, failure) end
    if not part then return table.concat(parts) end
    parts[#parts + 1], size = part, size + #part
    if size > limit then
      return nil, ("%s: it is larger than the limit of %d MiB"):format(path, limit >> 20)
    end
  end
end

---A whole file, anywhere.
---@param path string
---@param limit integer? bytes
---@return string? content
---@return string? problem
function files.read(path, limit)
  local file <close>, problem = io.open(path, "rb")
  if not file then return nil, problem end
  if limit then return read_within(file, path, limit) end
  local content, failure = file:read "a"
  if not content then return nil, ("%s: %s"):format(path, failure) end
  return content
end

---A whole file of a results folder.
---@param path string
---@param limit number? bytes, in place of the usual limit
---@return string? content
---@return string? problem
---@return integer? errno
function files.read_stored(path, limit)
  local file <close>, problem, errno = core.open(path, "r")
  if not file then return nil, problem, errno end
  return read_within(file, path, limit or LARGEST_STORED)
end

---The lines of a stored file, each with its newline. Raises at one that is far too long.
---@param file file*
---@param path string for the message
---@return fun(): string?
function files.lines(file, path)
  local buffer, from = "", 1
  return function()
    local last = buffer:find("\n", from, true)
    while not last do
      if #buffer - from >= LONGEST_LINE then
        fault.raise("%s has a line longer than the limit of %d MiB", path, LONGEST_LINE >> 20)
      end
      local more = file:read(math.max(CHUNK, #buffer - from))
      if not more and from > #buffer then return nil end
      buffer, from = buffer:sub(from) .. (more or ""), 1
      last = more == nil and #buffer or buffer:find("\n", 1, true)
    end
    local line = buffer:sub(from, last)
    from = last + 1
    return line
  end
end

---The bytes that `tail` reads for each line that is asked for.
local TAIL_LINE = 200

---The last lines of a file of a results folder, however large it is.
---@param path string
---@param count integer
---@return string[]
function files.tail(path, count)
  local file <close> = core.open(path, "r")
  if not file then return {} end
  local from = file:seek("set", math.max(0, file:seek "end" - TAIL_LINE * count))
  local ending, lines = file:read(TAIL_LINE * count) or "", {}
  -- A word that was cut is dropped, since a part of a secret would not be masked.
  if from > 0 then ending = ending:match "^%S*%s+(%S.*)" or ending end
  for line in ending:gmatch "[^\r\n]+" do
    lines[#lines + 1] = line
  end
  return table.move(lines, math.max(1, #lines - count + 1), #lines, 1, {})
end

---NFS reports a full disk or quota only when the file is synced or closed.
local function write_and_close(file, content, sync)
  local _ <close> = file
  fault.check(file:write(content))
  fault.check(file:flush())
  if sync then fault.check(core.sync(file)) end
  fault.check(file:close())
end

---@class benchlua.Replacing
---@field sync boolean? whether to wait for the disk, for data that cannot be made again
---@field mode integer? by default that of the old file, if it was for its owner alone
---@field draft string? the path of the new file until it is whole

---Replaces a file of a results folder, so that a reader or a crash sees the old or the new.
---@param path string
---@param content string
---@param options benchlua.Replacing?
function files.replace(path, content, options)
  options = options or {}
  local draft = options.draft or path .. ".new"
  local mode = options.mode or files.mode(path) == files.PRIVATE and files.PRIVATE or nil
  core.remove(draft)
  local file = fault.check(core.open(draft, "w", mode))
  local ok, problem = pcall(function()
    write_and_close(file, content, options.sync)
    fault.check(core.rename(draft, path))
  end)
  if ok then return end
  core.remove(draft)
  fault.raise("cannot write %s: %s", path, problem)
end

---@param path string
---@return integer? # its permissions
function files.mode(path)
  local letters = lfs.attributes(path, "permissions")
  return letters and tonumber(letters:gsub("%a", "1"):gsub("-", "0"), 2)
end

---@param path string
---@param base string? default: the working folder
---@return string
function files.absolute(path, base)
  if path:sub(1, 1) == "/" then return path end
  return (base or fault.check(lfs.currentdir())) .. "/" .. path
end

---@param path string absolute
---@return string # with no "." or ".." in it, as if no part were a link
function files.plain(path)
  local parts = {}
  for part in path:gmatch "[^/]+" do
    if part == ".." then
      table.remove(parts)
    elseif part ~= "." then
      table.insert(parts, part)
    end
  end
  return "/" .. table.concat(parts, "/")
end

---@param path string
---@param folder string
---@return boolean # whether it is that folder, or begins with it
function files.is_inside(path, folder) return (path .. "/"):sub(1, #folder + 1) == folder .. "/" end

---A path as it is said from a folder, if it lies in that.
---@param path string
---@param folder string
---@return string
function files.from(path, folder)
  return path:sub(1, #folder + 1) == folder .. "/" and path:sub(#folder + 2) or path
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

---A file's device and inode. They tell it from a later file of the same name, as long as it is
---open.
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
  local ok, problem, errno = lfs.mkdir(path)
  if ok or files.is_folder(path) then return end
  -- Another process has made it and removed it again.
  if errno == core.EEXIST and not files.identity(path) then return files.make_folders(path) end
  fault.raise("cannot make %s: %s", path, problem)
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
    core.chmod(path, tonumber("700", 8)) -- some build tools leave folders that cannot be written
    for _, name in ipairs(files.list(path)) do
      files.remove_tree(path .. "/" .. name)
    end
  end
  fault.check(core.remove(path))
end

return files
