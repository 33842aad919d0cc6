-- Tells how the working threads of a server or its client spend their time, and what they wait for.
-- A server's thread that waits for a socket is free for a request. One that waits for anything else
-- is holding a request up.

local core = require "benchlua.core"
local lfs = require "lfs"
local tables = require "benchlua.base.tables"
local task = require "benchlua.host.proc.task"

local side_waits = {}

---A thread that polls no more descriptors than this has a connection to itself.
local OWN_CONNECTION = 2

---An event loop with a timeout of at most so many milliseconds has a timer `due`. Housekeeping
---timers are longer, so this one is delaying requests or replies.
local IMMINENT = 20

local function is_socket(pid, descriptor)
  return lfs.attributes(("/proc/%d/fd/%s"):format(pid, descriptor), "mode") == "socket"
end

local function count_sockets(pid, enough)
  local listed, next_name, folder = pcall(lfs.dir, ("/proc/%d/fd"):format(pid))
  local count = 0
  if not listed then return 0 end
  local _ <close> = folder
  for name in next_name, folder do
    if (math.tointeger(name) or 0) > 2 and is_socket(pid, name) then count = count + 1 end
    if count == enough then break end
  end
  return count
end

local function has_socket(thread)
  thread.has_socket = thread.has_socket or count_sockets(thread.pid, 1) > 0
  return thread.has_socket
end

local function watches_socket(thread, epoll)
  if thread.epolls[epoll] then return true end
  local file <close> = io.open(("/proc/%d/fdinfo/%d"):format(thread.pid, epoll))
  for descriptor in (file and file:read(4096) or ""):gmatch "tfd:%s*(%d+)" do
    thread.epolls[epoll] = is_socket(thread.pid, descriptor)
    if thread.epolls[epoll] then return true end
  end
  return false
end

local function milliseconds(argument) return argument & 0x80000000 == 0 and argument end

---This timeout is in the thread's memory, which is not read, so it is taken to be long.
local function pointed_to(argument) return argument ~= 0 and math.huge end

local function epolling(timeout_of)
  return function(thread, arguments)
    local timeout = timeout_of(arguments[4])
    if not watches_socket(thread, arguments[1]) then return timeout and "timer" or "untimed" end
    return timeout and timeout <= IMMINENT and "due" or "socket"
  end
end

---The polled descriptors are in the thread's memory, so they count as sockets if its process has
---any.
local function polling(count)
  return function(thread, arguments)
    if arguments[count] == 0 then return "timer" end
    if not has_socket(thread) then return "other" end
    thread.serves = thread.serves or arguments[count] <= OWN_CONNECTION
    return "socket"
  end
end

local function transferring(thread, arguments)
  if not is_socket(thread.pid, arguments[1]) then return nil end
  thread.serves = true
  return "socket"
end

local function always(kind)
  return function() return kind end
end

---Tells what each system call waits for. `untimed` is a wait for another thread. That is a lock if
---the waiter serves connections itself, and otherwise may be only an idle pool.
---@type table<string, fun(thread: table, arguments: integer[]): string?>
local CALLS = {}
for names, kind_of in pairs {
  ["epoll_wait epoll_pwait"] = epolling(milliseconds),
  ["epoll_pwait2"] = epolling(pointed_to),
  ["poll ppoll"] = polling(2),
  ["select pselect6"] = polling(1),
  ["read readv recvfrom recvmsg recvmmsg write writev sendto sendmsg sendfile"] = transferring,
  ["fsync fdatasync sync_file_range msync pread64 pwrite64 preadv pwritev"] = always "disk",
  ["accept accept4 connect"] = always "socket",
  ["nanosleep clock_nanosleep"] = always "timer",
  ["futex futex_waitv semop semtimedop flock fcntl"] = always "untimed",
} do
  for name in names:gmatch "%S+" do
    CALLS[name] = kind_of
  end
end

---@param call string the file `syscall`; empty if it may not be read
---@param reason string? what its state and `wchan` told
---@return string? # nil if it does not wait
local function kind_of_wait(thread, call, reason)
  if call:find "^running" then return nil end
  local number, arguments = math.tointeger(call:match "^(%d+) "), {}
  for digits in call:gmatch " 0x(%x+)" do
    arguments[#arguments + 1] = tonumber(digits, 16)
  end
  local name = number and core.call_name(number)
  if name == "futex" and task.awaits_mutex(call) then return "lock" end
  return CALLS[name or ""] and CALLS[name](thread, arguments)
    or reason == "disk" and "disk"
    or reason == "futex" and "untimed"
    or "other"
end

---@class benchlua.SideWaits
---@field private threads table<table, table> by the ledger's account
---@field private totals table<string, number> shares of threads' lives, times their CPU time
---@field private weight number
---@field private locked table<string, true> the peer groups in which a thread that serves is locked
---@field private undecided table<string, {near: string[], amount: number}> by peer group
---@field private sockets integer?
---@field private read fun(path: string): string
local SideWaits = {}
SideWaits.__index = SideWaits

---Call it first in a poll. The poll may preempt one side, and within a millisecond the other side
---then waits for that one, whatever it waited for before.
function SideWaits:look()
  for _, thread in pairs(self.threads) do
    thread.call = thread.is_active and self.read(thread.folder .. "syscall")
  end
end

---Books one interval of a thread.
---@param account table the ledger's
---@param row table what the ledger made of the interval, with the thread's `pid`
---@param seconds number
---@param is_alone boolean its process has no other thread
function SideWaits:book(account, row, seconds, is_alone)
  local thread, sighting = self.threads[account], account.last
  if not thread then
    thread = { pid = row.pid, running = 0, queued = 0, blocked = 0, seen = {}, epolls = {} }
    self.threads[account], thread.folder = thread, account.folder
  end
  thread.running = thread.running + row.running * seconds
  thread.queued = thread.queued + row.queued * seconds
  thread.blocked = thread.blocked + (row.disk + row.futex + row.asleep) * seconds
  local call = thread.call ~= "" and thread.call or nil ---@type string?
  thread.call, thread.is_active = nil, row.running > 0
  if call or sighting ~= thread.sighting then
    thread.sighting = not call and sighting
    call = call or sighting.reason and self.read(thread.folder .. "syscall")
    thread.wait = call and kind_of_wait(thread, call, sighting.reason)
    -- A process of one thread has nobody to hand a connection to.
    thread.serves = thread.serves or thread.wait == "untimed" and is_alone and has_socket(thread)
  end
  if thread.wait then tables.add(thread.seen, thread.wait, seconds) end
end

---Threads of one process that run about equally much are peers. This gives the names of a thread's
---own group, and then of the two beside it.
local function peer_groups(thread)
  local share = thread.running / (thread.running + thread.queued + thread.blocked)
  local level = math.floor(2 * math.log(share, 2))
  local function name(step) return ("%d:%d"):format(thread.pid, level + step) end
  return { name(0), name(-1), name(1) }
end

---A worker that is nearly always at a lock is seldom seen at its socket, but one of its peers is.
---@private
function SideWaits:book_untimed(thread, amount, is_mostly)
  local groups = peer_groups(thread)
  if thread.serves then
    self.totals.lock = self.totals.lock + amount
    self.locked[groups[1]] = self.locked[groups[1]] or is_mostly or nil
  else
    local entry = self.undecided[groups[1]] or { near = groups, amount = 0 }
    self.undecided[groups[1]], entry.amount = entry, entry.amount + amount
  end
end

---Adds a thread that is gone to the totals. It counts by its CPU time, so idle helpers do not.
---@param account table
function SideWaits:close(account)
  local thread, totals, sighted = self.threads[account], self.totals, 0
  self.threads[account] = nil
  if not thread or thread.running <= 0 then return end
  local scale = thread.running / (thread.running + thread.queued + thread.blocked)
  self.weight = self.weight + thread.running
  totals.running = totals.running + thread.running * scale
  totals.queued = totals.queued + thread.queued * scale
  local seen = next(thread.seen) and thread.seen or { other = 1 }
  for _, seconds in pairs(seen) do
    sighted = sighted + seconds
  end
  for wait, seconds in pairs(seen) do
    local amount = thread.blocked * scale * seconds / sighted
    if wait == "untimed" then
      self:book_untimed(thread, amount, seconds > sighted / 2)
    else
      totals[wait] = totals[wait] + amount
    end
  end
end

---Keeps the most sockets that the processes held at once.
---@param pids integer[]
function SideWaits:count_sockets(pids)
  local count = 0
  for _, pid in ipairs(pids) do
    count = count + count_sockets(pid)
  end
  self.sockets = math.max(self.sockets or 0, count)
end

---Call it once all threads are closed.
---@param metrics table<string, number> gains `sockets`, and percents such as `worker_running`
function SideWaits:summarize(metrics)
  local totals = tables.merge(self.totals)
  for _, entry in pairs(self.undecided) do
    local is_lock = tables.find(entry.near, function(group) return self.locked[group] end)
    tables.add(totals, is_lock and "lock" or "other", entry.amount)
  end
  metrics.sockets = self.sockets
  for kind, total in pairs(self.weight > 0 and totals or {}) do
    metrics["worker_" .. kind] = 100 * total / self.weight
  end
end

---@param read fun(path: string): string a file of /proc; empty if it is gone
---@return benchlua.SideWaits
function side_waits.new(read)
  local totals =
    { running = 0, queued = 0, socket = 0, due = 0, timer = 0, disk = 0, lock = 0, other = 0 }
  local self =
    { threads = {}, totals = totals, locked = {}, undecided = {}, weight = 0, read = read }
  return setmetatable(self, SideWaits)
end

return side_waits
