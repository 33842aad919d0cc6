-- Adds runs to a results folder: a folder for each, and a line as each ends.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local json = require "benchlua.base.json"
local text = require "benchlua.base.text"

local journal = {}

---Syncing after every run would slow down very short ones, so syncs are this many seconds apart.
local SYNC_INTERVAL = 1

---@class benchlua.Journal
---@field root string the results folder
---@field dir string holds its runs.jsonl: the root, or the folder of a job array's task
---@field runs benchlua.Run[] as a reader would find them
---@field unrecorded integer? the last run, if a killed benchlua left its folder and no record
---@field private access {dir_mode: integer?, user: benchlua.User?}
---@field private file file*
---@field private identity string? of that file
---@field private size integer
---@field private last integer the highest run number taken
---@field private synced number
---@field private unsynced boolean?
local Journal = {}
Journal.__index = Journal

---These keys come first in each line, so that people can read the file.
local ORDER = text.split("run round params status exit_code wall user sys max_rss dir", " ")

---Makes a folder that the workload may write in.
---@param path string
---@return boolean?, string?, integer?
function Journal:make_folder(path)
  return core.mkdir(path, self.access.dir_mode, self.access.user and self.access.user.uid)
end

---Raises if someone has removed, replaced or changed runs.jsonl, alone or with its folder.
---@private
function Journal:check()
  local identity, size = files.identity(self.dir .. "/runs.jsonl")
  if identity ~= self.identity or size ~= self.size then
    fault.raise("%s/runs.jsonl was removed or changed while the experiment ran", self.dir)
  end
end

---Takes the next run number by making its folder, which is atomic even over NFS.
---@return integer number
---@return string dir relative to the root
function Journal:claim()
  while true do
    self.last = self.last + 1
    local name = ("runs/%04d"):format(self.last)
    local made, problem, errno = self:make_folder(self.root .. "/" .. name)
    if made then return self.last, name end
    if errno ~= core.EEXIST then fault.raise("cannot make %s", problem) end
  end
end

---@private
function Journal:sync()
  local ok, problem = core.sync(self.file)
  if not ok then fault.raise("cannot write %s/runs.jsonl: %s", self.dir, problem) end
  self.synced, self.unsynced = core.now(), false
end

---@param run benchlua.Run
function Journal:append(run)
  self:check()
  local line, stored = json.store(run, ORDER)
  local ok, problem = self.file:write(line .. "\n")
  if not ok then
    core.truncate(self.file, self.size) -- removes the part that was written
    fault.raise("cannot write %s/runs.jsonl: %s", self.dir, problem)
  end
  self.runs[#self.runs + 1] = stored
  self.size, self.unsynced = self.size + #line + 1, true
  if core.now() - self.synced >= SYNC_INTERVAL then self:sync() end
end

---Raises if the disk is full or read-only.
function Journal:check_disk()
  files.replace(self.dir .. "/.probe", ("\0"):rep(8192))
  core.remove(self.dir .. "/.probe")
end

---If runs.jsonl is gone, this raises an error that replaces any other, because it names the cause.
function Journal:close()
  local _ <close> = self.file
  core.guard()
  self:check()
  if self.unsynced then self:sync() end
end
Journal.__close = Journal.close

local function last_numbered_folder(parent)
  local last = 0
  for _, name in ipairs(files.list(parent)) do
    if name:find "^%d+$" and #name < 10 then last = math.max(last, tonumber(name)) end
  end
  return last
end

---@param root string
---@param dir string
---@param access {dir_mode: integer?, file_mode: integer?, user: benchlua.User?}
---@param stored benchlua.Run[] the runs so far; new ones are added to it
---@param torn_at integer? where to cut off a torn last line
---@return benchlua.Journal
function journal.open(root, dir, access, stored, torn_at)
  local made, problem, errno = core.mkdir(root .. "/runs", access.dir_mode)
  if not made and errno ~= core.EEXIST then fault.raise("cannot make %s", problem) end
  local last, recorded = last_numbered_folder(root .. "/runs"), 0
  for _, run in ipairs(stored) do
    recorded = math.max(recorded, run.run)
  end
  local file = fault.check(core.open(dir .. "/runs.jsonl", "a+", access.file_mode))
  file:setvbuf "no"
  if torn_at then fault.check(core.truncate(file, torn_at)) end
  -- An editor may have dropped the last newline.
  local unfinished = file:seek("end", -1) and file:read(1) ~= "\n"
  if unfinished and file:seek "end" then fault.check(file:write "\n") end
  local self = { root = root, dir = dir, access = access, file = file, runs = stored }
  self.last = math.max(last, recorded)
  self.unrecorded = dir == root and last > recorded and last or nil
  fault.check(core.guard(root, dir .. "/runs.jsonl"))
  self.identity = files.identity(dir .. "/runs.jsonl")
  self.size, self.synced = file:seek "end", core.now()
  return setmetatable(self, Journal)
end

---Replaces the runs of a folder that is locked, and has no open journal.
---@param dir string
---@param runs benchlua.Run[]
function journal.rewrite(dir, runs)
  local lines = {}
  for index, run in ipairs(runs) do
    lines[index] = json.store(run, ORDER) .. "\n"
  end
  files.replace(dir .. "/runs.jsonl", table.concat(lines), { sync = true })
end

return journal
