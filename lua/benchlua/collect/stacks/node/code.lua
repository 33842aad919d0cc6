-- V8's machine code: the object that an address is in, and the functions that were optimized to it.

local positions = require "benchlua.collect.stacks.node.positions"

local code = {}

---A code object's instructions begin at a multiple of ALIGNMENT, and are looked for at most
---FURTHEST bytes back.
local ALIGNMENT, FURTHEST, PAGE = 32, 1 << 20, 4096

---A search that fails is slow, as in a copy of the built-in functions. So its page is not searched
---again for so many moments.
local RETRY_AFTER = 200

local INLINING_SIZE, MOST_INLINED = 16, 64

---@class benchlua.OptimizedCode
---@field shared integer the function that it was compiled for
---@field package [any] any

---@class benchlua.V8Code
---@field private [any] any
local Code = {}
Code.__index = Code

---Nothing leads from an address to its object, but the object's header lies before it.
---@private
function Code:start_of(pc)
  local heap, page, bytes = self.heap, nil, nil
  for start = pc - pc % ALIGNMENT, pc - FURTHEST, -ALIGNMENT do
    local header = start - heap.at.instructions
    if header // PAGE ~= page then
      page, bytes = header // PAGE, heap.memory:read(header - header % PAGE, PAGE)
    end
    if not bytes then return nil end
    local map = string.unpack("i8", bytes, header % PAGE + 1)
    if heap:type_in(map) == heap.at.STREAM then return start end
  end
end

---Since V8 11, the instructions are an object of their own, which points to the rest.
---@private
function Code:object_at(start)
  local at = self.heap.at
  local stream = start - at.instructions + 1
  return at.STREAM == at.CODE and stream or self.heap:field(stream, 8)
end

---@private
function Code:read(start, object, data)
  local heap, at = self.heap, self.heap.at
  local found = { start = start, data = data, sites = {} }
  if heap:type_of(object) ~= at.CODE or heap:type_of(data) == at.BYTECODE then return found end
  local shared = heap:item(data, at.outermost)
  if heap:type_of(shared) ~= at.SHARED then shared = heap:field(shared, 8) end -- its wrapper
  if not self.functions:at(shared) then return found end
  local bytes = heap:content(heap:field(object, at.origin + 8))
  found.shared, found.table = shared, positions.read(bytes, at.flag_bits)
  return found
end

---Whether the code is still at its address. If the process has gone, it is taken to be.
---@private
function Code:still_has(found)
  local heap = self.heap
  if found.checked == heap.memory.moment then return true end
  local is_same = heap:field(self:object_at(found.start), heap.at.origin) == found.data
  if not is_same and heap.memory:read(found.start, 1) then return false end
  found.checked = heap.memory.moment
  return true
end

---@param pc integer
---@return benchlua.OptimizedCode? # nil for any other code
function Code:optimized_at(pc)
  local found = self.by_stretch[pc // ALIGNMENT]
  if not (found and self:still_has(found)) then
    local page, moment = pc // PAGE, self.heap.memory.moment
    if moment < (self.retry_at[page] or 0) then return nil end
    local start = self:start_of(pc)
    self.retry_at[page] = not start and moment + RETRY_AFTER or nil
    if not start then return nil end
    found = self.by_start[start]
    if not (found and self:still_has(found)) then
      local object = self:object_at(start)
      found = self:read(start, object, self.heap:field(object, self.heap.at.origin))
    end
    self.by_start[start], self.by_stretch[pc // ALIGNMENT] = found, found
  end
  return found.shared and found
end

---An inlining has the position of its call, and the place of its function among the literals.
---@private
function Code:read_sites(found, position)
  local heap, functions, sites = self.heap, self.functions, {}
  local inlinings = heap:content(heap:item(found.data, heap.at.inlinings))
  local outermost = heap:item(found.data, heap.at.outermost) ~= 0 and functions:at(found.shared)
  for depth = 1, outermost and MOST_INLINED or 0 do
    local character, inlining = positions.split(position)
    if not inlining then return table.concat(sites) .. functions:site(outermost, character) end
    if (inlining + 1) * INLINING_SIZE > #inlinings then break end
    local call, index = string.unpack("i8i4", inlinings, inlining * INLINING_SIZE + 1)
    local shared = heap:item(heap:item(found.data, heap.at.literals), index) & ~2
    local inlined = index < 0 and outermost or functions:at(shared)
    sites[depth], position = inlined and functions:site(inlined, character, true) or "", call
  end
end

---@param found benchlua.OptimizedCode
---@param pc integer within an instruction
---@return string # the sites of the functions that it belongs to, innermost first
function Code:sites(found, pc)
  local position = found.table[positions.count_to(found.table.offsets, pc - found.start)] or 0
  found.sites[position] = found.sites[position] or self:read_sites(found, position)
  return found.sites[position] or self.functions:site(self.functions:at(found.shared))
end

---@param heap benchlua.V8Heap
---@param functions benchlua.JsFunctions
---@return benchlua.V8Code
function code.new(heap, functions)
  return setmetatable(
    { heap = heap, functions = functions, by_start = {}, by_stretch = {}, retry_at = {} },
    Code
  )
end

return code
