-- When the sampled code was built or loaded, and where its processes looked for it. With that,
-- host/source/ can tell later whether a source file is still the one that ran.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local json = require "benchlua.base.json"
local lfs = require "lfs"
local tables = require "benchlua.base.tables"
local task = require "benchlua.host.proc.task"
local variables = require "benchlua.base.variables"

local provenance = {}

local CLASS_PATH_FLAGS = tables.set_of "-cp -classpath --class-path -jar"

---@class benchlua.LiveProvenance
---@field private [any] any
local Provenance = {}
Provenance.__index = Provenance

local function link(pid, name)
  return lfs.symlinkattributes(("/proc/%d/%s"):format(pid, name), "target")
end

local function read(pid, name) return files.read(("/proc/%d/%s"):format(pid, name)) or "" end

---Of two programs with one name, the older counts.
---@param library string as in its frames
---@param site {modified: integer?, changed: integer?}
function Provenance:note_build(library, site)
  local known = self.built[library]
  if site.modified and (not known or site.modified < known.modified) then
    self.built[library] = { modified = site.modified, changed = site.changed }
  end
end

---A container's paths may name other files than ours, though its working folder is often shared.
---@param pid integer
function Provenance:note_process(pid)
  local owner, root = lfs.attributes("/proc/" .. pid, "uid"), ("/proc/%d/root/"):format(pid)
  if owner and owner ~= core.uid then self.stranger = owner end
  if (files.identity(root) or self.root) == self.root then return end
  local folder = link(pid, "cwd")
  self.shared = self.shared or {}
  if folder and files.identity(root .. folder) == files.identity(folder) then
    self.shared[folder] = true
  end
end

---A process that was forked runs the code that its parent has loaded.
local function birth(pid)
  local process = task.process(read(pid, "stat"))
  local is_forked = process
    and read(pid, "cmdline") ~= ""
    and link(process.parent, "exe") == link(pid, "exe")
  return process and (is_forked and birth(process.parent) or process.born)
end

---As `java` finds it. A source file that it is to compile by itself counts too.
local function class_path(pid)
  local path, before = variables.all(pid).CLASSPATH, nil
  for word in read(pid, "cmdline"):gmatch "[^\0]+" do
    if CLASS_PATH_FLAGS[before] then path = word end
    if before == "-jar" then break end
    if word:find "%.java$" then return word .. ":" .. (path or ".") end
    before = word
  end
  return path or "."
end

---@param pid integer of a process that reads its code while it runs
---@param program string?
function Provenance:note_interpreter(pid, program)
  self.born = math.min(self.born, birth(pid) or self.born)
  local folder = program == "java" and link(pid, "cwd")
  if not folder then return end
  local path = class_path(pid)
  self.java[folder .. "\0" .. path] = { folder = folder, class_path = path }
end

---The start is told by the clock of the file system, which is the one that dates the sources.
---@param path string
function Provenance:write(path)
  local is_interpreted = self.born < math.huge
  if not (is_interpreted or next(self.built)) then return end
  local uptime = tonumber((files.read "/proc/uptime" or "0"):match "%S+")
  local file <close> = fault.check(io.open(path, "w"))
  local now, age = select(2, core.stamp(path)), uptime - (self.born + 1) / core.ticks_per_second
  ---@type benchlua.Provenance
  local facts = {
    built = self.built,
    loaded = is_interpreted and now - math.floor(1e9 * age) or nil,
    java = json.list(tables.map(tables.keys(self.java), function(key) return self.java[key] end)),
    shared = self.shared and json.list(tables.keys(self.shared)),
    stranger = self.stranger,
  }
  fault.check(file:write(json.encode(facts), "\n"))
end

---@return benchlua.LiveProvenance
function provenance.new()
  return setmetatable(
    { built = {}, java = {}, born = math.huge, root = files.identity "/" },
    Provenance
  )
end

return provenance
