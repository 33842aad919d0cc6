-- Reads the stacks.jsonl that the `stacks` collector writes.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local json = require "benchlua.base.json"
local shapes = require "benchlua.store.shapes"
local tables = require "benchlua.base.tables"

local stacks = {}

---A moment is one sample of all threads. To bound the memory, a file over MOST_BYTES is thinned out
---after its first FEW_MOMENTS.
local MOST_BYTES, FEW_MOMENTS = 2e6, 300

---@class benchlua.Frame
---@field name string?
---@field library string?
---@field start number?
---@field site number?
---@field variant integer?
---@field file string?
---@field line number?
---@field inlined boolean?
---@field calls string?

---@class benchlua.Stack
---@field frames benchlua.Frame[] the innermost first
---@field state "running"|"blocked"
---@field call string? the system call that it is in
---@field wait ("futex"|"disk"|"kernel"|"asleep"|"parked"|"ready")?
---@field mutex boolean?
---@field gil ("holds"|"waits")?
---@field spins boolean?
---@field kernel boolean? it runs there, in a call or a page fault
---@field cut boolean?

---@class benchlua.SampledThread
---@field name string?
---@field program string?
---@field pid number
---@field tid number
---@field goroutine number?
---@field rank number?

---@class benchlua.Recording
---@field stacks benchlua.Stack[]
---@field threads benchlua.SampledThread[]
---@field started number? when the workload did, on the collector's clock
---@field moments {t: number, changes: integer[]}[] `t` counts from the workload's start

---@class benchlua.StacksReader
---@field recording benchlua.Recording
---@field frames benchlua.Frame[]
---@field unread {frame: string[], stack: string[]} lines that are decoded only if they are needed
---@field stride integer one moment in this many is kept
---@field count integer the moments read so far
---@field pending table<integer, integer> by thread, the changes since the last moment that was kept
local Reader = {}
Reader.__index = Reader

---@param kind "frame"|"stack"
function Reader:need(kind, id)
  local line = self.unread[kind][id]
  if line then
    self.unread[kind][id] = nil
    self:take(json.decode(line))
  end
  return fault.check((kind == "frame" and self.frames or self.recording.stacks)[id], kind)
end

function Reader:keep_moment(t)
  local changes = {}
  for _, thread in ipairs(tables.keys(self.pending)) do
    local stack = self.pending[thread]
    fault.check(
      self.recording.threads[thread] and (stack == 0 or self:need("stack", stack)),
      "changes"
    )
    changes[#changes + 1] = thread
    changes[#changes + 1] = stack
  end
  self.pending = {}
  table.insert(self.recording.moments, { t = t, changes = changes })
end

function Reader:end_moment(t)
  self.count = self.count + 1
  if self.count <= FEW_MOMENTS or self.count % self.stride == 0 then self:keep_moment(t) end
end

function Reader:take(entry)
  local recording = self.recording
  fault.check(not shapes.stacks(entry), "shape")
  setmetatable(entry, nil) -- it would cost a table for each line
  if entry.t then
    for index = 1, #entry.changes, 2 do
      self.pending[entry.changes[index]] = fault.check(entry.changes[index + 1], "changes")
    end
    self:end_moment(entry.t)
  elseif entry.frame then
    self.frames[entry.frame] = entry
  elseif entry.stack then
    entry.frames = tables.map(entry.frames, function(id) return self:need("frame", id) end)
    recording.stacks[entry.stack] = entry
  elseif entry.thread then
    fault.check(entry.thread == #recording.threads + 1 and entry.pid and entry.tid, "thread")
    recording.threads[entry.thread] = entry
  end
  recording.started = entry.started or recording.started
end

---Reads a common line of a large file without the JSON decoder, which is slow. Returns false or nil
---for any other line.
function Reader:skim(line)
  local t, changes = line:match '^{"t":([%d.]+),"changes":%[([%d,]*)%]}\n$'
  if not t then
    local kind, id = line:match '^{"(%a+)":(%d+),.*}\n$'
    if self.unread[kind] then self.unread[kind][tonumber(id)] = line end
    return self.unread[kind]
  end
  for thread, stack in changes:gmatch "(%d+),(%d+)" do
    self.pending[tonumber(thread)] = tonumber(stack)
  end
  self:end_moment(fault.check(tonumber(t), "t"))
  return true
end

---Decoded frames by their text. A program's runs share their frames, and in a short run those are
---most of the file.
local known_frames = setmetatable({}, { __mode = "v" })

function Reader:read(line)
  if self.stride > 1 and self:skim(line) or not line:find "%S" then return end
  local id, frame = line:match '^{"frame":([1-9]%d*)(,.*\n)'
  if frame and known_frames[frame] then
    self.frames[tonumber(id)] = known_frames[frame]
    return
  end
  local entry = json.decode(line)
  -- A last line with no newline may be incomplete, because the collector was stopped.
  if entry or line:sub(-1) == "\n" then self:take(entry) end
  if frame then known_frames[frame] = entry end
end

---@param path string
---@return benchlua.Recording?
---@return string? problem
function stacks.read(path)
  local file <close>, problem = core.open(path, "r")
  if not file then return nil, problem end
  local recording, number = { stacks = {}, threads = {}, moments = {} }, 0
  local reader = { recording = recording, frames = {}, pending = {}, count = 0 }
  reader.unread = { frame = {}, stack = {} }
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
