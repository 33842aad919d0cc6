-- Writes a sampler's moments to NAME.jsonl and NAME.folded. Naming code can take far longer than a
-- sample, so moments wait in a backlog until the caller finds the time.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local json = require "benchlua.base.json"
local patience = require "benchlua.base.patience"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local profile = {}

---Reading the debug information of one very large library may take so many seconds.
local NAMING_TIME = 60

---These are rough sizes in memory of a change in the backlog, of a stack there, and of a
---definition.
local CHANGE_SIZE, STACK_SIZE, DEFINITION_SIZE = 40, 400, 100

---None of these holds users' text, so their values need no escaping.
local STACK_KEYS = { "state", "call", "wait", "address", "mutex", "spins", "kernel", "gil", "cut" }

---@class benchlua.LiveProfile
---@field moments integer
---@field threads integer written so far
---@field size integer roughly the bytes that it takes, in memory and in its file together
---@field private [any] any
local Profile = {}
Profile.__index = Profile

---@private
function Profile:put(...)
  self.file = self.file or fault.check(io.open(self.stem .. ".jsonl", "w"))
  fault.check(self.file:write(...))
end

---Gives equal values one id, and defines it on first use. Only their checksums are kept.
---@private
function Profile:define(kind, members)
  local defined, key = self.defined[kind], core.digest(members, 0)
  if not defined[key] then
    self.counts[kind] = self.counts[kind] + 1
    defined[key] = self.counts[kind]
    self.size = self.size + DEFINITION_SIZE + #members
    self:put('{"', kind, '":', defined[key], ",", members, "}\n")
  end
  return defined[key]
end

---Numbers texts from 1. The list maps both ways.
local function intern(list, value)
  if not list[value] then
    list[#list + 1] = value
    list[value] = #list
  end
  return list[value]
end

local function members_of(value) return json.encode(value):sub(2, -2) end

local function folded_word(name) return (text.line(name):gsub(";", ":")) end

---@private
function Profile:word_of(frame)
  local name = frame.name or frame.start and ("%s+0x%x"):format(frame.library, frame.start)
  return intern(self.words, folded_word(name or frame.library))
end

---@private
function Profile:frame_id(frame)
  if not self.ids[frame] then
    local id = self:define("frame", members_of(frame))
    self.ids[frame], self.labels[id] = id, frame.address and "#" .. id or self:word_of(frame)
    self.unnamed[id] = frame.address and frame
  end
  return self.ids[frame]
end

---A line of the folded file, as the numbers of its words. Many stacks share one.
---@private
function Profile:path_id(frame_ids, wait)
  local words = {}
  for index = #frame_ids, 1, -1 do
    words[#words + 1] = self.labels[frame_ids[index]]
  end
  local last = wait and "[blocked: " .. wait .. "]" or not words[1] and "[unknown]"
  words[#words + 1] = last and intern(self.words, last) or nil
  return intern(self.paths, table.concat(words, ";"))
end

---@private
function Profile:stack_id(stack)
  local checksum = self.sampler:checksum(stack)
  if not self.stack_ids[checksum] then
    local ids = tables.map(
      self.sampler:frames(stack),
      function(frame) return self:frame_id(frame) end
    )
    local members = { '"frames":[' .. table.concat(ids, ",") .. "]" }
    for _, key in ipairs(STACK_KEYS) do
      local value = stack[key]
      members[#members + 1] = value
        and (value == true and '"%s":%s' or '"%s":"%s"'):format(key, value)
    end
    local id = self:define("stack", table.concat(members, ","))
    self.stack_ids[checksum], self.path_of[id] = id, self:path_id(ids, stack.wait)
  end
  return self.stack_ids[checksum]
end

---Adds the time since its last change to the stack that a thread had.
---@private
function Profile:weigh(id)
  local entry = self.living[id]
  local weights = self.weights[entry.program]
  if entry.stack then tables.add(weights, self.path_of[entry.stack], self.last - entry.since) end
  entry.since = self.last
  return entry
end

---@private
function Profile:thread_id(thread)
  if not self.ids[thread] then
    self.threads = self.threads + 1
    self.ids[thread] = self.threads
    self:put('{"thread":', self.threads, ",", members_of(thread), "}\n")
  end
  local id = self.ids[thread]
  if not self.living[id] then -- it is new, or back, as those of Go come and go
    local program = folded_word(thread.program or "?")
    self.weights[program] = self.weights[program] or {}
    self.living[id] = { program = program }
  end
  return id
end

---@private
function Profile:write_moment(moment)
  local changes = {}
  for index, thread in ipairs(moment.threads) do
    local id, stack = self:thread_id(thread), moment.stacks[index]
    local stack_id = stack and self:stack_id(stack) or 0
    local entry = self:weigh(id)
    if stack_id ~= entry.stack then changes[#changes + 1] = id .. "," .. stack_id end
    entry.stack, self.living[id] = stack_id, stack and entry or nil
  end
  self.last = moment.time
  local time = moment.time - self.began
  local line = ('{"t":%.6f,"changes":[%s]}\n'):format(time, table.concat(changes, ","))
  self.size = self.size + #line - moment.size
  self:put(line)
end

---@param moment benchlua.LiveMoment
function Profile:add(moment)
  local size = STACK_SIZE + CHANGE_SIZE * #moment.stacks
  for _, stack in ipairs(moment.stacks) do
    if stack and not self.counted[stack] then
      self.counted[stack], size = true, size + STACK_SIZE + 2 * #stack.sites
    end
  end
  self.moments, self.size = self.moments + 1, self.size + size
  self.backlog[self.moments] =
    { time = moment.time, threads = moment.threads, stacks = moment.stacks, size = size }
end

---Works off the backlog: two moments, so that it shrinks, and more until `deadline`.
---@param deadline number?
function Profile:write(deadline)
  local least = self.written + 2
  while self.written < self.moments do
    if core.now() > self.asked + NAMING_TIME / 2 then
      patience.ask(NAMING_TIME)
      self.asked = core.now()
    end
    self.written = self.written + 1
    self:write_moment(self.backlog[self.written])
    self.backlog[self.written] = nil
    if deadline and self.written >= least and core.now() > deadline then return end
  end
end

---Rewrites the frames of generated code whose map was written only after them.
---@private
function Profile:add_late_names()
  local path = self.stem .. ".jsonl"
  local file <close> = fault.check(io.open(path .. ".new", "w"))
  for line in io.lines(path, "L") do
    local id = math.tointeger(line:match '^{"frame":(%d+),')
    local frame = self.unnamed[id] and self.sampler:named_late(self.unnamed[id])
    if id and frame then self.labels[id] = self:word_of(frame) end
    fault.check(file:write(frame and ('{"frame":%d,%s}\n'):format(id, members_of(frame)) or line))
  end
  fault.check(file:flush())
  fault.check(os.rename(path .. ".new", path))
end

---@private
function Profile:write_folded()
  local file <close> = fault.check(io.open(self.stem .. ".folded", "w"))
  for id in pairs(self.living) do
    self:weigh(id)
  end
  for _, program in ipairs(tables.keys(self.weights)) do
    local weights = {}
    for path, weight in pairs(self.weights[program]) do
      local words = self.paths[path]:gsub(
        "#(%d+)",
        function(id) return self.labels[tonumber(id)] end
      )
      tables.add(weights, intern(self.paths, words), weight)
    end
    for _, path in ipairs(tables.keys(weights)) do
      local line = self.paths[path]:gsub(
        "%d+",
        function(word) return self.words[tonumber(word)] end
      )
      local milliseconds = math.max(1, math.floor(weights[path] * 1000 + 0.5))
      fault.check(file:write(program, ";", line, " ", milliseconds, "\n"))
    end
  end
  fault.check(file:flush())
end

---Writes all that is left.
---@param started number when the workload started
function Profile:finish(started)
  self.asked = -math.huge -- the wait for a collector begins anew when the workload ends
  self:write()
  self:put(('{"started":%.6f}\n'):format(started - self.began))
  fault.check(self.file:close())
  if next(self.unnamed) then self:add_late_names() end
  self:write_folded()
  self.sampler.provenance:write(self.stem .. ".code.json")
end

---@param sampler benchlua.Sampler
---@param stem string the files' path, without the extension
---@return benchlua.LiveProfile
function profile.new(sampler, stem)
  local self = { sampler = sampler, stem = stem, began = core.now(), asked = -math.huge }
  self.last, self.moments, self.written, self.threads, self.size = self.began, 0, 0, 0, 0
  self.backlog, self.unnamed, self.defined = {}, {}, { frame = {}, stack = {} }
  self.counts, self.words, self.paths, self.path_of = { frame = 0, stack = 0 }, {}, {}, {}
  self.labels, self.living, self.weights, self.stack_ids = {}, {}, {}, {}
  self.ids, self.counted = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "k" })
  return setmetatable(self, Profile)
end

return profile
