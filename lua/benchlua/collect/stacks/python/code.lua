-- Reads a function's name, file and lines from a running CPython. The program goes on meanwhile,
-- so an address may hold anything by now: each object must have its type and a likely size.

local code = {}

local LONGEST_TEXT = 4096

---The low bits of a reference may be tags.
local TAGS = 3

---One process, through one of its threads, at one moment.
---@class benchlua.PythonMemory : benchlua.Memory
---@field tid integer
---@field layout benchlua.PythonLayout
---@field runtime integer the address of `_PyRuntime`
---@field types {code: integer?, text: integer?, bytes: integer?} those of the type objects
---@field codes table<integer, benchlua.PythonCode?> by their addresses
---@field checked table<integer, true> those that have been read at this moment
---@field states benchlua.PythonThread[]?

---@class benchlua.PythonCode
---@field name string
---@field file string
---@field first_line integer
---@field lines string
---@field path string?
---@field [integer] string? the id of the line at a position
---@field key string tells it from another that has taken its address

local function word(bytes, offset) return (string.unpack("i8", bytes, offset + 1)) end

local function read_head(memory, address, size, kind)
  local head = memory:read(address, size)
  return head and word(head, memory.layout.type) == memory.types[kind] and head or nil
end

local function read_bytes(memory, address)
  local at = memory.layout
  local head = read_head(memory, address, at.size + 8, "bytes")
  return head and memory:read(address + at.bytes, word(head, at.size))
end

---Python keeps the bytes of a path that is not UTF-8 as lone surrogates.
local function encode(character)
  local is_text = character >= 32 and character <= 0x10ffff and character & ~0x7ff ~= 0xd800
  return is_text and utf8.char(character) or "?"
end

local function read_text(memory, address)
  local at = memory.layout
  local head = read_head(memory, address, math.max(at.size, at.flags) + 8, "text")
  if not head then return nil end
  local flags = word(head, at.flags) >> (at.is_free_threaded and at.minor >= 14 and 8 or 2)
  local length, width, is_compact = word(head, at.size), flags & 7, flags & 8 ~= 0
  if not is_compact or not math.ult(length, LONGEST_TEXT) or width == 3 or width > 4 then
    return nil
  end
  local start = flags & 16 ~= 0 and at.ascii or at.wide
  local content = width > 0 and memory:read(address + start, length * width)
  if not content then return nil end
  if width == 1 and not content:find "[^ -~]" then return content end
  return (
    content:gsub(
      ("."):rep(width),
      function(unit) return encode(string.unpack("I" .. width, unit)) end
    )
  )
end

---If the process has gone, what was last read at the address is used.
local function read_code(memory, address, known)
  local at = memory.layout
  local head = memory:read(address, math.max(at.file, at.name, at.lines, at.first_line) + 8)
  if not head then return known end
  if word(head, at.type) ~= memory.types.code then return nil end
  local name, file, table = word(head, at.name), word(head, at.file), word(head, at.lines)
  local first_line = string.unpack("i4", head, at.first_line + 1)
  local key = string.pack("i8i8i8i4", name, file, table, first_line)
  if known and known.key == key then return known end
  local found = { key = key, first_line = first_line, lines = read_bytes(memory, table) }
  found.name, found.file = read_text(memory, name), read_text(memory, file)
  return found.name and found.file and found.lines and found or nil
end

---Without a GIL, each thread runs a copy of the bytecode.
local function bytecode_of(memory, address, link)
  local at = memory.layout
  local copy = at.copy and string.unpack("i4", link, at.copy + 1) or 0
  if copy <= 0 then return address + at.bytecode end
  return memory:number(memory:number(address + at.copies) + 8 * (1 + copy))
end

local function position_of(memory, address, link)
  local at = memory.layout
  if at.bytecode then return (word(link, at.position) - bytecode_of(memory, address, link)) // 2 end
  local last = string.unpack("i4", link, at.position + 1)
  return at.minor == 10 and last or last // 2
end

---@param memory benchlua.PythonMemory
---@param link string the bytes of a frame
---@return benchlua.PythonCode?
---@return integer position in it, in units of two bytes
function code.of_frame(memory, link)
  local address = word(link, memory.layout.code) & ~TAGS
  if not memory.checked[address] then
    memory.checked[address] = true
    memory.codes[address] = read_code(memory, address, memory.codes[address])
  end
  return memory.codes[address], position_of(memory, address, link)
end

return code
