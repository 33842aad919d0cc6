-- Where each version of CPython keeps what its frames are read from, in bytes. Up to 3.12 these are
-- facts of its headers. Later versions tell them, at the start of `_PyRuntime`.

local tables = require "benchlua.base.tables"

local layout = {}

---@class benchlua.PythonLayout
---@field minor integer
---@field is_free_threaded boolean?
---@field interpreters integer in the runtime, of the first
---@field runtime_gil integer? or else each interpreter has the address at `gil`
---@field gil integer?
---@field holder integer in the GIL, like `locked`
---@field locked integer
---@field next_interpreter integer in an interpreter, like `threads`
---@field threads integer
---@field next_thread integer in a thread's state, like `pthread` and `frame`
---@field pthread integer
---@field frame integer
---@field hop integer? `frame` leads to a record that has the innermost frame here
---@field caller integer in a frame, like `code`, `position`, `is_entry`, `owner` and `copy`
---@field code integer
---@field position integer
---@field is_entry integer?
---@field owner integer?
---@field copy integer? which of a code's `copies` a thread runs
---@field link_size integer of a frame, as far as those go
---@field file integer in a code object, like the next five
---@field name integer
---@field first_line integer
---@field lines integer
---@field bytecode integer?
---@field copies integer?
---@field type integer in any object
---@field size integer in bytes and in text
---@field bytes integer where the content of bytes begins
---@field flags integer in text
---@field ascii integer where the content of ASCII text begins
---@field wide integer and that of any other

-- stylua: ignore
local V8 = {
  interpreters = 32, runtime_gil = 1152, holder = 8, locked = 16,
  next_interpreter = 0, threads = 8,
  next_thread = 8, pthread = 176, frame = 24,
  caller = 24, code = 32, position = 104,
  file = 104, name = 112, first_line = 40, lines = 120,
  type = 8, size = 16, bytes = 32, flags = 32, ascii = 48, wide = 72,
}
-- stylua: ignore
local V11 = tables.merge(V8, {
  interpreters = 40, runtime_gil = 360, threads = 16,
  pthread = 152, frame = 56, hop = 8,
  caller = 48, position = 56, is_entry = 68,
  file = 112, name = 128, first_line = 72, lines = 136, bytecode = 184,
})
-- stylua: ignore
local V12 = tables.merge(V11, {
  runtime_gil = false, gil = 384, threads = 72,
  pthread = 136, hop = 0,
  caller = 8, code = 0, is_entry = false, owner = 70,
  first_line = 68, bytecode = 192, ascii = 40, wide = 56,
})

local KNOWN = {
  [8] = V8,
  [9] = tables.merge(V8, { runtime_gil = 352 }),
  [10] = tables.merge(V8, { runtime_gil = 352, position = 96 }),
  [11] = V11,
  [12] = V12,
}

---The places of the offsets in `_Py_DebugOffsets`, in words.
-- stylua: ignore
local TOLD = {
  [13] = {
    interpreters = 5, next_interpreter = 8, threads = 9,
    gil = 14, own_gil = 15, locked = 17, holder = 18,
    next_thread = 21, frame = 23, pthread = 24,
    caller = 29, code = 30, position = 31, owner = 33,
    file = 35, name = 37, lines = 38, first_line = 39, bytecode = 43,
    type = 45, size = 65, bytes = 66, flags = 68, ascii = 70,
  },
  [14] = {
    interpreters = 5, next_interpreter = 8, threads = 9,
    gil = 15, own_gil = 16, locked = 18, holder = 19,
    next_thread = 24, frame = 26, pthread = 27,
    caller = 32, code = 33, position = 34, owner = 36, copy = 38,
    file = 40, name = 42, lines = 43, first_line = 44, bytecode = 48, copies = 49,
    type = 51, size = 75, bytes = 76, flags = 78, ascii = 80,
  },
}

local TOLD_SIZE, LARGEST_OFFSET = 81 * 8, 1 << 16

---These offsets lie in a frame, of which the core copies only so much, so each has a lower limit.
local IN_COPIES = { caller = 120, code = 120, position = 120, owner = 127, copy = 124 }

local function from_runtime(places, told)
  if not told or told:sub(1, 8) ~= "xdebugpy" then return nil end
  local found = { is_free_threaded = string.unpack("i8", told, 17) == 1 }
  for name, word in pairs(places) do
    found[name] = string.unpack("i8", told, 8 * word + 1)
    if not math.ult(found[name], (IN_COPIES[name] or LARGEST_OFFSET) + 1) then return nil end
  end
  found.holder, found.locked = found.holder - found.own_gil, found.locked - found.own_gil
  found.wide = found.ascii + 16
  if not found.is_free_threaded then
    found.copy, found.copies = nil, nil
  end
  return math.ult(found.holder, 25) and math.ult(found.locked, 29) and found or nil
end

---@param minor integer the 12 of 3.12
---@param memory benchlua.Memory
---@param runtime integer the address of `_PyRuntime`
---@return benchlua.PythonLayout? # nil if the version is not known
function layout.of(minor, memory, runtime)
  local at = KNOWN[minor]
    or TOLD[minor] and from_runtime(TOLD[minor], memory:read(runtime, TOLD_SIZE))
  if not at then return nil end
  local last_word = math.max(at.caller, at.code, at.position)
  local size = math.max(last_word + 8, (at.owner or at.is_entry or 0) + 1, (at.copy or 0) + 4)
  return tables.merge(at, { minor = minor, link_size = size })
end

return layout
