-- Reads the memory of a running process. Any address may be wrong or gone by now.

local memory = {}

local PAGE, LONGEST_TEXT = 4096, 256

---@class benchlua.Memory
---@field task benchlua.CoreTask any of its threads
---@field moment integer what was checked at an earlier one may have been freed since
local Memory = {}
Memory.__index = Memory

---@param address integer
---@param size integer
---@return string?
function Memory:read(address, size) return self.task:read(address, size) end

---@param address integer
---@param format string? of `string.unpack`; by default a word
---@return integer # 0 if it cannot be read, which as an address leads nowhere in turn
function Memory:number(address, format)
  local bytes = self.task:read(address, format and string.packsize(format) or 8)
  return bytes and string.unpack(format or "i8", bytes) or 0
end

---Reads a short C string. The page after it may be unmapped.
---@param address integer
---@return string?
function Memory:text(address)
  local bytes = self.task:read(address, LONGEST_TEXT)
    or self.task:read(address, PAGE - address % PAGE)
  return bytes and bytes:match "^([^\0]*)\0"
end

---@param task benchlua.CoreTask
---@return benchlua.Memory
function memory.of(task) return setmetatable({ task = task, moment = 0 }, Memory) end

return memory
