-- Follows a stack through HotSpot's code. A compiled method has a frame of a known size, and uses
-- the frame pointer for other things. An interpreted one keeps a frame pointer.

local code = require "benchlua.collect.stacks.jvm.code"
local layout = require "benchlua.collect.stacks.jvm.layout"
local methods = require "benchlua.collect.stacks.jvm.methods"
local tables = require "benchlua.base.tables"

---@class benchlua.JvmKind : benchlua.MachineKind
local jvm = {
  files = { "^libjvm%." },
  mark = "gHotSpotVMStructs",
  versions = "HotSpot 17 to 25",
  starts_late = true,
}

---Where Java returns to the native code that has called it.
local ENTRY = "StubRoutines._call_stub_return_address"

local FIELDS = ENTRY .. " Abstract_VM_Version._vm_major_version"

---These slots lie below an interpreted frame's record. Which one has the bytecode position depends
---on the processor. `CALLING` is 0 unless the frame is in a call of another method.
local CALLER_SP, CALLING, METHOD, POSITIONS = -8, -16, -24, { -64, -72 }

local MOST_FRAMES, STACK_ALIGNMENT = 256, 16

---@class benchlua.Jvm : benchlua.Machine
---@field private [any] any
local Jvm = {}
Jvm.__index = Jvm

local function registers_of(frame)
  local values = {}
  for at = 1, #(frame.registers or ""), 8 do
    values[#values + 1] = string.unpack("i8", frame.registers, at)
  end
  return values
end

---A frame that runs has its position in a register, and stores it when it calls.
local function position_in(method, walk, frame)
  local places = registers_of(frame)
  for _, slot in ipairs(POSITIONS) do
    places[#places + 1] = walk:word(frame.fp + slot)
  end
  for _, place in ipairs(places) do
    if math.ult(place - method.code, method.size) then return place - method.code end
  end
end

---@private
function Jvm:interpreted(walk, frame)
  local address = frame.fp and frame.fp + METHOD >= frame.sp and walk:word(frame.fp + METHOD)
  local method = address and self.methods:at(address)
  if not method then return nil end
  local caller = walk:above(frame.fp)
  -- The caller's frame was extended for the locals.
  if caller then caller.sp = walk:word(frame.fp + CALLER_SP) end
  return self.methods:site(method, position_in(method, walk, frame)), caller
end

---Returns a frame's sites and its caller, or nil if it is none of the JVM's.
---@private
function Jvm:step(walk, frame)
  local pc = frame.pc
  local blob = self.code:blob_at(pc)
  if not blob then return nil end
  if blob.is_interpreter then return self:interpreted(walk, frame) end
  if blob.frame_size == 0 then return "", walk:above(frame.fp) end
  if pc == blob.deoptimizer then pc = walk:word(frame.sp + blob.true_pc) or pc end
  return self.code:sites(blob, pc), walk:above(frame.sp + blob.frame_size - 16)
end

---Returns the sites up to where native code has called Java, that native caller, and whether the
---frames were consistent. They also count as consistent if the copy of the stack ends early.
---@private
function Jvm:climb(walk, frame)
  local sites = {}
  for depth = 1, MOST_FRAMES do
    if frame.pc == self.entry then return table.concat(sites), walk:above(frame.fp), true end
    local found, caller = self:step(walk, frame)
    sites[depth] = found
    if not caller then return table.concat(sites), nil, found ~= nil and depth > 2 end
    if not caller.sp or caller.sp <= frame.sp then return table.concat(sites), nil, false end
    frame = caller
  end
  return table.concat(sites), nil, true
end

---On x86-64 the stack's alignment tells a whole frame from none, but not from the record alone.
---@private
function Jvm:has_only_record(stop, blob)
  local PUSH_RBP, POP_RBP = 0x55, 0x5d
  if stop.pc < blob.complete then return self.memory:number(stop.pc - 1, "I1") == PUSH_RBP end
  return self.memory:number(stop.pc, "I1") == POP_RBP
end

---The innermost code may be building or removing its frame, so each possible place of its caller is
---tried, the likeliest first.
---@private
function Jvm:leave(walk, stop, blob)
  local own = self.code:sites(blob, stop.pc)
  local full = walk:above(blob.frame_size > 0 and stop.sp + blob.frame_size - 16 or stop.fp)
  -- While the code has a frame, the link register holds that frame's return address, or one from
  -- the code's own last call.
  local link = stop.link
  local has_left = link and full and link ~= full.pc and self.code:blob_at(link) ~= blob
  local has_frame = blob.frame_size > 0 and stop.pc >= blob.complete and not has_left
  local record = walk:above(stop.sp)
  local likeliest = not link and self:has_only_record(stop, blob) and record or has_frame and full
  local frameless = walk:frameless(stop)
  local callers = { likeliest, frameless, full, record }
  for index = 1, 4 do
    local caller = callers[index]
    if caller and caller.sp % STACK_ALIGNMENT == 0 then
      local sites, native, fits = self:climb(walk, caller)
      local is_in_stub = caller == frameless and blob.stubs and stop.pc >= blob.stubs
      if fits then return (is_in_stub and "" or own) .. sites, native end
    end
  end
  return own
end

---While the interpreter builds or removes a frame, the frame pointer is that of an outer frame in
---a call. Compiled methods that lie between leave it alone, but their return addresses show.
---@private
function Jvm:skips_compiled(walk, stop)
  if not stop.fp or walk:word(stop.fp + CALLING) == 0 then return false end
  local cache = self.code --[[@as benchlua.CodeCache]]
  local function is_compiled(value) return cache:returns_to_method(value) end
  if tables.find(registers_of(stop), is_compiled) then return true end
  for at = stop.sp, stop.fp + METHOD, 8 do
    local value = walk:word(at)
    if not value or is_compiled(value) then return true end
  end
  return false
end

---@param walk benchlua.Walk
---@param stop benchlua.Stop
---@return benchlua.Registers?
function Jvm:follow(walk, stop)
  if not stop.is_generated then return walk:above(stop.fp) end -- libjvm's own assembly code
  if self.entry == 0 then self.entry = self.vm:get(ENTRY) end -- it is made while the JVM starts
  local blob = stop.registers and self.code:blob_at(stop.pc)
  if blob and blob.is_interpreter and self:skips_compiled(walk, stop) then return nil end
  local go_on = blob and not blob.is_interpreter and self.leave or self.climb
  local sites, caller = go_on(self, walk, stop, blob)
  table.insert(walk.sites, sites)
  return caller
end

function jvm.open(memory, export, namer)
  local vm = layout.read(memory, export)
  local sizes = vm.sizes
  local has_sizes = sizes.nmethod and sizes.HeapBlock and sizes.ConstMethod and sizes.ConstantPool
  if not (has_sizes and vm:has(FIELDS) and vm:has(code.FIELDS) and vm:has(methods.FIELDS)) then
    return nil
  end
  local self = { vm = vm, memory = memory, methods = methods.new(memory, vm, namer), entry = 0 }
  self.code = code.cache(memory, vm, self.methods)
  return self.code and setmetatable(self, Jvm)
end

return jvm
