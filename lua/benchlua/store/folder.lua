-- Makes results folders, and keeps two writers out of one.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local interrupts = require "benchlua.base.interrupts"
local json = require "benchlua.base.json"
local lfs = require "lfs"
local screen = require "benchlua.base.screen"
local text = require "benchlua.base.text"

local folder = {}

local LOCK_RETRY = 0.05

---Another benchlua may remove an empty parent folder just after this one has made it.
local MAKING_ATTEMPTS = 10

---Makes a folder and its parents.
---@param path string
---@param mode integer?
---@param owner integer?
---@return string? root absolute, with no link in it; nil if something is there already
function folder.make(path, mode, owner)
  local parent, name = files.split(path)
  local real, problem, errno
  for _ = 1, MAKING_ATTEMPTS do
    files.make_folders(parent)
    real, problem, errno = core.realpath(parent)
    if real then
      local root = real:gsub("/$", "") .. "/" .. name
      local made, failure, code = core.mkdir(root, mode, owner)
      if made or code == core.EEXIST then return made and root or nil end
      problem, errno = failure, code
    end
    if errno ~= core.ENOENT then break end
  end
  fault.raise("cannot make %s", problem)
end

---@param name string
---@return string # NAME-TIMESTAMP
function folder.timestamped(name) return text.file_name(name) .. os.date "-%Y-%m-%dT%H-%M-%S" end

---Points the link `latest` beside a folder at it. A user's own file of that name is left alone.
---@param root string
function folder.mark_latest(root)
  local parent, name = files.split(root)
  local link, draft = parent .. "/latest", ("%s/.latest-%s"):format(parent, name)
  ---@type boolean?, string?
  local made, problem = nil, "File exists"
  if (lfs.symlinkattributes(link, "mode") or "link") == "link" then
    made, problem = lfs.link(name, draft, true)
  end
  if made then -- in one step, as another benchlua may be doing the same
    made, problem = core.rename(draft, link)
  end
  if not made then screen.warn(("cannot make the link %s: %s"):format(link, problem)) end
end

---Makes PARENT/STEM, or else PARENT/STEM-2 and so on. Making the folder reserves its name, so
---benchluas that start together get different ones.
---@param parent string
---@param stem string
---@param options {mode: integer?, owner: integer?, also_free_in: string?}
---@return string root
function folder.make_unused(parent, stem, options)
  local name, count, other = stem, 1, options.also_free_in
  while true do
    local is_free = not (other and files.identity(other .. "/" .. name))
    local root = is_free and folder.make(parent .. "/" .. name, options.mode, options.owner)
    if root then return root end
    count = count + 1
    name = stem .. "-" .. count
  end
end

---Makes results/NAME-TIMESTAMP.
---@param name string
---@param mode integer?
---@param owner integer?
---@return string root
function folder.make_timestamped(name, mode, owner)
  return folder.make_unused("results", folder.timestamped(name), { mode = mode, owner = owner })
end

---A benchlua that is killed before it has written experiment.json leaves only these files.
local DEBRIS = { [".lock"] = true, ["experiment.json.new"] = true }

---Raises unless `path` is new or an empty folder.
---@param path string
---@param kept string? a file that the folder may hold all the same
function folder.check_unused(path, kept)
  if not lfs.symlinkattributes(path) then return end
  if not files.is_folder(path) then fault.raise("%s exists, and is not a folder", path) end
  for _, name in ipairs(files.list(path)) do
    if not DEBRIS[name] and name ~= kept then
      local hint = lfs.attributes(path .. "/experiment.json")
          and ", or go on with `benchlua resume`"
        or ""
      fault.raise("%s is not empty: choose another folder%s", path, hint)
    end
  end
end

---@param path string new, or an empty folder
---@param mode integer?
---@return string root
function folder.make_named(path, mode)
  folder.check_unused(path)
  local root = not files.is_folder(path) and folder.make(path, mode)
    or fault.check(core.realpath(path))
  if mode then fault.check(core.chmod(root, mode)) end
  return root
end

---Locks a file without waiting.
---@param file file*
---@return boolean # false if another process has the lock
---@return string? problem if the file system has no locks, as on some clusters
function folder.try_lock(file)
  local _, problem, errno = core.lock(file)
  if errno == core.EAGAIN or errno == core.EACCES then return false end
  return true, problem
end

---The kernel drops the lock when the file is closed, or benchlua dies.
---@param root string
---@return file*
---@return fun(): boolean # whether `root` is still the folder that was locked
function folder.lock(root)
  local file = fault.check(core.open(root .. "/.lock", "a"))
  local is_free, problem = folder.try_lock(file)
  if not is_free then
    file:close()
    fault.raise("%s is in use by another benchlua", root)
  end
  if problem then
    screen.warn(("%s cannot be locked (%s): start no second benchlua in it"):format(root, problem))
  end
  local identity = files.identity(root .. "/.lock")
  return file, function() return files.identity(root .. "/.lock") == identity end
end

---Waits for a lock that others hold only briefly, if the file system has locks.
---@param file file*
---@param status string? to show meanwhile
function folder.await_lock(file, status)
  while not (interrupts.hurried() or folder.try_lock(file)) do
    if status then screen.status(status) end
    core.sleep_until(core.now() + LOCK_RETRY)
  end
end

---Waits for the lock on the summaries. Take it before reading the runs, or an older summary could
---overwrite a newer one.
---@param root string
---@return file*? # nil if the folder cannot be written, which the writing will report
function folder.lock_summaries(root)
  local file = core.open(root .. "/.summary.lock", "a")
  if file then folder.await_lock(file, "waiting for another benchlua to finish its report") end
  return file
end

---@param root string
---@param name string
---@param value any
---@param sync boolean?
---@param mode integer?
function folder.write_json(root, name, value, sync, mode)
  files.replace(root .. "/" .. name, json.encode(value, true) .. "\n", { sync = sync, mode = mode })
end

return folder
