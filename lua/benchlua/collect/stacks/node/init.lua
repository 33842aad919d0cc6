-- Follows a stack through V8's code, all of which keeps a frame pointer. Its interpreter and its
-- built-in functions lie in Node's own file, and their names come from there.

local code = require "benchlua.collect.stacks.node.code"
local functions = require "benchlua.collect.stacks.node.functions"
local heap = require "benchlua.collect.stacks.node.heap"
local layout = require "benchlua.collect.stacks.node.layout"
local positions = require "benchlua.collect.stacks.node.positions"

---@class benchlua.NodeKind : benchlua.MachineKind
local node = {
  files = { "^node", "^libnode%." },
  mark = "v8dbg_HeapObjectTag",
  versions = "Node.js 18, 20, 22, 24 and 26",
}

---These slots lie below a frame's record. Only a JavaScript function's frame has a context, where
---others have a number. Only an interpreted frame has the offset.
local CONTEXT, CLOSURE, BYTECODE, OFFSET = -8, -16, -32, -40

---@class benchlua.Node : benchlua.Machine
---@field package [any] any
local Node = {}
Node.__index = Node

---A young closure may have moved since the sample, and another may lie in its place. Bytecode
---seldom moves, so that says whether the function is the right one.
---@private
function Node:unoptimized(shared, bytecode)
  local function runs(each) return each and self.functions:bytecode_of(each) == bytecode end
  if not bytecode then return nil end
  local known = self.by_bytecode[bytecode]
  if runs(shared) then
    self.by_bytecode[bytecode] = shared
    return self.functions:at(shared)
  end
  local is_built_in = self.heap:type_of(shared) == self.heap.at.SHARED
    and not self.functions:bytecode_of(shared)
  local has_gone = known and not self.heap.memory:read(bytecode, 1)
  return not is_built_in and (has_gone or runs(known)) and self.functions:at(known) or nil
end

---@private
function Node:interpreted_site(walk, fp, found)
  local offset = (walk:word(fp + OFFSET) or 0) >> 32
  local index = positions.count_to(found.table.offsets, offset - self.heap.at.bytecodes + 1)
  return self.functions:site(found, index > 0 and positions.split(found.table[index]) or nil)
end

---The caller of innermost code that has no frame of its own, if that is V8's code too.
local function frameless(walk, stop)
  local caller = stop.registers and walk:frameless(stop)
  local beyond = caller and walk:unwind(caller).stop
  return beyond and beyond.pc == caller.pc and caller or nil
end

---@param walk benchlua.Walk
---@param stop benchlua.Stop
---@return benchlua.Registers?
function Node:follow(walk, stop)
  local fp, sites = stop.fp, walk.sites
  local context = fp and fp + CLOSURE >= stop.sp and walk:word(fp + CONTEXT)
  if not context or context & 1 == 0 then return walk:above(fp) end
  local pc = stop.pc - (stop.registers and 0 or 1)
  local shared = self.heap:field(walk:word(fp + CLOSURE) or 0, self.heap.at.shared)
  local optimized = stop.is_generated and self.code:optimized_at(pc)
  if optimized then
    table.insert(sites, self.code:sites(optimized, pc))
    return optimized.shared ~= shared and frameless(walk, stop) or walk:above(fp)
  end
  -- A built-in function that compiled code has called often builds no frame.
  local caller = not stop.is_generated and frameless(walk, stop)
  if caller then return caller end
  local found = self:unoptimized(shared, walk:word(fp + BYTECODE))
  if found and not stop.is_generated then
    -- A caller's own site is only the interpreter's loop.
    sites[#sites + (stop.registers and 1 or 0)] = self:interpreted_site(walk, fp, found)
  elseif found or stop.registers and self.functions:at(shared) then
    table.insert(sites, self.functions:site(found or self.functions:at(shared)))
  end
  return walk:above(fp)
end

function node.open(memory, export, namer)
  local at = layout.read(memory, export)
  if not at then return nil end
  local self = { heap = heap.new(memory, at), by_bytecode = {} }
  self.functions = functions.new(self.heap, namer)
  self.code = code.new(self.heap, self.functions)
  return setmetatable(self, Node)
end

return node
