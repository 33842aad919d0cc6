-- Keeps a run's output in a temporary folder while it is too large for the results folder and
-- cannot be capped yet. Meanwhile, the run's folder has a link to it.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local kept = require "benchlua.host.command.kept"
local lfs = require "lfs"

local spool = {}

local OWN_FOLDER = tonumber("700", 8)

---A temporary disk with this many bytes free is used even if the home disk shows more, because a
---quota may allow less than it shows.
local AMPLE = 8 << 30

local function disk_of(path) return lfs.attributes(path or "", "dev") end

---Output that will be read must stay whole, so it is kept off the home disk, which is often small.
---Other output is trimmed in place, and moves only if its file system cannot free a part of a file.
local function place_for(dir, file, is_read)
  local is_at_risk = is_read and disk_of(dir) == disk_of(os.getenv "HOME")
    or not is_read and not core.can_trim(file)
  local temporary = is_at_risk
    and core.realpath((os.getenv "TMPDIR" or ""):match "^/.*" or "/var/tmp")
  if not temporary or disk_of(temporary) == disk_of(dir) then return nil end
  local wanted = math.min(AMPLE, core.free_space(dir) or AMPLE)
  return (core.free_space(temporary) or 0) >= wanted and temporary or nil
end

---@param dir string the run's folder
---@param file file* one that is open in it
---@param is_read boolean? all of the output will be read
---@return string? # a new folder; nil if the output is best left in `dir`
function spool.make(dir, file, is_read)
  local place = place_for(dir, file, is_read)
  local made = place and ("%s/benchlua-output-%d-%.0f"):format(place, core.pid, core.now() * 1e6)
  return made and core.mkdir(made, OWN_FOLDER) and made or nil
end

---@param spooled string a file's path in that folder
---@param path string the empty file that it stands for
function spool.link(spooled, path)
  core.remove(path)
  lfs.link(spooled, path, true) -- only a convenience, so a file system without links is no error
end

---Copies a file to where it belongs.
---@param plan benchlua.Plan
---@param spooled string
---@param path string
function spool.deliver(plan, spooled, path)
  local source <close> = fault.check(core.open(spooled, "r"))
  core.remove(path)
  local target <close> = fault.check(core.open(path, "w", plan.file_mode))
  fault.within("cannot write " .. path, kept.copy, source, 0, target, 0)
end

return spool
