-- Follows the threads of some processes, and tells their stacks at moments of the caller's choice.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local frames = require "benchlua.collect.stacks.frames"
local go = require "benchlua.collect.stacks.go"
local guard = require "benchlua.collect.stacks.guard"
local lfs = require "lfs"
local live = require "benchlua.collect.stacks.live"
local machines = require "benchlua.collect.stacks.machines"
local provenance = require "benchlua.collect.stacks.provenance"
local python = require "benchlua.collect.stacks.python"
local refusal = require "benchlua.collect.stacks.refusal"
local sources = require "benchlua.collect.stacks.sources"
local tables = require "benchlua.base.tables"

local sampler = {}

---@class benchlua.LiveThread one thread, between two execs
---@field pid integer
---@field tid integer 0 for a goroutine
---@field goroutine integer?
---@field name string?
---@field program string?
---@field rank integer?

---@class benchlua.LiveMoment
---@field time number on the clock of `bench.now`
---@field threads benchlua.LiveThread[] those whose stack is not what it was
---@field stacks (benchlua.LiveStack|false)[] for each of them; false if it is gone

---Adds to a snapshot what only a runtime's own memory tells.
---@class benchlua.Reader
---@field begin_moment fun(self)
---@field read fun(self, entry: table, snapshot: table, is_blocked: boolean)
---@field version_note string? a sentence on a version that it does not know

---@class benchlua.Sampler
---@field denied integer how many threads' stacks were refused
---@field refusal string? a sentence on the first of them
---@field source benchlua.StackSource
---@field disturbed integer how many times the program may have noticed a sample
---@field provenance benchlua.LiveProvenance
---@field private [any] any
local Sampler = {}
Sampler.__index = Sampler

-- Opening costs more than reading, so a few threads keep their four files open.
local KEPT_OPEN = 48

-- A thread that queues for a CPU stops only once it gets one. It is waited for this long.
local LONGEST_QUEUE = 1

-- Refusals that go on for so many seconds count even if no cause is found.
local LASTING_REFUSAL = 0.5

-- Running threads without a stack get a note once they are MUCH_SPARED of all, and more than
-- FEW_SPARED samples.
local MUCH_SPARED, FEW_SPARED = 0.5, 10

local function identify(process, tid, program, ranks)
  local folder = ("/proc/%d/task/%d/"):format(process.pid, tid)
  local path = lfs.symlinkattributes(folder .. "exe", "target")
  local environment = "\0" .. (files.read(folder .. "environ") or "")
  process.program, process.rank = path and program, nil -- another thread may still tell
  process.name = path and path:gsub(" %(deleted%)$", ""):match "[^/]*$"
  local function number(name) return math.tointeger(environment:match("\0" .. name .. "=(%d+)\0")) end
  for _, variable in ipairs(ranks) do
    local counts = type(variable) == "string" or (number(variable.of) or 0) > 1
    process.rank = process.rank or counts and number(variable[1] or variable) or nil
  end
end

---@private
function Sampler:add(pid, tid)
  local keeps = self.kept < KEPT_OPEN
  local handle = core.sampler_task(pid, tid, keeps)
  if not handle then return false end
  local process = self.processes[pid] or { pid = pid, space = core.sampler_space(), count = 0 }
  if process.count == 0 and self.only_own then
    process.is_foreign = not refusal.descends_from_us(pid)
  end
  self.processes[pid], process.count = process, process.count + 1
  self.kept = self.kept + (keeps and 1 or 0)
  self.by_tid[tid] = { tid = tid, process = process, handle = handle, keeps = keeps }
  table.insert(self.followed, self.by_tid[tid])
  table.insert(self.handles, handle)
  return true
end

---Adds the threads that are not followed yet. Those that end are dropped by themselves.
---@param pids integer[]
---@return integer added
function Sampler:follow(pids)
  local added = 0
  for _, pid in ipairs(pids) do
    for _, name in ipairs(files.list("/proc/" .. pid .. "/task")) do
      local tid = math.tointeger(name)
      if not self.by_tid[tid] and self:add(pid, tid) then added = added + 1 end
    end
  end
  return added
end

---Has the threads caught at a time to come, and returns at once.
---@param time number
function Sampler:order(time)
  if self.guard then self.guard:advise(self.followed, self.noticed > 0) end
  fault.check(self.core:order(self.handles, time, self.go:orders(self.followed)))
  self.time, self.ordered = time, #self.handles
end

---@private
function Sampler:drop_gone()
  local followed, handles = {}, {}
  for _, entry in ipairs(self.followed) do
    local process = entry.process
    if entry.gone then
      entry.handle:close()
      self.by_tid[entry.tid], self.kept = nil, self.kept - (entry.keeps and 1 or 0)
      process.count = process.count - 1
      if process.count == 0 then self.processes[process.pid] = process.space:close() end
    else
      followed[#followed + 1], handles[#handles + 1] = entry, entry.handle
    end
  end
  self.followed, self.handles = followed, handles
end

local function change(moment, entry, stack)
  local count = #moment.threads + 1
  moment.threads[count], moment.stacks[count], entry.stack = entry.thread, stack, stack
end

---Counts a thread whose stack was refused. An exec can cause a brief refusal that means nothing, so
---a running thread counts only if it is refused again.
---@private
function Sampler:deny(entry, state, errno)
  local since = entry.refused_since
  entry.refused_since = since or core.now()
  if entry.denied or state == "running" and not since then return end
  local lasting = state == "blocked" or core.now() - since >= LASTING_REFUSAL
  local only_blocked = self.source == "perf" and state == "blocked"
  local sentence = self.obstacle
    or refusal.explain(entry.thread, lasting and errno or nil, only_blocked)
  if not sentence then return end
  entry.denied, self.denied = true, self.denied + 1
  if self.denied == 1 then self.refusal = sentence end
end

---@private
function Sampler:stack_of(entry, state, snapshot)
  -- A timed wait that was stopped goes on under another name.
  if snapshot.call == "restart_syscall" then snapshot.call = entry.call or snapshot.call end
  -- Arm has no `pause` call, and uses a `ppoll` with no descriptors and no timeout.
  local is_pause = snapshot.call == "ppoll" and (snapshot.syscall or ""):find "^%d+ 0x0 0x0 0x0 "
  if is_pause then snapshot.call = "pause" end
  entry.call = snapshot.call
  -- The thread is in a wait that is too short to be looked at, so its last known wait stands in.
  if snapshot.woken and entry.last_wait then return entry.last_wait end
  local stack = live.stack(self.stacks, state, snapshot, entry.process)
  if state == "blocked" and snapshot.sites then entry.last_wait = stack end
  return stack
end

---@private
function Sampler:note(moment, entry, state, snapshot)
  local process = entry.process
  if not snapshot.program and not entry.thread then return end
  if snapshot.program and entry.program ~= snapshot.program then
    if entry.stack then change(moment, entry, false) end
    if process.program ~= snapshot.program then
      identify(process, entry.tid, snapshot.program, self.ranks)
      self.provenance:note_process(process.pid)
    end
    process.name = process.name or snapshot.name
    entry.program, entry.last_wait = snapshot.program, nil
    entry.thread =
      { pid = process.pid, tid = entry.tid, program = process.name, rank = process.rank }
  end
  entry.thread.name = snapshot.name
  if snapshot.error or self.obstacle then
    self:deny(entry, state, snapshot.error)
  else
    entry.refused_since = nil
  end
  if snapshot.generated then self.namer:note_jit(process.pid) end
  for _, reader in ipairs(self.readers) do
    reader:read(entry, snapshot, state == "blocked")
  end
  if
    not process.interprets and (snapshot.python_ids or process.machine and process.machine.machine)
  then
    process.interprets = true
    self.provenance:note_interpreter(process.pid, process.name)
  end
  local stack = self:stack_of(entry, state, snapshot)
  if self.guard then self.guard:learn(entry, snapshot, stack) end
  if state == "running" then
    self.samples = self.samples + 1
    if snapshot.spared then
      tables.add(self.spared, process.is_foreign and "foreign" or snapshot.spared, 1)
    end
  end
  if stack ~= entry.stack then change(moment, entry, stack) end
end

---@private
function Sampler:count_disturbances(noticed)
  self.noticed = math.max(self.noticed, noticed)
  self.disturbed = self.noticed + (self.guard and self.guard.disturbed or 0)
end

---A thread that an earlier moment still holds has not run since, so its stack is the same. One that
---is late has no frames.
---@private
function Sampler:stack_without_snapshot(last, is_held)
  local snapshot = is_held
    and { sites = last.sites, python_ids = last.python_ids, call = last.call, whole = not last.cut }
  return live.stack(self.stacks, "running", snapshot or {})
end

---The moment that was ordered; or nil, if it is not complete yet.
---@return benchlua.LiveMoment?
function Sampler:take()
  local now = core.now()
  if not self.time or now < self.time then return nil end
  local is_ready, noticed = self.core:ready()
  fault.check(is_ready ~= nil, noticed)
  if not is_ready and now < self.time + LONGEST_QUEUE then return nil end
  self:count_disturbances(noticed)
  for _, reader in ipairs(self.readers) do
    reader:begin_moment()
  end
  local moment, any_gone = { time = self.time, threads = {}, stacks = {} }, false
  for index = 1, self.ordered do
    local entry = self.followed[index]
    local seen, snapshot = self.core:snapshot(index, entry.process.space)
    if snapshot then
      snapshot.index = index
      self:note(moment, entry, seen, snapshot)
    elseif seen == "gone" then
      entry.gone, any_gone = true, true
      if entry.stack then change(moment, entry, false) end
    elseif seen ~= "same" and entry.stack then
      local stack = self:stack_without_snapshot(entry.stack, seen == "held")
      if stack ~= entry.stack then change(moment, entry, stack) end
    end
  end
  if any_gone then self:drop_gone() end
  self.time = nil
  return self.go:with_goroutines(moment, self.followed)
end

---Names a stack's frames, innermost first. The first of each library may take a while.
---@param stack benchlua.LiveStack
---@return benchlua.NamedFrame[]
function Sampler:frames(stack)
  local native = self.namer:frames(stack.sites)
  return stack.python_ids and self.python.frames:weave(native, stack.python_ids, stack.cut)
    or native
end

---@param frame benchlua.NamedFrame one with an `address`
---@return benchlua.NamedFrame # with the name that its map has for it by now
function Sampler:named_late(frame) return self.namer:named_late(frame) end

---A key that is the same for stacks with the same frames and state.
---@param stack benchlua.LiveStack
---@return integer
function Sampler:checksum(stack)
  return core.digest(stack.state_key, self.namer:checksum(stack.sites))
end

---Seconds that the sampler's own threads have used.
---@return number all
---@return number busiest the most that one of them has
function Sampler:cpu_time() return self.core:cpu_time() end

---Returns a sentence on why most running threads have no stack, though none was refused, or on a
---runtime whose frames are missing.
---@return string?
function Sampler:shortfall()
  local total, reason = 0, nil
  for _, name in ipairs(tables.keys(self.spared)) do
    total = total + self.spared[name]
    if self.spared[name] > (self.spared[reason] or 0) then reason = name end
  end
  local is_much = total > FEW_SPARED and total >= MUCH_SPARED * self.samples
  local unknown = tables.find(self.readers, function(reader) return reader.version_note end)
  return is_much and "most running threads have no stack, because " .. refusal.SPARED[reason]
    or unknown and unknown.version_note
end

function Sampler:close()
  self:count_disturbances(self.core:close())
  self.namer:close()
  for _, entry in ipairs(self.followed) do
    entry.gone = true
  end
  self:drop_gone()
end

Sampler.__close = Sampler.close

---@class benchlua.SamplerOptions
---@field ptrace boolean? whether it may stop threads where perf events are denied. By default it
---may stop those that benchlua has started.
---@field perf boolean? false acts as if perf events were denied
---@field ranks (string|{[1]: string, of: string})[]? variables that may hold a process's rank. The
---first that is set counts, unless the variable `of` says that there is only one.

---@param options benchlua.SamplerOptions?
---@return benchlua.Sampler
function sampler.new(options)
  local self = { followed = {}, handles = {}, by_tid = {}, processes = {}, kept = 0, denied = 0 }
  options = options or {}
  self.ranks = options.ranks or {}
  self.stacks = setmetatable({}, { __mode = "v" })
  self.samples, self.spared, self.noticed, self.disturbed = 0, {}, 0, 0
  self.source, self.refusal = sources.choose(options)
  self.obstacle = self.source == "states" and self.refusal or nil
  self.core = fault.check(core.sampler(self.source))
  self.python, self.go = python.reader(), go.reader(self.core)
  self.provenance = provenance.new()
  self.namer = frames.namer(self.core, self.provenance)
  self.readers = { self.go, machines.reader(self.core, self.namer, self.by_tid), self.python }
  self.guard = self.source == "ptrace" and guard.new(self.namer) or nil
  self.only_own = self.guard and not options.ptrace
  return setmetatable(self, Sampler)
end

return sampler
