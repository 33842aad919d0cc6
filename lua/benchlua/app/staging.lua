-- Keeps a one-liner's results out of the working folder until it ends, as its command may read that
-- folder. Each working folder has an area elsewhere, and AREA/NAME later becomes results/NAME.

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

local function exists(path) return files.identity(path) ~= nil end

local function is_own(path)
  local about = lfs.symlinkattributes(path)
  return about and about.mode == "directory" and about.uid == core.uid
end

---The folders that can hold areas. The second serves users who work in their home, or have none.
---/tmp is not used, as it may be in memory and is emptied at the boot that follows a crash.
local function bases()
  local function absolute(name) return (os.getenv(name) or ""):match "^/.*" end
  local state = absolute "XDG_STATE_HOME" or absolute "HOME" and absolute "HOME" .. "/.local/state"
  return tables.append({ state and state .. "/benchlua" }, { "/var/tmp/benchlua-" .. core.uid })
end

---The working folder's areas that exist.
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
  if files.is_inside(resolved(base), here()) then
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

local function execute(command)
  local program <close> = process.start { command = command, stderr = io.stderr }
  local failure = program:wait().error
  if failure then fault.raise("%s failed: %s", command[1], failure) end
end

---A folder that is not whole has this name, so that nothing takes it for results.
local function hidden(path) return ("%s/.%s.part"):format(files.split(path)) end

local function discard(path)
  if exists(path) then files.remove_tree(path) end
end

---Between file systems, the original is removed only once the copy and its name are on the disk.
---So a crash at any moment leaves a whole folder.
local function move(from, to)
  local moved, problem, errno = core.rename(from, to)
  if errno ~= core.EXDEV then return fault.check(moved, problem) end
  local copy, remains = hidden(to), hidden(from)
  discard(copy)
  discard(remains)
  execute { "cp", "-RP", from, copy }
  execute { "sync", "-f", copy }
  fault.check(core.rename(copy, to))
  execute { "sync", "-f", to }
  fault.check(core.rename(from, remains))
  pcall(files.remove_tree, remains) -- NFS keeps the lock's file for as long as it is open
end

---Moves a folder onto the empty one that holds its new name.
local function move_over(from, to)
  local moved, problem = pcall(move, from, to)
  if moved then return end
  pcall(discard, hidden(to)) -- it may be what has filled the disk
  lfs.rmdir(to)
  fault.raise(problem)
end

---Where a folder will be once its one-liner has ended.
---@param root string
---@return string? # nil unless it is in an area of the working folder
function staging.destination(root)
  local parent, name = files.split(root)
  return tables.has(areas(), parent) and here() .. "/results/" .. name or nil
end

---Makes a new results folder in an area. It first checks that results/ can be written.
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
