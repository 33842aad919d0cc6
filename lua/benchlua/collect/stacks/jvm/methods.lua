-- Reads a Java method's name, file and lines. Classes are unloaded while the program goes on, so
-- an address counts as a method only if it leads to a class and to names.

local core = require "benchlua.core"

local methods = {}

methods.FIELDS = [[Method._constMethod ConstMethod._constants ConstMethod._constMethod_size
  ConstMethod._flags ConstMethod._code_size ConstMethod._name_index ConstMethod._signature_index
  ConstantPool._length ConstantPool._pool_holder ConstantPool._source_file_name_index Klass._name
  Symbol._length Symbol._body]]

local LIBRARY, HAS_LINES, LONGEST_NAME = "[java]", 1, 1024

---@class benchlua.JavaMethod
---@field code integer the address of its bytecode
---@field size integer of that
---@field package [any] any

---@class benchlua.JavaMethods
---@field private [any] any
local Methods = {}
Methods.__index = Methods

---Decodes a number of HotSpot's compressed streams. From JDK 20 they avoid the byte 0.
---@param bytes string
---@param at integer
---@return integer value
---@return integer next
function Methods:decode(bytes, at)
  local LAST_BELOW, value = 192, 0
  for index = 0, 4 do
    local byte = bytes:byte(at + index) or self.least_byte
    value = value + (byte - self.least_byte << 6 * index)
    if byte < LAST_BELOW then return value, at + index + 1 end
  end
  return value, at + 5
end

---@private
function Methods:symbol(address)
  local length = self.vm:get("Symbol._length", address)
  local name = length <= LONGEST_NAME
    and self.memory:read(address + self.vm:offset "Symbol._body", length)
  return name and name:match "^[^%c]+$" or nil
end

---@private
function Methods:constant(pool, index)
  if index == 0 or index >= self.vm:get("ConstantPool._length", pool) then return nil end
  return self:symbol(self.memory:number(pool + self.vm.sizes.ConstantPool + 8 * index))
end

---The JVM knows a source file only by its name, so its folder is taken to be that of the package.
---@private
function Methods:read(address, head)
  local vm = self.vm
  local pool = vm:get("ConstMethod._constants", head)
  local class = self:symbol(vm:get("Klass._name", vm:get("ConstantPool._pool_holder", pool)))
  local name = self:constant(pool, vm:get("ConstMethod._name_index", head))
  if not (class and name) then return nil end
  local signature = self:constant(pool, vm:get("ConstMethod._signature_index", head))
  local file = self:constant(pool, vm:get("ConstantPool._source_file_name_index", pool))
  local method = { head = head, sites = {}, code = address + #head }
  method.name = class:gsub("%+0x%x+$", ""):gsub("/", ".") .. "." .. name
  method.file = file and (class:match "^.*/" or "") .. file
  method.variant = core.digest(signature or "", 0) & 0xffffff
  method.size = vm:get("ConstMethod._code_size", head)
  method.is_glue = class:find("$$Lambda", 1, true) or class:find "^java/lang/invoke/.*%+0x"
  local rest = 8 * vm:get("ConstMethod._constMethod_size", head) - #head - method.size
  local has_lines = vm:get("ConstMethod._flags", head) & HAS_LINES ~= 0
  method.lines = has_lines and self.memory:read(method.code + method.size, rest) or ""
  return method
end

---If the process has gone, what was last read at the address is used.
---@param address integer
---@return benchlua.JavaMethod?
function Methods:at(address)
  local known, constant = self.known[address], self.vm:get("Method._constMethod", address)
  local head = self.memory:read(constant, self.vm.sizes.ConstMethod)
  if not head or known and known.head == head then return known end
  self.known[address] = self:read(constant, head)
  return self.known[address]
end

local function signed(value) return (value >> 1) ~ -(value & 1) end

---The table has the steps in bytecode and in lines, in one byte if both are small.
---@private
function Methods:line(bytes, position)
  local LARGE, at, start, line, best, found = 255, 1, 0, 0, -1, nil
  while (bytes:byte(at) or 0) ~= 0 do
    local byte = bytes:byte(at)
    local step, rise = byte >> 3, byte & 7
    at = at + 1
    if byte == LARGE then
      step, at = self:decode(bytes, at)
      rise, at = self:decode(bytes, at)
      step, rise = signed(step), signed(rise)
    end
    start, line = start + step, line + rise
    if start <= position and start >= best then
      best, found = start, line
    end
  end
  return found
end

---The classes that the JVM makes to call lambdas get no frame, as in Java's own stack traces.
---@param method benchlua.JavaMethod
---@param position integer? in its bytecode
---@param is_inlined boolean?
---@return string
function Methods:site(method, position, is_inlined)
  if method.is_glue then return "" end
  local key = 2 * (position or -1) + (is_inlined and 1 or 0)
  method.sites[key] = method.sites[key]
    or self.namer:add_site {
      name = method.name,
      variant = method.variant,
      library = LIBRARY,
      file = method.file,
      line = method.file and position and self:line(method.lines, position),
      inlined = is_inlined or nil,
    }
  return method.sites[key]
end

---@param memory benchlua.Memory
---@param vm benchlua.JvmLayout
---@param namer benchlua.Namer
---@return benchlua.JavaMethods
function methods.new(memory, vm, namer)
  local self = { memory = memory, vm = vm, namer = namer, known = {} }
  self.least_byte = vm:get "Abstract_VM_Version._vm_major_version" >= 20 and 1 or 0
  return setmetatable(self, Methods)
end

return methods
