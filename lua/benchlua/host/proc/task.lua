-- The files of /proc/PID/task/TID. A task that vanished leaves an empty text, which gives nil.

local cpulist = require "benchlua.base.cpulist"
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

---The CPUs that a thread may run on. One that was never pinned also lists those that could be
---plugged in.
---@param text string status
---@param online string? /sys/devices/system/cpu/online
---@return string? # such as "0-3,8"
function task.allowed(text, online)
  local list = text:match "\nCpus_allowed_list:%s*(%d%S*)"
  online = online and online:match "%d%S*"
  if not (list and online) or list == online then return list end
  local is_online = tables.set(cpulist.parse(online))
  local cpus = tables.filter(cpulist.parse(list), function(cpu) return is_online[cpu] end)
  return cpus[1] and cpulist.format(cpus)
end

---The id by which a task knows itself, which is another one in a container.
---@param text string status
---@return integer?
function task.own_id(text) return math.tointeger(text:match "\nNSpid:[%d\t]-(%d+)\n") end

---Patterns for the kernel functions in which a task waits, whose names vary from version to
---version. The first that matches wins. Any other uninterruptible wait is taken to be for storage.
local WAITS = {
  { "futex", "futex" },
  { "ring", "io_cqring_wait io_uring_enter" },
  { "asleep", "fork clone" }, -- the parent of a vfork
  { "asleep", "flock" }, -- another process's lock, on any file system
  { "disk", "read_events request_wait_answer p9_client_" }, -- asynchronous I/O, FUSE and 9p
  { "disk", "^cl_ ^ll_ ^osc_ ^ptlrpc_ ^ldlm_ ^obd_get_" }, -- Lustre waits in state S or I
  { "disk", "^cxiWait ^ceph_mdsc_" }, -- GPFS and Ceph
  { "kernel", "rwsem rcu" },
  { "kernel", "mmap munmap mremap mprotect madvise vma brk$" }, -- the lock of the address space
  { "kernel", "do_user_addr_fault do_page_fault exc_page_fault mm_populate" }, -- the same lock
  { "kernel", "migration_entry_wait softleaf_entry_wait numa_page migrate_pages" }, -- a page moves
}

local function look_up(wchan)
  for _, wait in ipairs(WAITS) do
    for pattern in wait[2]:gmatch "%S+" do
      if wchan:find(pattern) then return wait[1] end
    end
  end
  return false
end

local known = setmetatable({}, {
  __index = function(known, wchan)
    known[wchan] = look_up(wchan)
    return known[wchan]
  end,
})

---An io_uring counts as storage from so many bytes a second. Even one small request at a time to a
---spinning disk moves more, and a log moves less.
local RING_TRAFFIC = 256 * 1024

---State I is like D, but adds nothing to the load average. In a program's threads it mostly means
---Lustre.
local UNINTERRUPTIBLE = { D = true, I = true }

---Why a task that is not runnable waits.
---@param state string
---@param wchan string
---@param traffic (fun(): number?)? its bytes a second to and from storage. Only that tells an
---io_uring that waits for files from one that waits for sockets or timers.
---@param is_on_file (fun(): boolean)? whether its system call is on a file. Lustre from 2.15.7
---waits in the same function as sockets and terminals do.
---@return "disk"|"futex"|"asleep"
---@return true? in_kernel it is asleep until the kernel frees a lock or a page of its own
function task.reason(state, wchan, traffic, is_on_file)
  local wait = known[wchan]
  if wait == "kernel" then return "asleep", true end
  if wait == "ring" then
    return (traffic and traffic() or 0) >= RING_TRAFFIC and "disk" or "asleep"
  end
  local is_storage = UNINTERRUPTIBLE[state] or wchan == "wait_woken" and is_on_file and is_on_file()
  return wait or is_storage and "disk" or "asleep"
end

---@param text string syscall, of a task that waits on a futex
---@return string? # such as "0x7f3a10"
function task.futex(text) return text:match "^%d+ (0x%x+)" end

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
