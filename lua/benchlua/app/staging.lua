-- Keeps a one-liner's results out of the working folder, which its command may read, until it ends.
-- Each working folder has an area elsewhere, and AREA/NAME is on its way to results/NAME.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local folder = require "benchlua.store.folder"
local lfs = require "lfs"
local process = require "benchlua.host.command.process"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local staging = {}

local PRIVATE = tonumber("700", 8)

local function here() return fault.check(core.realpath ".") end

local function exists(path) return lfs.symlinkattributes(path) ~= nil end

local function is_own(path)
  local about = lfs.symlinkattributes(path)
  return about and about.mode == "directory" and about.uid == core.uid
end

---The folders that can hold areas. The second serves whoever works in their home, or has none.
---/tmp is no third, as it may be memory, and is emptied at the boot that follows a crash.
local function bases()
  local function absolute(name) return (os.getenv(name) or ""):match "^/.*" end
  local state = absolute "XDG_STATE_HOME" or absolute "HOME" and absolute "HOME" .. "/.local/state"
  return tables.append({ state and state .. "/benchlua" }, { "/var/tmp/benchlua-" .. core.uid })
end

---The areas of the working folder that there are.
local function areas()
  local name = text.hash(core.realpath "." or "")
  return tables.map(
    bases(),
    function(base) return is_own(base) and core.realpath(base .. "/" .. name) or nil end
  )
end

---A link in the part of the path that exists may lead into the working folder.
local function resolved(path)
  local parent, name = files.split(path)
  return core.realpath(path) or resolved(parent) .. "/" .. name
end

local function reserve_in(base, name, options)
  if resolved(base):sub(1, #here() + 1) == here() .. "/" then
    fault.raise("%s is inside the working folder", base)
  end
  folder.make(base, PRIVATE)
  if not is_own(base) then fault.raise("%s is a link, or another user's", base) end
  return folder.make_unused(base .. "/" .. text.hash(here()), name, options)
end

---Makes an empty folder in the first area that will do.
local function reserve(name, options)
  local obstacles = {}
  for _, base in ipairs(bases()) do
    local ok, root = pcall(reserve_in, base, name, options)
    if ok then return root end
    obstacles[#obstacles + 1] = root
  end
  local cause = "there is no place for the results outside the working folder (%s): "
    .. "name one with --out, or set XDG_STATE_HOME"
  return fault.raise(cause, table.concat(obstacles, "; "))
end

---Between file systems it is copied under a hidden name, so that a crash leaves one whole folder.
local function move(from, to)
  local moved, problem, errno = core.rename(from, to)
  if errno ~= core.EXDEV then return fault.check(moved, problem) end
  local function hidden(path)
    local draft = ("%s/.%s.part"):format(files.split(path))
    if exists(draft) then files.remove_tree(draft) end
    return draft
  end
  local copy, remains = hidden(to), hidden(from)
  local copier <close> = process.start { command = { "cp", "-RP", from, copy }, stderr = io.stderr }
  local failure = copier:wait().error
  if failure then fault.raise("cp failed: %s", failure) end
  fault.check(core.rename(copy, to))
  fault.check(core.rename(from, remains))
  pcall(files.remove_tree, remains) -- NFS keeps the lock's file for as long as it is open
end

---Moves a folder onto the empty one that holds its new name.
local function move_over(from, to)
  local moved, problem = pcall(move, from, to)
  if moved then return end
  lfs.rmdir(to)
  fault.raise(problem)
end

---Where a folder will be once its one-liner has ended.
---@param root string
---@return string? # nil unless it is in an area of the working folder
function staging.destination(root)
  local parent, name = files.split(root)
  return tables.set(areas())[parent] and here() .. "/results/" .. name or nil
end

---Makes a new results folder, once it is known that results/ will take it.
---@param name string
---@return string root
function staging.make(name)
  local probe = ("%s/.benchlua-%d"):format(exists "results" and "results" or ".", core.pid)
  local can_write, problem = lfs.mkdir(probe)
  if not can_write then fault.raise("cannot make results, or a folder in it: %s", problem) end
  lfs.rmdir(probe)
  return reserve(folder.timestamped(name), { also_free_in = "results" })
end

---Takes a folder out of results/ again, for more runs. One that the user has put elsewhere stays.
---@param root string
---@return string root
function staging.withdraw(root)
  local parent, name = files.split(root)
  if parent ~= core.realpath "results" then return root end
  local _ <close> = folder.lock(root)
  local latest, staged = parent .. "/latest", reserve(name, {})
  local was_latest = core.realpath(latest) == root
  move_over(root, staged)
  if was_latest then core.remove(latest) end
  lfs.rmdir "results" -- if it is empty
  return staged
end

local function deliver(root)
  local area, name = files.split(root)
  local target = folder.make_unused("results", name, {})
  move_over(root, target)
  folder.mark_latest(target)
  lfs.rmdir(area) -- if it is empty
  return target
end

---Moves a folder to results/, if it is on its way there.
---@param root string
function staging.deliver(root)
  if not staging.destination(root) then return end
  local lock <close> = core.open(root .. "/.lock", "a")
  if not lock or select(3, core.lock(lock)) == core.EAGAIN then return end
  local ok, problem = pcall(deliver, root)
  if not ok then fault.raise("the results stay in %s: %s", root, problem) end
end

---Moves to results/ what one-liners left behind when they were killed in this working folder.
---@generic Folder: string?
---@param dir? Folder a folder as the user named it
---@return Folder # where that is now
function staging.recover(dir)
  local named = dir and core.realpath(dir)
  for _, area in ipairs(areas()) do
    for _, name in ipairs(files.list(area)) do
      local root = area .. "/" .. name
      -- experiment.json is written under the lock, so a folder without it may be just starting.
      local is_whole = not name:find "^%." and exists(root .. "/experiment.json")
      local lock <close> = is_whole and core.open(root .. "/.lock", "a") or nil
      if lock and core.lock(lock) then
        local ok, target = pcall(deliver, root)
        if ok and root == named then dir = target end
      end
    end
  end
  return dir
end

return staging
