-- HotSpot's code cache: the blob that an address is in, and the methods that were compiled to it.

local tables = require "benchlua.base.tables"

local code = {}

code.FIELDS = [[CodeCache._heaps GrowableArrayBase._len GrowableArray<int>._data CodeHeap._memory
  CodeHeap._segmap CodeHeap._log2_segment_size VirtualSpace._low VirtualSpace._high_boundary
  HeapBlock::Header._used nmethod._name nmethod._size nmethod._frame_size nmethod._method
  nmethod._frame_complete_offset nmethod._compile_id nmethod._orig_pc_offset
  nmethod._scopes_pcs_offset nmethod._stub_offset]]

local MOST_HEAPS, MOST_HOPS, MOST_INLINED = 8, 4096, 64

---A record has an offset in the code, that of its innermost scope, and two other numbers.
local RECORD_SIZE, SCOPE_SIZE = 16, 15

---Blobs are cached by their addresses shifted by so many bits. No two blobs share such a stretch.
local STRETCH = 6

---The adapters pass calls between the interpreter and compiled code, and build no frame.
local INTERPRETER = { Interpreter = true, ["I2C/C2I adapters"] = true }

---JDK 23 has moved the records and the scopes out of the blob, and JDK 25 the list of methods too.
local function apart(fields, methods_of)
  return {
    fields = "_code_offset _immutable_data _scopes_data_offset _deopt_handler_offset " .. fields,
    parts = function(address, field)
      local scopes = field "_immutable_data" + field "_scopes_data_offset"
      return {
        start = address + field "_code_offset",
        records = field "_immutable_data" + field "_scopes_pcs_offset",
        records_end = scopes,
        scopes = scopes,
        methods = methods_of(address, field),
        deoptimizer = address + field "_deopt_handler_offset",
      }
    end,
  }
end

---Where the parts of a compiled method lie.
local ARRANGEMENTS = {
  {
    fields = [[_code_begin _scopes_data_begin _dependencies_offset _metadata_offset
      _deopt_handler_begin]],
    parts = function(address, field)
      return {
        start = field "_code_begin",
        records = address + field "_scopes_pcs_offset",
        records_end = address + field "_dependencies_offset",
        scopes = field "_scopes_data_begin",
        methods = address + field "_metadata_offset",
        deoptimizer = field "_deopt_handler_begin",
      }
    end,
  },
  apart(
    "_data_offset _metadata_offset",
    function(address, field) return address + field "_data_offset" + field "_metadata_offset" end
  ),
  apart(
    "_mutable_data _relocation_size",
    function(_, field) return field "_mutable_data" + field "_relocation_size" end
  ),
}

---@class benchlua.CodeBlob
---@field frame_size integer in bytes, with the return address; 0 if it has no fixed one
---@field complete integer the address from which it has built that frame
---@field is_interpreter boolean?
---@field method integer? that it was compiled from
---@field stubs integer? from here on it has the stubs through which it calls the interpreter
---@field deoptimizer integer? frames return here if the code must not go on
---@field true_pc integer? and then have their own address at this place
---@field package [any] any

---@class benchlua.CodeCache
---@field package [any] any
local Cache = {}
Cache.__index = Cache

---A heap has a byte for each segment, which says how far to go back towards the start of its blob.
---@private
function Cache:start_of(pc)
  local FREE = 255
  local heap = tables.find(self.heaps, function(each) return pc >= each.low and pc < each.high end)
  if not heap then return nil end
  local segment = pc - heap.low >> heap.shift
  for _ = 1, MOST_HOPS do
    local back, block = self.memory:number(heap.map + segment, "I1"), segment << heap.shift
    if back == FREE then return nil end
    if back == 0 then
      local is_used = self.vm:get("HeapBlock::Header._used", heap.low + block) ~= 0
      return is_used and heap.low + block + self.vm.sizes.HeapBlock or nil
    end
    segment = segment - back
  end
end

---Whether the blob is still at its address. If the process has gone, it is taken to be.
---@private
function Cache:still_has(blob)
  if blob.checked == self.memory.moment then return true end
  local is_same = self.vm:get(blob.mark, blob.address) == blob.id
  if not is_same and self.memory:read(blob.address, 1) then return false end
  blob.checked = self.memory.moment
  return true
end

---@private
function Cache:read(address)
  local head = self.memory:read(address, self.vm.sizes.nmethod)
  if not head then return nil end
  local function field(name) return self.vm:get("nmethod." .. name, head) end
  local name, parts = self.memory:text(field "_name") or "", self.arrangement.parts(address, field)
  local blob = { mark = "nmethod._name", is_interpreter = INTERPRETER[name] }
  if name:find "nmethod$" then
    blob = tables.merge(parts, { mark = "nmethod._compile_id", sites = {} })
    blob.method, blob.true_pc = field "_method", field "_orig_pc_offset"
    blob.stubs = address + field "_stub_offset"
    blob.records = self.memory:read(parts.records, parts.records_end - parts.records)
  end
  blob.address, blob.id = address, self.vm:get(blob.mark, head)
  blob.frame_size = 8 * math.max(0, field "_frame_size")
  blob.complete = parts.start + field "_frame_complete_offset"
  return blob
end

---@param pc integer
---@return benchlua.CodeBlob?
function Cache:blob_at(pc)
  local blob = self.by_stretch[pc >> STRETCH]
  if blob and self:still_has(blob) then return blob end
  local address = self:start_of(pc)
  if not address then return nil end
  blob = self.by_address[address]
  if not (blob and self:still_has(blob)) then blob = self:read(address) end
  self.by_address[address], self.by_stretch[pc >> STRETCH] = blob, blob
  return blob
end

---A record describes the code that leads up to it.
---@return integer? end of that code
---@return integer scope 0 for code that has none
local function record_at(blob, pc)
  local records, offset = blob.records or "", pc - blob.start
  local low, high = 0, #records // RECORD_SIZE
  while low < high do
    local middle = (low + high) // 2
    if string.unpack("i4", records, middle * RECORD_SIZE + 1) < offset then
      low = middle + 1
    else
      high = middle
    end
  end
  if low == #records // RECORD_SIZE then return nil, 0 end
  local last, scope = string.unpack("i4i4", records, low * RECORD_SIZE + 1)
  return blob.start + last, scope
end

---Whether this can be the return address of a call in a compiled method. Each call has a record.
---@param address integer
---@return boolean
function Cache:returns_to_method(address)
  local blob = self:blob_at(address)
  if not (blob and blob.method) then return false end
  return address == blob.deoptimizer or address == record_at(blob, address)
end

---A scope has the offset of the one that it is inlined into, a method's number, and a position.
---@private
function Cache:read_sites(blob, scope)
  local methods, sites = self.methods, {}
  for depth = 1, MOST_INLINED do
    local bytes = scope > 0 and self.memory:read(blob.scopes + scope, SCOPE_SIZE)
    if not bytes then break end
    local outer, at = methods:decode(bytes, 1)
    local number, last = methods:decode(bytes, at)
    local position = math.max(0, methods:decode(bytes, last) - 1)
    local address = self.memory:number(blob.methods + 8 * (number - 1))
    local method = methods:at(address)
    if not method or position >= math.max(1, method.size) then break end
    sites[depth], scope = methods:site(method, position, outer > 0), outer
    if outer == 0 and address == blob.method then return table.concat(sites) end
  end
  local method = methods:at(blob.method)
  return method and methods:site(method)
end

---@param blob benchlua.CodeBlob
---@param pc integer where an instruction ends
---@return string # the sites of the methods that it belongs to, innermost first
function Cache:sites(blob, pc)
  if not blob.method then return "" end
  local _, scope = record_at(blob, pc)
  blob.sites[scope] = blob.sites[scope] or self:read_sites(blob, scope)
  return blob.sites[scope] or ""
end

local function read_heaps(memory, vm)
  local list, heaps = vm:get "CodeCache._heaps", {}
  for index = 1, math.min(MOST_HEAPS, vm:get("GrowableArrayBase._len", list)) do
    local heap = memory:number(vm:get("GrowableArray<int>._data", list) + 8 * (index - 1))
    heaps[index] = {
      low = vm:get("VirtualSpace._low", heap + vm:offset "CodeHeap._memory"),
      high = vm:get("VirtualSpace._high_boundary", heap + vm:offset "CodeHeap._memory"),
      map = vm:get("VirtualSpace._low", heap + vm:offset "CodeHeap._segmap"),
      shift = vm:get("CodeHeap._log2_segment_size", heap),
    }
  end
  return heaps
end

---@param memory benchlua.Memory
---@param vm benchlua.JvmLayout
---@param methods benchlua.JavaMethods
---@return benchlua.CodeCache? # nil if it is arranged in an unknown way
function code.cache(memory, vm, methods)
  local self = { memory = memory, vm = vm, methods = methods, by_address = {}, by_stretch = {} }
  self.heaps = read_heaps(memory, vm)
  self.arrangement = tables.find(
    ARRANGEMENTS,
    function(each) return vm:has(each.fields:gsub("%S+", "nmethod.%0")) end
  )
  return self.arrangement and setmetatable(self, Cache)
end

return code
