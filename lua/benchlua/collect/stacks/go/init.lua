-- Finds Go in a sampled process, and shows each goroutine as a thread of its own. It has the stack
-- of the thread that runs it, or else the one with which it waits.

local core = require "benchlua.core"
local files = require "benchlua.base.files"
local live = require "benchlua.collect.stacks.live"
local procfs = require "benchlua.host.proc.procfs"
local seating = require "benchlua.collect.stacks.go.seating"
local tables = require "benchlua.base.tables"

local go = {}

---Where a runtime.g has its status, and a runtime.m its thread's id, up to each minor version.
local LAYOUTS = {
  { last = 17 },
  { last = 22, status_at = 144, thread_at = 72 },
  { last = 24, status_at = 152, thread_at = 72 },
  { last = 26, status_at = 144, thread_at = 64 },
}

local UNKNOWN_VERSION = "%s is shown without its waiting goroutines, because benchlua reads those "
  .. "of Go 1.18 to 1.26"

---In these functions, a thread leaves its goroutine's stack for its own. The first two leave a
---marker frame on the goroutine's stack, which shows that the goroutine is still there.
local LEAVING = {
  ["runtime.systemstack"] = "runtime.systemstack_switch",
  ["runtime.asmcgocall"] = "runtime.systemstack_switch",
  ["runtime.morestack"] = false,
}

local SITE_SIZE = 4

---The runtime's monitor thread wakes so often that it mostly queues, and would seem busy, so it is
---left out. Its function is at this depth, counted from the outermost frame.
local MONITOR_DEPTH = 4

---@class benchlua.GoReader
---@field version_note string? a sentence on a version that it does not know
---@field private [any] any
local Reader = {}
Reader.__index = Reader

---@private
function Reader:recognize(process)
  for _, path in ipairs(process.space:files()) do
    local program = process.space:go(path)
    local layout = program
      and tables.find(LAYOUTS, function(it) return program.minor <= it.last end)
    if program and layout and layout.status_at and program.size then
      return not core.sampler_obstacle "blocked"
        and { path = path, program = program, layout = layout }
    end
    self.version_note = self.version_note
      or program and UNKNOWN_VERSION:format(select(2, files.split(path)))
  end
end

---The runtime may not have started yet, or may never be readable, so its list of goroutines is
---looked for ever more rarely.
---@private
function Reader:seating_of(entry, snapshot)
  local process, known = entry.process, self.known[entry.process]
  if not known or known.program ~= snapshot.program then
    known = { program = snapshot.program, due = 0, gap = 1 }
    self.known[process], self.seatings[process] = known, nil
  end
  if not known.go and known.files ~= snapshot.files then
    known.files, known.go = snapshot.files, self:recognize(process)
  end
  local found = known.go
  if found and not self.seatings[process] and self.moment >= known.due then
    local offset = seating.find(entry.handle, found.program, self.offsets[found.path])
    self.seatings[process] = offset
      and seating.new(process, found.program.variables + offset, found.layout)
    self.offsets[found.path], known.due, known.gap = offset, self.moment + known.gap, 2 * known.gap
  end
  return self.seatings[process]
end

---@private
function Reader:function_at(sites, at)
  if #sites < math.max(SITE_SIZE, -at) then return nil end
  local id = string.unpack("I4", sites, at)
  self.names[id] = self.names[id] or (self.core:describe(id)[1] or {}).name or ""
  return self.names[id]
end

---Returns a waiting goroutine's stack. One that is new, or was only preempted, waits for nothing
---and is left out.
---@private
function Reader:parked(goroutine)
  local sites = goroutine.sites
  if goroutine.thread or not sites then return nil end
  if goroutine.is_ready and self:function_at(sites, 1) ~= "runtime.gopark" then return nil end
  goroutine.wait = goroutine.is_ready and "ready" or "parked"
  return live.stack(self.stacks, "blocked", goroutine)
end

---The process's goroutines at this moment, by seat. There are none if the copy is late.
---@private
function Reader:goroutines_of(process)
  if self.goroutines[process] then return self.goroutines[process] end
  local found = self.core:goroutines(process.pid, process.space)
  for index, seat in ipairs(found and self.seatings[process].seats or {}) do
    seating.note(seat, found[index], found[index] and self:parked(found[index]), self.moment)
  end
  self.goroutines[process] = found or {}
  return self.goroutines[process]
end

---Puts the goroutine's frames after those of the thread's own stack.
local function continue(snapshot, goroutine, skipped)
  snapshot.sites = snapshot.sites .. goroutine.sites:sub(skipped * SITE_SIZE + 1)
  snapshot.whole = goroutine.whole
end

---Finds the goroutine that a thread runs. The runtime's records are a little older than the sample,
---so the stack pointer decides where it can.
---@private
function Reader:goroutine_of(entry, snapshot, goroutines)
  local sites, pointer = snapshot.sites or "", snapshot.pointer
  local mark = LEAVING[self:function_at(sites, -SITE_SIZE) or ""]
  for index, it in pairs(goroutines) do
    if pointer and it.low <= pointer and pointer < it.high then return index end
    if it.thread == entry.own_id and (sites == "" or mark ~= nil) then
      local first = it.sites and self:function_at(it.sites, 1)
      if mark and first == mark then continue(snapshot, it, 1) end
      if mark == false and it.whole then continue(snapshot, it, 0) end
      return index
    end
  end
end

function Reader:begin_moment()
  self.moment, self.goroutines = self.moment + 1, {}
end

---Learns which goroutine a thread runs, and completes its stack if that is cut at a switch.
---@param entry table the sampler's entry for the thread
---@param snapshot table
function Reader:read(entry, snapshot)
  local found = snapshot.sites and self:seating_of(entry, snapshot) or self.seatings[entry.process]
  if not found then
    entry.seat, entry.is_monitor = nil, nil
    return
  end
  entry.own_id = entry.own_id or procfs.own_id(entry.tid)
  entry.is_monitor = entry.is_monitor
    or self:function_at(snapshot.sites or "", -MONITOR_DEPTH * SITE_SIZE) == "runtime.sysmon"
  entry.seat = found.seats[self:goroutine_of(entry, snapshot, self:goroutines_of(entry.process))]
end

---The goroutines to copy at the next moment.
---@param followed table[] the sampler's entries
---@return table<integer, benchlua.GoroutineOrder> # by pid
function Reader:orders(followed)
  local orders = {}
  for _, entry in ipairs(next(self.seatings) and followed or {}) do
    local found, pid = self.seatings[entry.process], entry.process.pid
    if found and not orders[pid] then
      found:refresh(entry.handle, self.moment)
      orders[pid] = found.order
    end
  end
  return orders
end

---Returns the stack of each goroutine and each thread of Go's processes. A thread that is shown as
---its goroutine gets false.
---@private
function Reader:stacks_by_thread(followed)
  local wanted, processes = {}, {}
  for _, entry in ipairs(next(self.seatings) and followed or {}) do
    if self.seatings[entry.process] and entry.stack then
      local is_seated = entry.seat and not wanted[entry.seat.thread]
      wanted[entry.thread], processes[entry.process] = false, true
      wanted[is_seated and entry.seat.thread or entry.thread] = not entry.is_monitor and entry.stack
    end
  end
  for process in pairs(processes) do
    self:goroutines_of(process)
    for _, seat in ipairs(self.seatings[process].seats) do
      wanted[seat.thread] = wanted[seat.thread] or seat.parked
    end
  end
  return wanted
end

---@param moment benchlua.LiveMoment of the kernel's threads
---@param followed table[] the sampler's entries
---@return benchlua.LiveMoment # with goroutines
function Reader:with_goroutines(moment, followed)
  local wanted, shown = self:stacks_by_thread(followed), self.shown
  if not next(wanted) and not next(shown) then return moment end
  local threads, stacks = {}, {}
  local function change(thread, stack)
    threads[#threads + 1], stacks[#threads + 1] = thread, stack
  end
  for index, thread in ipairs(moment.threads) do
    if wanted[thread] == nil and shown[thread] == nil then change(thread, moment.stacks[index]) end
  end
  for thread, stack in pairs(wanted) do
    if stack ~= shown[thread] then change(thread, stack) end
  end
  for thread, stack in pairs(shown) do
    if stack and wanted[thread] == nil then change(thread, false) end
  end
  self.shown = wanted
  return { time = moment.time, threads = threads, stacks = stacks }
end

---@param sampler benchlua.CoreSampler
---@return benchlua.GoReader
function go.reader(sampler)
  local self = { core = sampler, moment = 0, names = {}, offsets = {}, shown = {} }
  self.known, self.seatings = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "k" })
  self.stacks = setmetatable({}, { __mode = "v" })
  return setmetatable(self, Reader)
end

return go
