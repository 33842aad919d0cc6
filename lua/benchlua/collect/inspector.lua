-- Looks at one thread at a time: how long it has run and queued, and what it waits for.

local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local file_call = require "benchlua.host.proc.file_call"
local files = require "benchlua.base.files"
local kept_files = require "benchlua.collect.kept_files"
local procfs = require "benchlua.host.proc.procfs"
local tables = require "benchlua.base.tables"
local task = require "benchlua.host.proc.task"

local inspector = {}

local TICK = 1 / core.ticks_per_second

---A poll may look so many more times for waits that it missed, and sleeps this long before each.
local FURTHER_LOOKS, STEP_ASIDE = 4, 0.0003

---@class benchlua.Inspector
---@field read fun(path: string): string a file of /proc; empty if its task is gone
---@field pasts table<string, table> by folder, what a thread had done before the run
---@field [any] any
local Inspector = {}
Inspector.__index = Inspector

---With Yama at 1, only an ancestor may read a thread's system call. On a cluster's node, benchlua
---is no ancestor of the workload.
function Inspector:read_call(file, errno)
  local call, _
  if file then
    call, _, errno = core.reread(file)
  end
  self.calls_read = self.calls_read or call ~= nil
  self.calls_denied = self.calls_denied or errno == core.EPERM or errno == core.EACCES
  return call or ""
end

function Inspector:system_call(folder)
  local file <close>, _, errno = procfs.open(folder .. "syscall")
  return self:read_call(file, errno)
end

function Inspector:note_futex(sighting, folder, call)
  sighting.mutex, sighting.fleeting = task.awaits_mutex(call), call:find "^running"
  sighting.waits = core.scan(self.read(folder .. "status"), "voluntary_ctxt_switches")
end

local function is_explained(sighting) return sighting.reason and not sighting.fleeting end

---Whether the thread was blocked for much of the interval, and the poll has not found out why.
local function hides_waits(sighting, last, seconds)
  if is_explained(sighting) or sighting.switches == last.switches then return false end
  local queued = sighting.queued - last.queued
  local blocked = seconds - (sighting.running - last.running) - queued
  return blocked > math.max(seconds / 10, TICK, queued)
end

---Whether the kernel names no waits. A thread that has only just blocked has no wchan either, so a
---few misses prove nothing if the kernel does name the wait of the tree's root.
---@return boolean
function Inspector:is_blind()
  return not self.sees_waits and self.missed_waits >= (self.has_wchan and 5 or 1)
end

---A thread that is older than the run, as a server's is, counts only from the first poll.
---@param pids integer[]
function Inspector:note_pasts(pids)
  for _, pid in ipairs(pids) do
    for _, tid in ipairs(procfs.tids(pid)) do
      local folder = ("/proc/%d/task/%d/"):format(pid, tid)
      local past = task.stat(self.read(folder .. "stat")) --[[@as table?]]
      if past then
        past.waits = core.scan(self.read(folder .. "status"), "voluntary_ctxt_switches")
        past.running, past.queued, past.switches = task.schedstat(self.read(folder .. "schedstat"))
        self.pasts[folder] = past.running and past
      end
    end
  end
end

function Inspector:schedstat(folder)
  local running, queued, switches = task.schedstat(self.read(folder .. "schedstat"))
  local past = self.pasts[folder]
  if not (running and past) then return running, queued, switches end
  return running - past.running, queued - past.queued, switches - past.switches
end

function Inspector:reason(folder, state, wchan)
  local function traffic() return self.traffic end
  local function is_on_file() return file_call.is(folder:match "%d+", self:system_call(folder)) end
  return task.reason(state, wchan, traffic, is_on_file)
end

function Inspector:find_wait(sighting, folder)
  local state, wchan = sighting.stat.state, self.read(folder .. "wchan")
  if #wchan > 1 then
    self.sees_waits = true
    if state == "D" then self.uninterruptible = wchan end
  elseif self:schedstat(folder) ~= sighting.running then
    return -- it woke as we looked
  elseif (task.stat(self.read(folder .. "stat")) or {}).state ~= state then
    return
  else
    self.missed_waits, sighting.unnamed = self.missed_waits + 1, true
    -- The state alone would mean storage. The latest such wait with a name is a better guess.
    if state == "D" then wchan = self.uninterruptible or wchan end
  end
  sighting.reason, sighting.in_kernel = self:reason(folder, state, wchan)
  if sighting.reason == "futex" then self:note_futex(sighting, folder, self:system_call(folder)) end
end

---A poll hides short waits: it runs on the CPU that the waiter has left, so the waiter has woken
---and is queued by the time that it is read. This sleeps briefly, and reads the wait first on
---waking.
---@param folder string
---@param sighting benchlua.Sighting it is completed
---@param last benchlua.Sighting
---@param seconds number between the two
function Inspector:look_again(folder, sighting, last, seconds)
  if not hides_waits(sighting, last, seconds) then return end
  local wchan_file <close> = procfs.open(folder .. "wchan")
  local call_file <close> = procfs.open(folder .. "syscall")
  while wchan_file and self.further_looks < FURTHER_LOOKS and not is_explained(sighting) do
    self.further_looks = self.further_looks + 1
    core.sleep_until(core.now() + STEP_ASIDE)
    local wchan = core.reread(wchan_file) or ""
    if task.reason("S", wchan) == "futex" then
      sighting.reason = "futex"
      self:note_futex(sighting, folder, self:read_call(call_file))
    elseif #wchan > 1 then
      local stat = task.stat(self.read(folder .. "stat"))
      if stat and stat.state ~= "R" then
        sighting.reason, sighting.in_kernel = self:reason(folder, stat.state, wchan)
        sighting.fleeting = nil
      end
    end
  end
end

---@param folder string /proc/PID/task/TID/
---@param last benchlua.Sighting?
---@return benchlua.Sighting? # nil if the thread is gone
function Inspector:look(folder, last)
  local running, queued, switches = self:schedstat(folder)
  if not running then return nil end
  -- A blocked thread that has not run since is still in the same wait.
  local same_wait = last and last.reason and last.switches == switches and last.running == running
  if last and same_wait and not last.unnamed then return last end
  local stat = task.stat(self.read(folder .. "stat"))
  if not stat or stat.state == "Z" or stat.state == "X" then return nil end
  local past = self.pasts[folder]
  if past and past.born ~= stat.born then -- another thread has its id now
    self.pasts[folder] = nil
    return self:look(folder, last)
  elseif past then
    stat.user, stat.system = stat.user - past.user, stat.system - past.system
  end
  local sighting = { running = running, queued = queued, switches = switches, stat = stat }
  if stat.state ~= "R" then self:find_wait(sighting, folder) end
  if same_wait then sighting.unnamed = nil end -- a second try is enough
  sighting.tickless = stat.state == "R" and self.tickless[stat.cpu]
  return sighting
end

---@param traffic number? the tree's bytes a second to and from storage
function Inspector:end_poll(traffic)
  self.traffic, self.further_looks = traffic, 0
  self.close_unused()
end

---@return boolean # whether no thread's system call could be read, for lack of permission
function Inspector:is_denied() return self.calls_denied and not self.calls_read end

local function tickless_cpus()
  local list = (files.read "/sys/devices/system/cpu/nohz_full" or ""):match "^[%d,-]+"
  return tables.set(list and cpulist.parse(list) or {})
end

---@param root integer? a process that waits, to see whether the kernel names waits
---@return benchlua.Inspector
function inspector.new(root)
  local self = { pasts = {}, missed_waits = 0, further_looks = 0 }
  self.read, self.close_unused = kept_files.new()
  self.tickless = tickless_cpus()
  self.has_wchan = #self.read(("/proc/%s/wchan"):format(root or "self")) > 1
  return setmetatable(self, Inspector)
end

return inspector
