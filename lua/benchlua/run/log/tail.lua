-- Reads the new lines of a file that a program is writing, in bounded memory.

local core = require "benchlua.core"
local files = require "benchlua.base.files"
local interrupts = require "benchlua.base.interrupts"
local tables = require "benchlua.base.tables"
local template = require "benchlua.model.template"
local terminal = require "benchlua.base.terminal"
local text = require "benchlua.base.text"

local tail = {}

local CHUNK = 1 << 16

---A longer line is taken in pieces.
local LONGEST_LINE = 1 << 12

---This many of the last bytes read are remembered. If they change, the file has been rewritten.
local SEAM = 64

---@class benchlua.Tail
---@field path string
---@field is_present boolean?
---@field offset integer the bytes that have been read or skipped
---@field package is_log boolean? it is the user's file, and not the run's output
---@field package stamp string?
---@field package inode string?
---@field package seam string
---@field package pending string the line that is not finished
local Tail = {}
Tail.__index = Tail

local function has(lines, byte) return lines:find(byte, 1, true) end

local function shown(lines)
  if not has(lines, "\27") and not has(lines, "\b") then return lines end
  local screen = terminal.new()
  return screen:feed(lines) .. screen:finish()
end

local function bytes_before(file, offset)
  file:seek("set", math.max(0, offset - SEAM))
  return file:read(math.min(offset, SEAM)) or ""
end

local function go_to(self, file, offset)
  self.offset, self.seam, self.pending = offset, bytes_before(file, offset), ""
end

---A log is opened even if it looks unchanged, as over NFS only opening it shows another machine's
---writes.
---@return file*? # at the first new byte
---@return integer size
local function open(self)
  local stamp = core.stamp(self.path)
  if stamp == self.stamp and not self.is_log then return nil, 0 end
  local file = stamp and core.open(self.is_log and core.realpath(self.path) or self.path, "r")
  self.stamp, self.is_present = stamp, file ~= nil
  if not (file and stamp) then return nil, 0 end
  local inode, size = stamp:match "%S+", file:seek "end"
  if inode ~= self.inode or size < self.offset or bytes_before(file, self.offset) ~= self.seam then
    go_to(self, file, 0)
  end
  self.inode = inode
  return file, size
end

---Each version of a line that a carriage return overwrites is a line of its own.
local function complete_lines(self, chunk)
  local lines = self.pending .. (self.offset == 0 and text.without_bom(chunk) or chunk)
  self.offset, self.seam = self.offset + #chunk, (self.seam .. chunk:sub(-SEAM)):sub(-SEAM)
  if has(lines, "\r") then lines = lines:gsub("\r\n?", "\n") end
  local rest = lines:match("^.*\n()", math.max(1, #lines - LONGEST_LINE))
    or #lines > LONGEST_LINE and #lines + 1
    or 1
  self.pending = lines:sub(rest)
  return shown(lines:sub(1, rest - 1))
end

---Calls `take` with batches of the new lines, as a terminal would show them.
---@param take fun(lines: string, after_gap: boolean?): boolean? true skips to the last batch
---@return integer # how many bytes were new
function Tail:read(take)
  local file <close>, size = open(self)
  local from, after_gap = self.offset, false
  while file and self.offset < size and not interrupts.signal() do
    local chunk = file:read(math.min(CHUNK, size - self.offset))
    if not chunk then break end
    after_gap = take(complete_lines(self, chunk), after_gap) and size - self.offset > CHUNK or false
    if after_gap then
      file:seek("set", size - CHUNK)
      go_to(self, file, size - CHUNK + #(file:read(LONGEST_LINE) or ""):match "^[^\n]*")
    end
  end
  return self.offset - from
end

---@return string # the line that is being written
function Tail:unfinished() return shown(self.pending) end

---Starts at the end of the file, because what it holds already comes from an earlier run.
local function new(path, is_log)
  local self = { path = path, is_log = is_log, offset = 0, seam = "", pending = "" }
  local file <close>, size = open(self)
  if file then go_to(self, file, size) end
  return setmetatable(self, Tail)
end

---Call it before the workload starts.
---@param log string? a file with {axis} in its name, in place of the run's output
---@param run {params: benchlua.Params, cwd: string, output: string[]} as collectors know it
---@return benchlua.Tail[]
function tail.of(log, run)
  if not log then
    return tables.map(run.output, function(path) return new(path) end)
  end
  return { new(files.absolute(template.text(log, run.params), run.cwd), true) }
end

return tail
