-- Names the sites of a stack. A site is one address in code, and has several frames if functions
-- were inlined there.

local core = require "benchlua.core"
local files = require "benchlua.base.files"
local jit = require "benchlua.collect.stacks.jit"
local lfs = require "lfs"
local origin = require "benchlua.collect.stacks.go.origin"
local symbol = require "benchlua.collect.stacks.symbol"
local tables = require "benchlua.base.tables"
local task = require "benchlua.host.proc.task"

local frames = {}

---There is a site for every instruction, so only so many are remembered.
local MOST_ALIKE = 1 << 17

---The ids from `add_site` begin here, above those of the core's sites.
local GIVEN = 1 << 31

---@class benchlua.NamedFrame as in docs/reference.md
---@field name string?
---@field variant integer?
---@field library string
---@field start integer?
---@field site integer?
---@field file string?
---@field line integer?
---@field inlined true?
---@field calls string?
---@field pid integer? with `address`, of generated code whose map is not written yet
---@field address integer?

---@class benchlua.Namer
---@field private [any] any
local Namer = {}
Namer.__index = Namer

---Notes a process's owner and start while it lives. They tell its map of generated code from a
---stale or foreign one.
---@param pid integer
function Namer:note_jit(pid)
  if self.maps[pid] then return end
  local stat = task.stat(files.read("/proc/" .. pid .. "/stat") or "")
  local uptime = tonumber((files.read "/proc/uptime" or "0"):match "%S+")
  local age = stat and math.max(0, uptime - stat.born / core.ticks_per_second) or 0
  local owner = lfs.attributes("/proc/" .. pid, "uid") or core.uid
  self.maps[pid] = jit.map({ pid = pid, owner = owner, born = os.time() - age }, self.folders)
end

function Namer:close()
  for key, folder in pairs(self.folders) do
    folder:close()
    self.folders[key] = nil
  end
end

local function path_of(source)
  if not source.file or not source.line then return nil end
  if not source.folder or source.file:find "^/" then return source.file end
  if source.file:sub(1, #source.folder + 1) == source.folder .. "/" then return source.file end
  return source.folder .. "/" .. source.file:gsub("^%./", "")
end

---@private
function Namer:name(raw)
  if raw and not self.names[raw] then self.names[raw] = symbol.name(raw) end
  return self.names[raw]
end

---A tail call removes the frame of the function that a site has called. This gives the frames that
---show that call. A function in the same file gets its frame back, at its first line.
local function tail_call(site, list)
  local callee = site.callee
  if not callee then return { tables.merge(list[1], { calls = list.calls }) } end
  local source = callee[1] or {}
  local frame = { name = list.calls, library = list[1].library, start = callee.start }
  frame.variant = symbol.variant(site.calls, source.declared)
  frame.file, frame.line = path_of(source), source.file and source.line
  return { frame, list[1] }
end

---@private
function Namer:describe(id)
  local site, list = self.core:describe(id), {}
  for depth = math.max(1, #site), 1, -1 do
    local source = site[depth] or {}
    -- A symbol tells the class and the module too, but Fortran's are not what the source says.
    local raw = (depth > 1 or source.is_fortran) and source.name
      or depth == 1 and (site.symbol or source.name)
    list[#list + 1] = {
      name = site.is_go and symbol.shortened(source.name) or self:name(raw or nil),
      variant = raw and symbol.variant(raw, source.declared) or nil,
      library = site.is_go and origin.library(source, site) or site.path:match "[^/]*$",
      start = site.start,
      site = site.is_return and site.address or nil,
      file = path_of(source),
      line = source.file and source.line,
      inlined = depth > 1 or nil,
    }
    if source.line then self.provenance:note_build(list[#list].library, site) end
    if source.part then list[#list].name = self:name(source.name) .. source.part end
  end
  if self.maps[site.pid] and site.address then
    local address = site.address - (site.is_return and 1 or 0)
    local map, lives = self.maps[site.pid], lfs.attributes("/proc/" .. site.pid, "mode")
    list[1].name, list[1].start = map:find(address)
    if lives and not list[1].name and map:may_come() then
      list[1].pid, list[1].address = site.pid, address
    end
  end
  list.calls = self:name(site.calls)
  list.symbol = self:name(site.symbol)
  list.tail_call = list.calls and tail_call(site, list)
  return list
end

---Names a frame of generated code that has an `address`, if its map has been written since.
---@param frame benchlua.NamedFrame
---@return benchlua.NamedFrame
function Namer:named_late(frame)
  local name, start = self.maps[frame.pid]:find(frame.address)
  return { name = name, start = start, library = frame.library, site = frame.site }
end

---Makes a site of a frame that a virtual machine's own tables have named.
---@param frame benchlua.NamedFrame
---@return string # as in `sites`, and the same for equal frames
function Namer:add_site(frame)
  local key = ("%s\n%s\n%s\n%s\n%s"):format(
    frame.name,
    frame.file,
    frame.line,
    frame.variant,
    frame.inlined
  )
  if not self.given_ids[key] then
    self.given[#self.given + 1] = { frame, is_given = true }
    self.given_ids[key] = string.pack("I4", GIVEN + #self.given)
  end
  return self.given_ids[key]
end

---Returns the first site that had the same frames as this one.
---@private
function Namer:first_alike(id)
  local site = self.core:describe(id)
  local key = core.digest(("%s %s"):format(site.path, site.pid and id or site.start), 0)
  for _, source in ipairs(site) do
    key = core.digest(("%s %s %s"):format(source.name, source.file, source.line), key)
  end
  self.first_with[key] = self.first_with[key] or id
  if self.remembered == MOST_ALIKE then
    self.alike, self.remembered = {}, 0
  end
  self.alike[id], self.remembered = self.first_with[key], self.remembered + 1
  return self.alike[id]
end

---Stacks have the same checksum if they differ only in the instruction, and not in its line. It is
---far cheaper to compute and to keep than their frames.
---@param sites string
---@return integer
function Namer:checksum(sites)
  if sites == "" then return 0 end
  local id = string.unpack("I4", sites)
  if id > GIVEN then return core.digest(sites, 0) end
  return core.digest(string.pack("I4", self.alike[id] or self:first_alike(id)) .. sites:sub(5), 0)
end

---@param sites string
---@return benchlua.NamedFrame[] # innermost first; stacks share these tables
function Namer:frames(sites)
  local found, callee = {}, nil
  for at = 1, #sites, 4 do
    local id = string.unpack("I4", sites, at)
    local known = callee and self.callers or self.innermost
    local list = known[id] or id > GIVEN and self.given[id - GIVEN] or self:describe(id)
    known[id] = list
    local has_jumped = list.calls and callee and not callee.is_given and list.calls ~= callee.symbol
    if has_jumped then tables.append(found, list.tail_call) end
    table.move(list, has_jumped and 2 or 1, #list, #found + 1, found)
    callee = list
  end
  return found
end

---@param sampler benchlua.CoreSampler
---@param provenance benchlua.LiveProvenance
---@return benchlua.Namer
function frames.namer(sampler, provenance)
  local self = { core = sampler, callers = {}, names = {}, maps = {}, folders = {} }
  self.provenance = provenance
  self.alike, self.remembered, self.first_with = {}, 0, {}
  self.given, self.given_ids = {}, {}
  self.innermost = setmetatable({}, { __mode = "v" }) -- there is one for every instruction
  return setmetatable(self, Namer)
end

return frames
