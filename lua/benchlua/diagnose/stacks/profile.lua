-- One sampled run: its threads, and what each was doing at each moment, over all its nodes.

local tables = require "benchlua.base.tables"
local timeline = require "benchlua.diagnose.stacks.timeline"

local profile = {}

---A worker runs for this share of the time that the busiest thread does, or waits as workers do.
local WORKER = 0.05

---Another thread is notable if it waited this share of its life with no worker about.
local ALONE = 0.1

---A thread's queueing is measured apart from its samples, and may exceed them. It is still taken to
---have had a CPU for this share of its running time.
local LEAST_ON_CPU = 0.05

---@class benchlua.SampledThread
---@field node string?
---@field process string the same for the threads of one process
---@field is_worker boolean
---@field chore benchlua.Chore? all that it is there for
---@field queued number? seconds that it waited for a CPU, where that is notable
---@field on_cpu number the share of its time in state R that it had a CPU
---@field in_mpi boolean its process calls MPI

---@class benchlua.Moment
---@field t number seconds since the workload started
---@field seconds number the time before `t` that it stands for
---@field stacks table<integer, benchlua.Stack> by the thread's id

---@class benchlua.Profile
---@field seconds number
---@field samples integer moments
---@field folded string[] paths inside the results folder
---@field by_ptrace boolean? that is its source
---@field threads benchlua.SampledThread[]
---@field package timeline benchlua.Step[]
---@field package from number
---@field package to number
local Profile = {}
Profile.__index = Profile

---@return fun(): benchlua.Moment? # the table is reused
function Profile:moments()
  local moment, position = { t = 0, stacks = {} }, 0
  return function()
    repeat
      position = position + 1
      local step = self.timeline[position]
      if not step or step.t >= self.to then return nil end
      for id, stack in pairs(step.changes) do
        moment.stacks[id] = stack or nil
      end
      moment.t, moment.seconds = step.t, step.t - moment.t
    until step.t > self.from
    return moment
  end
end

---@param from number seconds since the workload started
---@param to number
---@return benchlua.Profile # of the moments between those
function Profile:within(from, to)
  local part = setmetatable(tables.merge(self, { from = from, to = to }), Profile)
  part.seconds, part.samples = 0, 0
  for moment in part:moments() do
    part.seconds = part.seconds + moment.seconds
    part.samples = part.samples + (next(moment.stacks) and 1 or 0)
  end
  return part
end

---For each thread, how much longer than ALONE it waited while workers were gone or only joined it.
local function waited_alone(self)
  local excess = {}
  for moment in self:moments() do
    local is_alone = true
    for id, stack in pairs(moment.stacks) do
      is_alone = is_alone and (stack.kind == "join" or not self.threads[id].is_worker)
    end
    for id, stack in pairs(moment.stacks) do
      local counted = is_alone and stack.kind ~= "join" and 1 or 0
      tables.add(excess, id, (counted - ALONE) * moment.seconds)
    end
  end
  return excess
end

---The ids of the workers, rank by rank, and of the threads that waited while there was no worker.
---@return integer[]
function Profile:notable_threads()
  local all, alone = tables.map(self.threads, function(_, id) return id end), waited_alone(self)
  local ids = tables.filter(
    all,
    function(id) return self.threads[id].is_worker or (alone[id] or 0) > 0 end
  )
  ids = ids[1] and ids or all
  table.sort(ids, function(a, b)
    local first, second = self.threads[a].rank or math.huge, self.threads[b].rank or math.huge
    return first < second or first == second and a < b
  end)
  return ids
end

---The kinds of wait in which each thread was seen, and the seconds for which it ran.
local function look_through(self)
  local seen = tables.map(self.threads, function() return { running = 0 } end)
  for moment in self:moments() do
    for id, stack in pairs(moment.stacks) do
      seen[id][stack.kind] = true
      tables.add(seen[id], "running", stack.state == "running" and moment.seconds or 0)
    end
  end
  return seen
end

---Among many threads that take turns some are never seen to run, so their waits mark them too.
local function find_workers(threads, seen)
  local busiest = 0
  for _, own in ipairs(seen) do
    busiest = math.max(busiest, own.running)
  end
  for id, thread in ipairs(threads) do
    local own = seen[id]
    local works = own.running > WORKER * busiest or own.barrier or own.mpi or own.lock
    thread.is_worker = not thread.chore and works or false
    thread.on_cpu = own.running > 0
        and math.max(LEAST_ON_CPU, 1 - (thread.queued or 0) / own.running)
      or 1
  end
end

---A rank that always computes is never seen in MPI, so its number marks it. That is not enough if
---another process calls MPI under the same number, since a launcher may have inherited it.
local function find_ranks(threads, seen)
  local calls_mpi, taken = {}, {}
  for id, thread in ipairs(threads) do
    if seen[id].mpi or seen[id].startup then
      calls_mpi[thread.process], taken[thread.rank or false] = true, true
    end
  end
  for _, thread in ipairs(next(taken) and threads or {}) do
    if thread.rank and thread.is_worker and not taken[thread.rank] then
      calls_mpi[thread.process] = true
    end
  end
  for _, thread in ipairs(threads) do
    thread.in_mpi = calls_mpi[thread.process] or false
  end
end

---@param recordings benchlua.NodeRecording[] not empty
---@param runtimes benchlua.Runtime[]?
---@return benchlua.Profile
function profile.new(recordings, runtimes)
  local self = { folded = tables.map(recordings, function(each) return each.folded end) }
  self.by_ptrace = recordings[1].by_ptrace
  self.timeline, self.threads = timeline.of(recordings, runtimes)
  self = Profile.within(self --[[@as benchlua.Profile]], -math.huge, math.huge)
  local seen = look_through(self)
  find_workers(self.threads, seen)
  find_ranks(self.threads, seen)
  return self
end

return profile
