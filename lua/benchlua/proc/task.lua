-- The files of /proc/PID/task/TID. A task that vanished leaves an empty text, which gives nil.

local scan = require("benchlua.core").scan
local tables = require "benchlua.base.tables"

local task = {}

---@class benchlua.TaskStat
---@field name string
---@field state string "R", "S", "D", "Z"…
---@field user integer ticks, as are `system` and `born` (since boot)
---@field system integer
---@field born integer
---@field cpu integer where it last ran

---@return integer[]? fields the first is what proc(5) calls field 4
---@return string name
---@return string state
local function split_stat(text)
  local open = text:find("(", 1, true)
  local close, later = nil, open
  -- The name may hold anything, so it ends at the last parenthesis.
  while later do
    close, later = later, text:find(")", later + 1, true)
  end
  if close == open then return nil, "", "" end
  local fields = { scan(text, nil, close + 3) }
  return fields[39 - 3] and fields, text:sub(open + 1, close - 1), text:sub(close + 2, close + 2)
end

---@param text string stat
---@return benchlua.TaskStat?
function task.stat(text)
  local fields, name, state = split_stat(text)
  if not fields then return nil end
  return {
    name = name,
    state = state,
    user = fields[14 - 3],
    system = fields[15 - 3],
    born = fields[22 - 3],
    cpu = fields[39 - 3],
  }
end

local PF_KTHREAD, SIGCHLD_BIT = 0x200000, 1 << 16

---@alias benchlua.Counts table<"user"|"system"|"minor_faults"|"major_faults", integer>

---@class benchlua.ProcessStat
---@field name string
---@field parent integer
---@field born integer ticks since boot
---@field has_ended boolean it only waits to be reaped
---@field in_kernel boolean it is a kernel thread
---@field ignores_children boolean the kernel then discards their counts when they end
---@field pages integer resident
---@field own benchlua.Counts of all the threads that it has had; times are ticks
---@field reaped benchlua.Counts of the children that it has waited for, and of theirs

---@param text string /proc/PID/stat, which tells of the whole process
---@return benchlua.ProcessStat?
function task.process(text)
  local fields, name, state = split_stat(text)
  if not fields then return nil end
  local function counts(faults, times)
    return {
      minor_faults = fields[faults - 3],
      major_faults = fields[faults + 2 - 3],
      user = fields[times - 3],
      system = fields[times + 1 - 3],
    }
  end
  return {
    name = name,
    parent = fields[4 - 3],
    born = fields[22 - 3],
    -- A main thread that ends before the others is a zombie too.
    has_ended = (state == "Z" or state == "X") and fields[20 - 3] <= 1,
    in_kernel = fields[9 - 3] & PF_KTHREAD ~= 0,
    ignores_children = fields[33 - 3] & SIGCHLD_BIT ~= 0,
    pages = fields[24 - 3],
    own = counts(10, 14),
    reaped = counts(11, 16),
  }
end

---@param text string schedstat
---@return number? running seconds
---@return number queued seconds; a wait is added only when it ends
---@return integer switches times that it got a CPU
function task.schedstat(text)
  local running, queued, switches = scan(text)
  if not switches then return nil, 0, 0 end
  return running / 1e9, queued / 1e9, switches
end

---Parts of the kernel functions in which a task waits, whose names vary from version to version.
---Any other uninterruptible wait is taken to be for storage.
local WAITS = {
  { "futex", "futex" },
  { "read_events", "disk" }, -- asynchronous I/O
  { "request_wait_answer", "disk" }, -- FUSE
  { "fork", "asleep" }, -- the parent of a vfork
  { "clone", "asleep" },
  { "mmap", "asleep" }, -- the lock of the address space
  { "munmap", "asleep" },
  { "mprotect", "asleep" },
  { "madvise", "asleep" },
  { "vma", "asleep" },
  { "rcu", "asleep" },
  { "percpu_rwsem", "asleep" },
}

local known = setmetatable({}, {
  __index = function(known, wchan)
    local wait = tables.find(WAITS, function(wait) return wchan:find(wait[1], 1, true) end)
    known[wchan] = wait and wait[2] or false
    return known[wchan]
  end,
})

---Why a task that is not runnable waits.
---@param state string
---@param wchan string
---@return "disk"|"futex"|"asleep"
function task.reason(state, wchan) return known[wchan] or state == "D" and "disk" or "asleep" end

local FUTEX_COMMAND, FUTEX_WAIT, FUTEX_LOCK_PI = 0x7f, 0, 6
local CONTENDED = 2

---Whether a futex wait is for a mutex. glibc's follows Drepper's "Futexes Are Tricky": a plain
---wait while the word is 2. A barrier's word may be 2 as well, but is never first in its structure.
---@param text string syscall, of a task that waits on a futex
---@return boolean? # nil if the wait has ended, or may not be read
function task.awaits_mutex(text)
  local address, operation, value, timeout = text:match "^%d+ 0x(%x+) 0x(%x+) 0x(%x+) 0x(%x+)"
  if not address then return nil end
  local command = tonumber(operation, 16) & FUTEX_COMMAND
  if command == FUTEX_LOCK_PI then return true end
  return command == FUTEX_WAIT
    and tonumber(value, 16) == CONTENDED
    and tonumber(address, 16) % 8 == 0
    and timeout == "0"
end

return task
