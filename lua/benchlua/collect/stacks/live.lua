-- Turns a thread's snapshot into a stack, whose frames are not named yet.

local core = require "benchlua.core"
local file_call = require "benchlua.host.proc.file_call"
local files = require "benchlua.base.files"
local task = require "benchlua.host.proc.task"

local live = {}

---The least seconds over which a process's traffic with storage is measured.
local TRAFFIC_SPAN = 0.05

---@class benchlua.LiveStack equal stacks are one table
---@field state "running"|"blocked"
---@field call string?
---@field wait string?
---@field mutex true?
---@field address string?
---@field spins true?
---@field cut true?
---@field kernel true?
---@field gil "holds"|"waits"?
---@field state_key string all of the above, as a key
---@field sites string for `frames`, like `python_ids`
---@field python_ids string?

---Returns a process's bytes a second to and from storage, since the previous reading.
local function traffic_of(process)
  local now, last = core.now(), process.traffic
  if last and now - last.time < TRAFFIC_SPAN then return last.rate end
  local text = files.read(("/proc/%d/io"):format(process.pid)) or ""
  local bytes = (core.scan(text, "read_bytes") or 0) + (core.scan(text, "write_bytes") or 0)
  local rate = last and (bytes - last.bytes) / (now - last.time)
  process.traffic = { time = now, bytes = bytes, rate = rate }
  return rate
end

local function wait_of(snapshot, process)
  local function traffic() return traffic_of(process) end
  -- A thread that has only just blocked has no wchan, and its call is the next best name.
  local name = #snapshot.wchan > 1 and snapshot.wchan or snapshot.call or ""
  local function is_on_file() return file_call.is(process.pid, snapshot.syscall or "") end
  local reason, in_kernel = task.reason(snapshot.state, name, traffic, is_on_file)
  return in_kernel and "kernel" or reason
end

---@param known table<string, benchlua.LiveStack> those that are in use
---@param state "running"|"blocked"
---@param snapshot table
---@param process table? the sampler's entry, if the thread is blocked
---@return benchlua.LiveStack
function live.stack(known, state, snapshot, process)
  local call, wait, mutex, address = snapshot.call, nil, nil, nil
  if state == "blocked" then wait = snapshot.wait or wait_of(snapshot, process) end
  if state == "blocked" and call == "futex" then
    wait, address = "futex", task.futex(snapshot.syscall)
    mutex = task.awaits_mutex(snapshot.syscall) or nil
  end
  local sites = snapshot.sites or ""
  local flags = (snapshot.whole and 1 or 0)
    + (snapshot.spins and 2 or 0)
    + (snapshot.kernel and 4 or 0)
  local state_key = (call or wait) and ("%d %s %s %s %s "):format(flags, mutex, call, wait, address)
    or string.char(flags)
  local python_ids, gil = snapshot.python_ids, snapshot.gil
  if python_ids or gil then
    state_key = state_key .. string.pack("s4s1", python_ids or "", gil or "")
  end
  local key = state_key .. sites
  local stack = known[key]
  if stack then return stack end
  stack = { state = state, state_key = state_key, sites = sites, cut = not snapshot.whole or nil }
  if python_ids or gil then
    stack.python_ids, stack.gil = python_ids, gil
  end
  if flags > 1 or call or wait then
    stack.call, stack.wait, stack.mutex, stack.address = call, wait, mutex, address
    stack.spins, stack.kernel = snapshot.spins, snapshot.kernel
  end
  known[key] = stack
  return stack
end

return live
