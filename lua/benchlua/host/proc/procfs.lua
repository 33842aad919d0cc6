-- Reads /proc for tasks that may end at any time.

local core = require "benchlua.core"
local files = require "benchlua.base.files"
local lfs = require "lfs"
local tables = require "benchlua.base.tables"
local task = require "benchlua.host.proc.task"

local procfs = {}

---These errors say nothing about the file.
local SHORTAGES = tables.set { core.ENOMEM, core.ENFILE, core.EMFILE }

---Opens a file to read. It raises when descriptors run out, so that the file does not seem missing.
---@param path string
---@return file*? file
---@return string? problem why it is absent, or may not be read
---@return integer? errno
function procfs.open(path)
  local file, problem, errno = io.open(path, "rb")
  if SHORTAGES[errno or 0] then error(problem .. " (see ulimit -n)", 0) end
  return file, problem, errno
end

---The ids of a process's threads; none if it is gone.
---@param pid integer
---@return integer[]
function procfs.tids(pid)
  local path, ids = "/proc/" .. pid .. "/task", {}
  local listed, next_name, folder = pcall(lfs.dir, path)
  if not listed then return lfs.attributes(path) and error(next_name, 0) or ids end
  for name in next_name, folder do
    ids[#ids + 1] = math.tointeger(name)
  end
  return ids
end

---The id by which a process or a thread knows itself, which is another one in a container.
---@param id integer
---@return integer
function procfs.own_id(id) return task.own_id(files.read("/proc/" .. id .. "/status") or "") or id end

return procfs
