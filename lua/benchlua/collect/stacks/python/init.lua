-- Finds CPython in a sampled process, and reads each thread's frames from its memory.

local files = require "benchlua.base.files"
local frames = require "benchlua.collect.stacks.python.frames"
local futex_of = require("benchlua.host.proc.task").futex
local layout = require "benchlua.collect.stacks.python.layout"
local memory_of = require("benchlua.collect.stacks.memory").of
local threads = require "benchlua.collect.stacks.python.threads"

local python = {}

---This is CHAIN_BESIDE of core/sampler/chain.h. So many bytes of the GIL precede the copied frames.
local BESIDE = 32

---The GIL with its mutexes and conditions takes less than this.
local GIL_SIZE = 256

---The state of a running thread is looked for ever more rarely, but at least once in so many
---moments.
local RAREST_SEARCH = 16

local UNKNOWN_VERSION = "%s is shown with its C functions only, because benchlua reads the frames "
  .. "of CPython 3.8 to 3.14"

---@class benchlua.PythonReader : benchlua.Reader
---@field frames benchlua.PythonFrames
---@field private [any] any
local Reader = {}
Reader.__index = Reader

---@return benchlua.PythonMemory?
local function open(task, space, path, name)
  local function export(symbol) return space:export(path, symbol) end
  local runtime, version = export "_PyRuntime", export "Py_Version" -- the latter from 3.11
  local memory = memory_of(task) --[[@as benchlua.PythonMemory]]
  local minor = version and memory:number(version, "I4") >> 16 & 255
    or math.tointeger(name:match "python3%.(%d+)")
  local at = runtime and minor and layout.of(minor, memory, runtime)
  if not at then return nil end
  memory.layout, memory.runtime, memory.codes = at, runtime, {}
  memory.types =
    { code = export "PyCode_Type", text = export "PyUnicode_Type", bytes = export "PyBytes_Type" }
  return memory
end

---@private
function Reader:recognize(task, space)
  for _, path in ipairs(space:files()) do
    local _, name = files.split(path)
    local mark = (name:find "^python" or name:find "^libpython")
      and space:export(path, "PyCode_Type")
    if mark and task:read(mark, 1) then
      local memory = open(task, space, path, name)
      self.version_note = self.version_note or not memory and UNKNOWN_VERSION:format(name) or nil
      self.frames.interpreters[name] = true
      return memory
    end
  end
end

---@private
function Reader:memory_of(entry, snapshot)
  local process = entry.process
  if process.python_in ~= snapshot.program then
    process.python_in, process.python, process.files = snapshot.program, nil, nil
  end
  if not process.python and process.files ~= snapshot.files then
    process.files, process.python = snapshot.files, self:recognize(entry.handle, process.space)
  end
  local memory = process.python
  if entry.python and entry.python.memory ~= memory then entry.python = entry.handle:chain(nil) end
  if not memory then return nil end
  entry.python = entry.python or { memory = memory, gap = 1, due = 0 }
  if memory.moment ~= self.moment then
    memory.moment, memory.checked, memory.states = self.moment, {}, nil
  end
  memory.task, memory.tid = entry.handle, entry.tid
  return memory
end

---Has the thread's frames copied with each sample from now on, and returns them as they are now.
---@private
function Reader:attach(thread, memory, pointer)
  local at, state = memory.layout, threads.find(memory, pointer)
  thread.state, thread.gap = state, state and 1 or math.min(RAREST_SEARCH, 2 * thread.gap)
  thread.due = self.moment + thread.gap
  return memory.task:chain(state and {
    root = state.address + at.frame,
    hop = at.hop,
    next = at.caller,
    size = at.link_size,
    beside = state.gil,
  })
end

local function gil_role(at, state, futex, gil)
  if futex and math.ult(futex - state.gil, GIL_SIZE) then return "waits" end
  local is_locked = string.unpack("i4", gil, at.locked + 1) == 1
  return is_locked and string.unpack("i8", gil, at.holder + 1) == state.address and "holds" or nil
end

function Reader:begin_moment() self.moment = self.moment + 1 end

---@param entry table the sampler's entry for the thread
---@param snapshot table gets its `python_ids` and `gil`
---@param is_blocked boolean then it is still where it was, and may be read late
function Reader:read(entry, snapshot, is_blocked)
  local memory = snapshot.sites and self:memory_of(entry, snapshot)
  if not memory then return nil end
  local thread, links = entry.python, snapshot.links or ""
  if #links <= BESIDE or not thread.state or threads.is_stale(memory, thread.state) then
    if not is_blocked and self.moment < thread.due then return nil end
    links = self:attach(thread, memory, snapshot.pointer) or ""
    if not is_blocked or links == "" then return nil end
  end
  local futex = is_blocked and snapshot.call == "futex" and futex_of(snapshot.syscall)
  snapshot.gil = gil_role(memory.layout, thread.state, futex and tonumber(futex), links)
  snapshot.python_ids = self.frames:ids_of(memory, links:sub(BESIDE + 1))
end

---@return benchlua.PythonReader
function python.reader() return setmetatable({ frames = frames.new(), moment = 0 }, Reader) end

return python
