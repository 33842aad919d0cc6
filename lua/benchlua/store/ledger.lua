-- ledger.txt holds facts that must be stored before a run ends, such as the iteration numbers that
-- are taken. Each line is a key and a value, and the last line for a key wins. The tasks of a job
-- array share the file.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local folder = require "benchlua.store.folder"
local text = require "benchlua.base.text"

local ledger = {}

---@class benchlua.Ledger
---@field root string the results folder
---@field entries table<string, string>
---@field private path string
---@field private size integer how much of the file is in `entries`
---@field private file file*? while it is being updated
local Ledger = {}
Ledger.__index = Ledger

---Keys and values are percent-encoded, so that no editor or Unicode conversion changes them.
local function encoded(value)
  return (value:gsub("[^%w/.:_-]", function(byte) return ("%%%02x"):format(byte:byte()) end))
end

local function decoded(value)
  return (value:gsub("%%(%x%x)", function(code) return string.char(tonumber(code, 16)) end))
end

local function entry_of(line)
  local key, value = text.without_bom(line):match "^%s*([!-~]+) ([!-~]+)%s*$"
  return key and decoded(key), value and decoded(value)
end

---Reads the lines that have been added since the last update.
---@private
function Ledger:catch_up()
  self.file:seek("set", self.size)
  for line in files.lines(self.file, self.path) do
    local key, value = entry_of(line)
    if key then
      self.entries[key] = value
    elseif not line:find "[\r\n]" then -- a crash has cut it short
      return fault.check(core.truncate(self.file, self.size))
    elseif line:find "%S" then
      fault.raise("%s is damaged: restore it, or remove it", self.path)
    end
    self.size = self.size + #line
    if not line:find "\n" and self.file:seek "end" then self:write "\n" end
  end
end

---@private
function Ledger:write(bytes)
  local ok, problem = self.file:write(bytes)
  if ok then
    ok, problem = self.file:flush()
  end
  if not ok then fault.raise("cannot write %s: %s", self.path, problem) end
  self.size = self.size + #bytes
end

---Call it only inside `update`.
---@param key string
---@param value string
function Ledger:put(key, value)
  self.file:seek "end"
  self:write(("%s %s\n"):format(encoded(key), encoded(value)))
  self.entries[key] = value
end

---Calls `action` with `entries` up to date, while no other benchlua can add to them.
---@param action function
---@return any # what it returns
function Ledger:update(action)
  local file <close> = fault.check(core.open(self.path, "a+"))
  folder.await_lock(file)
  self.file = file
  self:catch_up()
  return action()
end

---@param root string
---@return benchlua.Ledger
function ledger.new(root)
  return setmetatable({ root = root, path = root .. "/ledger.txt", entries = {}, size = 0 }, Ledger)
end

---Reads a folder's entries without changing or locking it.
---@param root string
---@return table<string, string>
function ledger.read(root)
  local entries = {}
  for line in (files.read_stored(root .. "/ledger.txt") or ""):gmatch "[^\n]+" do
    local key, value = entry_of(line)
    if key then entries[key] = value end
  end
  return entries
end

return ledger
