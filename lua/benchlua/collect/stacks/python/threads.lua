-- Finds the state that CPython keeps of a thread. Before 3.11 that has no id of the kernel, and
-- later it may have a stale one after a fork. So this goes by the C library's record of the thread,
-- which lies just above its stack, and has its id.

local procfs = require "benchlua.host.proc.procfs"

local threads = {}

local MOST_STATES = 8192

---Both glibc and musl have the thread's id within so many bytes of their record.
local RECORD_SIZE = 768

---@class benchlua.PythonThread
---@field address integer
---@field pthread integer
---@field gil integer

---The newest come first.
local function list(memory)
  local runtime = memory.runtime
  local at, found, steps = memory.layout, {}, 0
  local interpreter = memory:number(runtime + at.interpreters)
  while interpreter ~= 0 and steps < MOST_STATES do
    local gil = at.runtime_gil and runtime + at.runtime_gil or memory:number(interpreter + at.gil)
    local state = memory:number(interpreter + at.threads)
    while state ~= 0 and steps < MOST_STATES do
      local pthread = memory:number(state + at.pthread)
      found[#found + 1] = { address = state, pthread = pthread, gil = gil }
      state, steps = memory:number(state + at.next_thread), steps + 1
    end
    interpreter, steps = memory:number(interpreter + at.next_interpreter), steps + 1
  end
  return found
end

local function has_id(memory, state, id)
  local record = state and memory:read(state.pthread, RECORD_SIZE) or ""
  for at = 1, #record, 4 do
    if string.unpack("i4", record, at) == id then return true end
  end
  return false
end

---@param memory benchlua.PythonMemory
---@param pointer integer the thread's stack pointer
---@return benchlua.PythonThread? # nil if it runs no Python
function threads.find(memory, pointer)
  local states, above = memory.states or list(memory), nil
  memory.states = states
  for _, state in ipairs(states) do
    if state.pthread > pointer and (not above or state.pthread < above.pthread) then
      above = state
    end
  end
  local id = procfs.own_id(memory.tid)
  -- The main thread's record is not on its stack.
  local oldest = states[#states]
  return has_id(memory, above, id) and above or has_id(memory, oldest, id) and oldest or nil
end

---A thread that a C library has started gets a new state for each call into Python.
---@param memory benchlua.PythonMemory
---@param state benchlua.PythonThread
---@return boolean
function threads.is_stale(memory, state)
  local pthread = memory:read(state.address + memory.layout.pthread, 8)
  return pthread ~= nil and string.unpack("i8", pthread) ~= state.pthread
end

return threads
