-- Reads the file of the `stacks` collector, whose format docs/stacks.md describes.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local json = require "benchlua.base.json"
local shapes = require "benchlua.results.shapes"
local tables = require "benchlua.base.tables"

local stacks = {}

---Of a larger file, only every so many moments are kept, which bounds the memory.
local MOST_BYTES = 8e6

---@class benchlua.Frame
---@field name string?
---@field library string?
---@field start number?
---@field site number?
---@field file string?
---@field line number?
---@field inlined boolean?
---@field calls string?

---@class benchlua.Stack
---@field frames benchlua.Frame[] the innermost first
---@field state "running"|"blocked"
---@field call string? the system call that it is in
---@field wait ("futex"|"disk"|"kernel"|"asleep")?
---@field mutex boolean?
---@field spins boolean?
---@field kernel boolean? it runs there, in a call or a page fault
---@field cut boolean?

---@class benchlua.SampledThread
---@field name string?
---@field program string?
---@field pid number
---@field tid number
---@field rank number?

---@class benchlua.Recording
---@field stacks benchlua.Stack[]
---@field threads benchlua.SampledThread[]
---@field moments {t: number, changes: integer[]}[] `t` counts from the workload's start

---@class benchlua.StacksReader
---@field recording benchlua.Recording
---@field frames benchlua.Frame[]
---@field unread string[] the lines of stacks, until a moment that is kept needs them
---@field stride integer
---@field count integer of moments
---@field pending table<integer, integer> by thread, the changes since the last moment that was kept
local Reader = {}
Reader.__index = Reader

function Reader:stack(id)
  local line = self.unread[id]
  if line then
    self.unread[id] = nil
    self:take(json.decode(line))
  end
  return id == 0 or self.recording.stacks[id]
end

function Reader:keep_moment(t)
  local changes = {}
  for _, thread in ipairs(tables.keys(self.pending)) do
    local stack = self.pending[thread]
    fault.check(self.recording.threads[thread] and self:stack(stack), "changes")
    changes[#changes + 1] = thread
    changes[#changes + 1] = stack
  end
  self.pending = {}
  table.insert(self.recording.moments, { t = t, changes = changes })
end

function Reader:end_moment(t)
  self.count = self.count + 1
  if self.count % self.stride == 0 then self:keep_moment(t) end
end

function Reader:take(entry)
  local recording = self.recording
  fault.check(not shapes.stacks(entry), "shape")
  if entry.t then
    for index = 1, #entry.changes, 2 do
      self.pending[entry.changes[index]] = fault.check(entry.changes[index + 1], "changes")
    end
    self:end_moment(entry.t)
  elseif entry.frame then
    self.frames[entry.frame] = entry
  elseif entry.stack then
    entry.frames = tables.map(
      entry.frames,
      function(id) return fault.check(self.frames[id], "frames") end
    )
    recording.stacks[entry.stack] = entry
  elseif entry.thread then
    fault.check(entry.thread == #recording.threads + 1 and entry.pid and entry.tid, "thread")
    recording.threads[entry.thread] = entry
  end
  recording.started = entry.started or recording.started
end

---In a large file, the two common lines are not decoded if they are as the collector writes them.
function Reader:skim(line)
  local t, changes = line:match '^{"t":([%d.]+),"changes":%[([%d,]*)%]}\n$'
  local id = not t and line:match '^{"stack":(%d+),.*}\n$'
  if id then self.unread[tonumber(id)] = line end
  if not t then return id end
  for thread, stack in changes:gmatch "(%d+),(%d+)" do
    self.pending[tonumber(thread)] = tonumber(stack)
  end
  self:end_moment(fault.check(tonumber(t), "t"))
  return true
end

function Reader:read(line)
  if self.stride > 1 and self:skim(line) or not line:find "%S" then return end
  local entry = json.decode(line)
  if entry or line:sub(-1) == "\n" then self:take(entry) end -- or the collector was cut short
end

---@param path string
---@return benchlua.Recording?
---@return string? problem
function stacks.read(path)
  local file <close>, problem = core.open(path, "r")
  if not file then return nil, problem end
  local recording, number = { stacks = {}, threads = {}, moments = {} }, 0
  local reader = { recording = recording, frames = {}, unread = {}, pending = {}, count = 0 }
  reader.stride = math.max(1, math.ceil(file:seek "end" / MOST_BYTES))
  setmetatable(reader, Reader)
  file:seek "set"
  for line in file:lines "L" do
    number = number + 1
    if not pcall(reader.read, reader, line) then
      return nil, ("line %d of %s is damaged"):format(number, path:match "[^/]*$")
    end
  end
  for _, moment in ipairs(recording.moments) do
    moment.t = moment.t - (recording.started or 0)
  end
  return recording
end

return stacks
