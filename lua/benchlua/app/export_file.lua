-- Writes a file at a path that the user has named. If the disk is full, the old file stays.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local lfs = require "lfs"

local export_file = {}

---These paths name an open descriptor. Replacing its file would cut off whoever reads it.
local function is_descriptor(path)
  return path:find "^/dev/std" or path:find "^/dev/fd/" or path:find "^/proc/"
end

local function write(path, mode, content)
  local file <close>, problem = io.open(path, mode)
  if not file then return nil, problem end
  local ok, failure = file:write(content)
  if ok then
    ok, failure = file:flush()
  end
  return ok, failure and ("%s: %s"):format(path, failure)
end

local function cut(path, size)
  local file <close> = io.open(path, "r+b")
  return file and core.truncate(file, size)
end

---The file first grows to its new size, so a full disk is noticed before any old byte changes.
local function overwrite(path, content, old_size)
  local ok, problem = write(path, "ab", content:sub(old_size + 1))
  if ok then
    ok, problem = write(path, "r+b", content)
  end
  cut(path, ok and #content or old_size)
  return ok, problem
end

---A file with hard links or another owner is overwritten in place, since a new one would lose
---those.
local function can_be_replaced(target, old, draft)
  if not old then return not lfs.symlinkattributes(target) end
  local writable <close> = io.open(target, "r+b")
  local probe <close> = writable and old.nlink == 1 and core.open(draft, "w") or nil
  local new = probe and lfs.attributes(draft)
  core.remove(draft)
  return new and new.uid == old.uid and new.gid == old.gid and new.dev == old.dev
end

---@param path string in a folder that exists
---@param content string
function export_file.write(path, content)
  local old, parent, name = lfs.attributes(path), files.split(path)
  local is_stream = is_descriptor(path) or old and old.mode ~= "file"
  local target = core.realpath(path) or fault.check(core.realpath(parent)) .. "/" .. name
  local draft = ("%s/.benchlua-%d.new"):format(files.split(target), core.pid)
  local ok, problem
  if not is_stream and can_be_replaced(target, old, draft) then
    local options = { sync = true, draft = draft, mode = files.mode(target) }
    ok, problem = pcall(files.replace, target, content, options)
    if ok then return end
    if not tostring(problem):find "busy$" then fault.raise(problem) end -- a mount point is "busy"
  end
  if is_stream then
    ok, problem = write(path, "wb", content)
  else
    ok, problem = overwrite(path, content, old and old.size or 0)
  end
  if not ok then fault.raise("cannot write %s", problem) end
end

return export_file
