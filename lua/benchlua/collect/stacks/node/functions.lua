-- Reads a JavaScript function's name, file and lines, from the part that all its closures share.

local core = require "benchlua.core"
local positions = require "benchlua.collect.stacks.node.positions"
local tables = require "benchlua.base.tables"

local functions = {}

local LIBRARY, ANONYMOUS = "[javascript]", "<anonymous>"

---DATA is an offset in a function's shared part, and VARIABLES in a scope. The others are in a
---script.
local DATA, VARIABLES, SOURCE, FILE, FUNCTIONS = 8, 24, 8, 16, 88

---A scope lists its variables' names only if there are fewer than MOST_LISTED. The function's name
---follows within NAME_REACH slots.
local MOST_LISTED, NAME_REACH = 75, 8

---An anonymous function is named after the one around it, if that is among so many before it.
local MOST_SIBLINGS = 64

---@class benchlua.JsFunction
---@field table benchlua.V8Positions of its bytecode
---@field package [any] any

---@class benchlua.JsFunctions
---@field private [any] any
local Functions = {}
Functions.__index = Functions

---Once a function has been compiled without optimizing, it is that code which has the bytecode.
---@param shared integer
---@return integer?
function Functions:bytecode_of(shared)
  local heap, at = self.heap, self.heap.at
  local data = heap:type_of(shared) == at.SHARED and heap:field(shared, DATA) or 0
  if heap:type_of(data) == at.CODE then data = heap:field(data, at.origin) end
  if heap:type_of(data) ~= at.BYTECODE then data = data & 1 == 1 and heap:field(data, 8) or 0 end
  return heap:type_of(data) == at.BYTECODE and data or nil
end

local function path_of(name)
  local path = name and name:match "^file://(/[^?#]*)"
  local function decoded(hex) return string.char(tonumber(hex, 16)) end
  return path and path:gsub("%%(%x%x)", decoded) or name ~= "" and name or nil
end

---Each worker has its own copy of a script, so the lines are kept by the text's checksum.
---Node's own scripts are many, and nobody opens them, so they get no lines.
---@private
function Functions:script(address)
  local heap, known = self.heap, self.scripts[address]
  local source = heap:field(address, SOURCE)
  if known and known.source == source then return known end
  local file = path_of(heap:name(heap:field(address, FILE)))
  local text = not (file or ""):find "^node:" and heap:source(source) or nil
  local key = core.digest(text or "", 0)
  if text and not self.lines[key] then
    self.lines[key] = { 0 }
    for start in text:gmatch "\n()" do
      table.insert(self.lines[key], start - 1)
    end
  end
  known = { source = source, file = file, lines = text and self.lines[key] }
  self.scripts[address] = known
  return known
end

---Apart from numbers, a scope has its variables' names or a table of them, the function's name, and
---the one that V8 has inferred from an assignment. Both may be empty.
---@private
function Functions:own_name(shared)
  local heap, at = self.heap, self.heap.at
  local scope = heap:field(shared, at.scope)
  local count = heap:type_of(scope) == at.SCOPE and heap:field(scope, VARIABLES) >> 32 or -1
  local skipped = count < MOST_LISTED and count or 1
  local slots = count >= 0
      and heap.memory:read(scope - 1 + 8 * (1 + at.locals), 8 * (skipped + count + NAME_REACH))
    or ""
  for start = 1, #slots, 8 do
    local value = string.unpack("i8", slots, start)
    skipped = skipped - (value & 1)
    local name = (value & 1 == 0 or skipped >= 0) and "" or heap:name(value)
    if name ~= "" then return name end
  end
end

---@private
function Functions:table_of(shared)
  local bytecode = self:bytecode_of(shared)
  local bytes = bytecode and self.heap:content(self.heap:field(bytecode, self.heap.at.positions))
  return positions.read(bytes or "", self.heap.at.flag_bits)
end

---A script lists its functions in the order in which they begin.
---@private
function Functions:enclosing_name(shared, script, start)
  local function is_later(position) return (positions.split(position) or 0) > start end
  local list = self.heap:content(self.heap:field(script, FUNCTIONS), 8)
  local own = list:find(string.pack("i8", shared | 3), 1, true) or 0
  for at = own - 8, math.max(1, own - 8 * MOST_SIBLINGS), -8 do
    local other = string.unpack("i8", list, at) & ~2
    local name = self:own_name(other)
    if name and tables.find(self:table_of(other), is_later) then return name .. "." .. ANONYMOUS end
  end
end

---@private
function Functions:read(shared, key)
  local heap, at = self.heap, self.heap.at
  local script = heap:field(shared, at.script)
  if heap:type_of(script) ~= at.SCRIPT or not self:bytecode_of(shared) then return nil end
  local found =
    { key = key, sites = {}, script = self:script(script), table = self:table_of(shared) }
  found.start = found.table[1] and positions.split(found.table[1])
  found.name = self:own_name(shared)
    or found.start and found.script.lines and self:enclosing_name(shared, script, found.start)
    or ANONYMOUS
  return found
end

---If the process has gone, what was last read at the address is used.
---@param shared integer
---@return benchlua.JsFunction? # nil for one that is built in, and for anything else
function Functions:at(shared)
  local at, known = self.heap.at, self.known[shared]
  local head = shared & 7 == 1 and self.heap.memory:read(shared - 1, at.script + 8)
  if not head then return known end
  local key = head:sub(1, 8) .. head:sub(at.scope + 1)
  if known and known.key == key then return known end
  self.known[shared] = self:read(shared, key)
  return self.known[shared]
end

---@param found benchlua.JsFunction? nil gives a frame without a name
---@param character integer? in its script; by default where it begins
---@param is_inlined boolean?
---@return string
function Functions:site(found, character, is_inlined)
  if not found then return self.namer:add_site { library = LIBRARY } end
  character = character or found.start
  local key, script = 2 * (character or -1) + (is_inlined and 1 or 0), found.script
  if found.sites[key] then return found.sites[key] end
  local lines = script.file and character and script.lines
  found.sites[key] = self.namer:add_site {
    name = found.name,
    variant = core.digest(script.file or "", found.start or 0) & 0xffffff,
    library = LIBRARY,
    file = script.file,
    line = lines and positions.count_to(lines, character),
    inlined = is_inlined or nil,
  }
  return found.sites[key]
end

---@param heap benchlua.V8Heap
---@param namer benchlua.Namer
---@return benchlua.JsFunctions
function functions.new(heap, namer)
  local self = { heap = heap, namer = namer, known = {}, scripts = {}, lines = {} }
  return setmetatable(self, Functions)
end

return functions
