-- Finds the globals that a function reads, so that they can be copied to another thread with it. It
-- reads the function's compiled code, whose layout is that of Lua 5.4's ldump.c.

local bytecode = {}

local HEADER_BYTES = 32
local LOADK, GETUPVAL, GETTABUP, GETTABLE, GETFIELD = 3, 9, 11, 12, 14
local INTEGER, FLOAT, SHORT_STRING, LONG_STRING = 3, 19, 4, 20

---@class benchlua.DumpReader
---@field dump string
---@field at integer
local Reader = {}
Reader.__index = Reader

function Reader:take(layout)
  local value
  value, self.at = string.unpack(layout, self.dump, self.at)
  return value
end

---A size has seven bits in each byte, and its last byte has the top bit set.
function Reader:size()
  local size = 0
  repeat
    local byte = self:take "B"
    size = size << 7 | byte & 0x7f
  until byte >= 0x80
  return size
end

function Reader:text() return self:take("c" .. math.max(0, self:size() - 1)) end

---The list is indexed from 0, as the instructions index it.
function Reader:list(read_item)
  local list = {}
  for index = 0, self:size() - 1 do
    list[index] = read_item(self)
  end
  return list
end

function Reader:instruction()
  local bits = self:take "I4"
  return {
    op = bits & 0x7f,
    a = bits >> 7 & 0xff,
    b = bits >> 16 & 0xff,
    c = bits >> 24,
    bx = bits >> 15,
  }
end

function Reader:constant()
  local tag = self:take "B"
  if tag == SHORT_STRING or tag == LONG_STRING then return self:text() end
  return (tag == INTEGER or tag == FLOAT) and self:take "j"
end

---Which upvalue of the enclosing function this one is; false for a local of that function.
function Reader:upvalue()
  local is_local, index = self:take "B" == 1, self:take "Bx"
  return not is_local and index
end

function Reader:prototype()
  local _ = { self:text(), self:size(), self:size(), self:take "c3" } -- source, lines, frame
  local prototype = {}
  prototype.code, prototype.constants = self:list(self.instruction), self:list(self.constant)
  prototype.upvalues, prototype.inner = self:list(self.upvalue), self:list(self.prototype)
  self:take "c4" -- the four lists of debug information, all empty
  return prototype
end

---The instruction at `at` has loaded a table, and this is the field that is read from it next. Lua
---compiles `_G.name` that way, and also a global with a long name or in a very long function.
local function field_after(prototype, at)
  local register, next_one = prototype.code[at].a, prototype.code[at + 1]
  local function replaces_table(step, op)
    return step.op == op and step.a == register and step.b == register
  end
  if replaces_table(next_one, GETFIELD) then return prototype.constants[next_one.c] end
  local last = next_one.op == LOADK and prototype.code[at + 2]
  if last and replaces_table(last, GETTABLE) and last.c == next_one.a then
    return prototype.constants[next_one.bx]
  end
end

local function note_reads(prototype, upvalue, reads)
  for at, step in pairs(prototype.code) do
    if (step.op == GETTABUP or step.op == GETUPVAL) and step.b == upvalue then
      local name = step.op == GETTABUP and prototype.constants[step.c] or "_G"
      reads[name == "_G" and field_after(prototype, at) or name] = true
    end
  end
  for _, inner in pairs(prototype.inner) do
    for index, outer in pairs(inner.upvalues) do
      if outer == upvalue then note_reads(inner, index, reads) end
    end
  end
  return reads
end

---The results are kept, since a collector is copied anew for every run.
local known = setmetatable({}, { __mode = "k" })

---The globals that a function reads, with the functions that it makes.
---@param action function not a C function
---@param upvalue integer the upvalue that holds the globals, as `debug.getupvalue` counts
---@return table<any, true> # "_G" is among them if it uses the whole table, and so may read any
function bytecode.globals_read(action, upvalue)
  local reads = known[action] or {}
  if not reads[upvalue] then
    local reader = setmetatable({ dump = string.dump(action, true), at = HEADER_BYTES + 1 }, Reader)
    known[action], reads[upvalue] = reads, note_reads(reader:prototype(), upvalue - 1, {})
  end
  return reads[upvalue]
end

return bytecode
