-- Charges the waiting in one moment of a sampled run to its causes. A count of n has n slots, and a
-- thread that works takes one. Each other slot is blamed on the code that ran meanwhile, and the
-- way that code runs gives the cause: `imbalance` if several threads run it at once at other times,
-- `serial` if it runs alone, and `lock` if the threads take turns at it.

local causes = require "benchlua.diagnose.causes"
local tables = require "benchlua.base.tables"
local waits = require "benchlua.model.waits"

local blame = {}

local BLOCKING = tables.filter(waits, function(wait) return not wait.runs end)

local HOLDING_UP = tables.filter(waits, function(wait) return wait.holds_up end)

---What one cause cost, in seconds of one slot.
---@class benchlua.Charge
---@field spinning number on a CPU
---@field idle number
---@field waits table<benchlua.Stack, number> where threads waited
---@field runs table<benchlua.Stack, number> what ran meanwhile
---@field holds table<benchlua.Stack, number> or what held their lock, where that is known
---@field waiters table<benchlua.SampledThread, number>
---@field runners table<benchlua.SampledThread, number>

local add = tables.add

---The threads of one moment, sorted by what they do, while their slots are being charged.
local Moment = {}
Moment.__index = Moment

function Moment:charge(cause)
  local charges = self.tally.charges
  charges[cause] = charges[cause]
    or { spinning = 0, idle = 0, waits = {}, runs = {}, holds = {}, waiters = {}, runners = {} }
  return charges[cause]
end

---Charges the seconds of a thread's slot to a cause. `id` is nil for a slot that has no thread.
function Moment:book(cause, id, seconds)
  local charge, stack = self:charge(cause), self.stacks[id]
  add(charge, "spinning", seconds * self.on_cpu)
  add(charge, "idle", seconds * (1 - self.on_cpu))
  add(self.booked, cause, seconds)
  if not stack then return end
  add(charge.waits, stack, seconds)
  add(charge.waiters, self.threads[id], seconds)
  local is_holder = stack.known and stack.known.is_holder
  for _, runner in ipairs(is_holder and self.by_process[self.threads[id].process] or {}) do
    if is_holder(self.stacks[runner]) then
      return add(charge.holds, self.stacks[runner], seconds)
    end
  end
end

---The cause of a wait while `runner` works. A runner with code of its own is a stage of a pipeline
---if there are more threads than the count. Otherwise it has only drawn the longer task.
---@param wait "lock"|"mpi"|"region"|"any"
function Moment:cause_between(wait, runner)
  local stack = self.stacks[runner]
  local manner = self.tally.code:manner(stack, self.threads[runner])
  if wait == "lock" then return "lock" end
  -- A thread that collects its own garbage would hold the others up without that too.
  if stack.chore and stack.chore.cause ~= "gc" then return stack.chore.cause end
  if wait == "mpi" then return "imbalance" end
  if manner == "locked" then return "lock" end
  if manner == "exclusive" or manner == "lone" or wait == "region" and not stack.in_region then
    return "serial"
  end
  local is_stage = manner == "own" and not stack.in_region or manner == "branch" and self.spare < 0
  return is_stage and "serial" or "imbalance"
end

---Waiters of one kind share one group of runners, so the work is linear in the threads.
function Moment:wait_for(runners, wait, id, seconds)
  runners.groups = runners.groups or {}
  local group = runners.groups[wait]
  if not group then
    group = { seconds = 0, causes = {}, shares = {} }
    for index, runner in ipairs(runners) do
      group.causes[index] = self:cause_between(wait, runner)
      add(group.shares, group.causes[index], 1 / #runners)
    end
    runners.groups[wait], self.blamed[runners] = group, true
  end
  group.seconds = group.seconds + seconds
  for cause, share in pairs(group.shares) do
    self:book(cause, id, seconds * share)
  end
end

function Moment:blame_runners()
  for runners in pairs(self.blamed) do
    for _, group in pairs(runners.groups) do
      for index, id in ipairs(runners) do
        local charge, seconds = self:charge(group.causes[index]), group.seconds / #runners
        add(charge.runs, self.stacks[id], seconds)
        add(charge.runners, self.threads[id], seconds)
      end
    end
  end
end

---The thread whose wait holds up the others when none works, such as one that waits for the disk.
function Moment:holder()
  for _, wait in ipairs(HOLDING_UP) do
    local id = (self.waiting[wait.name] or {})[1]
    if id then return id end
  end
end

---Finds the cause for a slot whose thread does not work, and books its seconds.
---@param id integer? nil for a slot that no thread is there to take
function Moment:charge_slot(id, seconds)
  local stack = self.stacks[id]
  local kind, process = self.kinds[id], stack and self.threads[id].process
  if stack and stack.chore then return self:book(stack.chore.cause, id, seconds) end
  local runners = self.by_process[process] or self.runners
  if kind == "lock" and runners[1] then return self:wait_for(runners, "lock", id, seconds) end
  -- MPI_Finalize is also a barrier, at which a rank waits for those that still work.
  if stack and stack.ends and self.ranks[1] then kind = "mpi" end
  if causes.of_wait[kind] then return self:book(causes.of_wait[kind].name, id, seconds) end
  if kind == "mpi" then
    if self.ranks[1] then return self:wait_for(self.ranks, "mpi", id, seconds) end
    return self:book("communication", id, seconds)
  end
  local wait = stack and stack.runtime and stack.runtime.regions and "region" or "any"
  if runners[1] then return self:wait_for(runners, wait, id, seconds) end
  local holder = self:holder()
  -- If no thread runs, the program waits for whatever its other threads sleep or read for.
  if self.busy == 0 and (not stack or kind == "join") then
    holder = holder or self.sleepers[1] or self.reader
  end
  if holder then return self:charge_slot(holder, seconds) end
  -- A thread that runs only to wake another is not blamed for the wait, and is not asleep either.
  self:book(self.busy > 0 and "other" or "waiting", id, seconds)
end

local function append(map, key, id)
  map[key] = map[key] or {}
  table.insert(map[key], id)
end

---A lock's holder is taken to be the thread whose stack has most in common with its waiter's. If
---the holder itself waits for another thread, as at an empty queue, the lock is not the cause.
function Moment:pass_on_waits()
  local code, present = self.tally.code, {}
  for _, group in ipairs { self.waiting.futex, self.runners } do
    for _, id in ipairs(group) do
      for _, place in ipairs(code.path(self.stacks[id])) do
        present[place] = group
      end
    end
  end
  self.waiting.lock = tables.filter(self.waiting.lock, function(id)
    local nearest = tables.find(
      code.path(self.stacks[id]),
      function(place) return present[place] end
    )
    if present[nearest] ~= self.waiting.futex then return true end
    self.kinds[id] = "futex"
    table.insert(self.waiting.futex, id)
  end)
end

---A sleep may be polling, and a spin may be for a lock. Only the other moments can tell that.
local function kind_of(stack, code)
  return stack.kind == "sleep" and code:polls(stack) and "io"
    or stack.kind == "spin" and code:spins_for_a_lock(stack) and "lock"
    or stack.kind
end

---The threads of a pool that mostly sleeps may never be seen to run, and so not count as workers.
---They differ from a thread that only keeps time in that several sleep at one place.
function Moment:add_sleeping_pools()
  local function place_of(id) return ("%p %s"):format(self.stacks[id], self.threads[id].process) end
  local sleeping = {}
  for _, id in ipairs(tables.chain(self.waiting.sleep, self.sleepers)) do
    add(sleeping, place_of(id), 1)
  end
  local function is_in_a_pool(id) return self.stacks[id].authors[1] and sleeping[place_of(id)] > 1 end
  tables.append(self.waiting.sleep, tables.filter(self.sleepers, is_in_a_pool))
end

function Moment:sort(ids)
  for _, id in ipairs(ids) do
    local stack, thread = self.stacks[id], self.threads[id]
    local kind = kind_of(stack, self.tally.code)
    self.kinds[id], self.busy = kind, self.busy + (stack.state == "running" and 1 or 0)
    self.spare = self.spare - (thread.is_worker and kind ~= "join" and 1 or 0)
    if stack.working then
      table.insert(self.runners, id)
      append(self.by_process, thread.process, id)
      if thread.in_mpi then table.insert(self.ranks, id) end
    elseif thread.is_worker or stack.chore or kind == "disk" then
      append(self.waiting, kind, id)
    elseif kind == "sleep" then
      table.insert(self.sleepers, id)
    elseif kind == "io" then
      self.reader = id -- the newest, since a launcher listens to what it has started
    end
  end
  if self.waiting.lock and self.waiting.futex and self.runners[1] then self:pass_on_waits() end
  if self.waiting.sleep and self.busy == 0 then self:add_sleeping_pools() end
end

---Blocked threads take the empty slots, in the order of model/waits.lua.
function Moment:fill_slots(slots, seconds)
  for _, wait in ipairs(BLOCKING) do
    local blocked = tables.filter(
      self.waiting[wait.name] or {},
      function(id) return self.stacks[id].state ~= "running" end
    )
    local taken = math.min(slots, #blocked)
    for _, id in ipairs(taken > 0 and blocked or {}) do
      self:charge_slot(id, seconds * taken / #blocked)
    end
    slots = slots - taken
  end
  if slots > 0 then self:charge_slot(nil, seconds * slots) end
end

local function sorted_ids(stacks)
  local ids = {}
  for id in pairs(stacks) do
    ids[#ids + 1] = id
  end
  table.sort(ids)
  return ids
end

---Adds them up in a fixed order, so that a folder always gives the same sum.
---@param charges table<string, benchlua.Charge>
---@param field "idle"|"spinning"
---@return number
function blame.total(charges, field)
  return tables.sum(tables.keys(charges), function(cause) return charges[cause][field] end)
end

local function new_moment(tally, profile, stacks, count)
  return setmetatable({
    tally = tally,
    threads = profile.threads,
    stacks = stacks,
    kinds = {}, -- of each thread's wait
    runners = {}, -- the threads that work
    ranks = {}, -- those of them that belong to MPI's ranks
    by_process = {}, -- the runners of each process
    waiting = {}, -- the other workers, by kind
    sleepers = {}, -- the threads that sleep, and are no workers
    blamed = {}, -- the lists of runners for which some thread has waited
    booked = {}, -- seconds by cause
    busy = 0, -- the threads that are on a CPU, at work or not
    spare = count, -- the slots that have no worker; below 0 if there are more workers
    on_cpu = 1, -- the share of what is being booked that keeps a CPU busy
  }, Moment)
end

---@param tally benchlua.Tally to which it is added
---@param profile benchlua.Profile
---@param moment benchlua.Moment
---@param count number
---@return table<string, number> # the seconds that each cause got
function blame.moment(tally, profile, moment, count)
  local self = new_moment(tally, profile, moment.stacks, count)
  local ids, seconds = sorted_ids(moment.stacks), moment.seconds
  self:sort(ids)
  tally.seconds = tally.seconds + seconds
  -- A chore in the background is free in a slot for which the program has no work anyway.
  local background, empty = #(self.waiting.background or {}), math.max(0, count - self.busy)
  local free = self.runners[1] and math.max(0, background + math.min(0, count - self.busy)) or 0
  for _, id in ipairs(ids) do
    local stack, on_cpu = moment.stacks[id], seconds * profile.threads[id].on_cpu
    if stack.state == "running" then tally.running = tally.running + on_cpu end
    if stack.working and not stack.chore then
      add(tally.work, stack, on_cpu)
    elseif stack.state == "running" then
      if stack.call or stack.kernel then add(tally, "spinning_in_kernel", on_cpu) end
      local paid = stack.kind == "background" and 1 - free / background or 1
      if paid > 0 then self:charge_slot(id, on_cpu * paid) end
    end
  end
  self.on_cpu = free > 0 and free / (empty + free) or 0
  self:fill_slots(empty + free, seconds)
  self:blame_runners()
  return self.booked
end

return blame
