-- Reads the names that a JIT compiler gives its code in /tmp/perf-PID.map, as lines of "START SIZE
-- NAME". The folder and the pid are those that the process sees in its container. Anyone may have
-- put that file there, so it is not trusted.

local core = require "benchlua.core"
local lfs = require "lfs"
local procfs = require "benchlua.host.proc.procfs"

local jit = {}

local MOST_BYTES, MOST_ENTRIES, LARGEST_FUNCTION = 32 << 20, 400000, 1 << 20
local PAGE_BITS = 14 -- entries are kept by their address, shifted by this

---@class benchlua.JitMap
---@field private [any] any
local Map = {}
Map.__index = Map

---Reads what has been added to the file.
---@private
function Map:update()
  if not self.folder then return end
  local file <close>, facts = core.open_map(self.folder, self.name)
  if not file or facts.size <= self.read then return end
  -- An older one was left by another process with this id.
  if facts.modification < self.since or facts.uid ~= self.owner and facts.uid ~= 0 then return end
  file:seek("set", self.read)
  local added = file:read(math.min(facts.size, MOST_BYTES) - self.read) or ""
  local from = 1
  while self.entries < MOST_ENTRIES do
    local ending = added:find("\n", from, true)
    if not ending then break end
    self:add(added:sub(from, math.min(ending - 1, from + 1000)))
    from = ending + 1
  end
  self.read = (self.entries >= MOST_ENTRIES or facts.size >= MOST_BYTES) and math.huge
    or self.read + from - 1
end

---@private
function Map:add(line)
  local first, length, name = line:gsub("%f[%w]0x", "", 2):match "^(%x+) +(%x+) +(.+)"
  self.entries = self.entries + 1
  local start, size = tonumber(first or "0", 16), tonumber(length or "0", 16)
  if start <= 0 or size <= 0 or size > LARGEST_FUNCTION then return end
  local entry = { start, size, name }
  for page = start >> PAGE_BITS, (start + size - 1) >> PAGE_BITS do
    self.pages[page] = self.pages[page] or {}
    table.insert(self.pages[page], entry)
    self.entries = self.entries + 1
  end
end

---Code that was replaced has two names, and the file does not tell which one held when.
---@param address integer
---@return string? name
---@return integer? start
function Map:find(address)
  self:update()
  local found
  for _, entry in ipairs(self.pages[address >> PAGE_BITS] or {}) do
    if math.ult(address - entry[1], entry[2]) then
      if found and found[3] ~= entry[3] then return nil end
      found = entry
    end
  end
  if found then return found[3], found[1] end
end

---Whether the map may still be written, as Java's is at its end. One that has entries is kept up to
---date already.
---@return boolean
function Map:may_come() return self.entries == 0 end

local function open_folder(path, folders)
  local facts = lfs.attributes(path)
  if not facts or facts.mode ~= "directory" then return nil end
  local key = facts.dev .. ":" .. facts.ino
  folders[key] = folders[key] or io.open(path)
  return folders[key]
end

---@param process {pid: integer, owner: integer?, born: number} born as by `os.time`
---@param folders table<string, file*> shared by all the maps; the caller closes them
---@return benchlua.JitMap
function jit.map(process, folders)
  local own_pid = procfs.own_id(process.pid)
  local self = { name = ("perf-%s.map"):format(own_pid), read = 0, entries = 0, pages = {} }
  self.folder = open_folder(("/proc/%d/root/tmp"):format(process.pid), folders)
    or open_folder("/tmp", folders)
  self.owner, self.since = process.owner, process.born - 2 -- both times are coarse
  return setmetatable(self, Map)
end

return jit
