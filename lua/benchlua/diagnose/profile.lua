-- One sampled run: its threads, and what each was doing at each moment, over all its nodes.

local activity = require "benchlua.diagnose.activity"
local stacks = require "benchlua.store.stacks"
local tables = require "benchlua.base.tables"

local profile = {}

---A worker runs for this share of the time that the busiest thread does, or waits as workers do.
local WORKER = 0.05

---Another thread is notable if it waited this share of its life with no worker about.
local ALONE = 0.1

---@class benchlua.SampledThread
---@field node string?
---@field process string the same for the threads of one process
---@field is_worker boolean
---@field queued number? seconds that it waited for a CPU, where that is notable
---@field on_cpu number the share of its time in state R that it had a CPU
---@field yields_unseen boolean? it spins by sched_yield, of which perf events see only the edges
---@field in_mpi boolean its process calls MPI

---@class benchlua.Moment
---@field t number seconds since the workload started
---@field seconds number the time before `t` that it stands for
---@field stacks table<integer, benchlua.Stack> by the thread's id

---@class benchlua.Profile
---@field seconds number
---@field samples integer moments
---@field folded string[] paths inside the results folder
---@field threads benchlua.SampledThread[]
---@field package notable integer[]?
---@field package parts {recording: benchlua.Recording, offset: integer}[]
local Profile = {}
Profile.__index = Profile

---Nodes sample on their own, so each of the first node's moments gets the others' latest.
---@return fun(): benchlua.Moment? # the table is reused
function Profile:moments()
  local moment, done, leader = { t = 0, stacks = {} }, {}, self.parts[1]
  local function advance(part, time)
    local recording, position = part.recording, done[part] or 0
    while recording.moments[position + 1] and recording.moments[position + 1].t <= time do
      position = position + 1
      local changes = recording.moments[position].changes
      for index = 1, #changes, 2 do
        moment.stacks[part.offset + changes[index]] = recording.stacks[changes[index + 1]]
      end
    end
    done[part] = position
  end
  return function()
    local following = leader.recording.moments[(done[leader] or 0) + 1]
    if not following then return nil end
    for _, part in ipairs(self.parts) do
      advance(part, following.t)
    end
    moment.t, moment.seconds = math.max(moment.t, following.t), math.max(0, following.t - moment.t)
    return moment
  end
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

local function find_notable(self)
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

---The ids of the threads that work, rank by rank. While none does, the waiting is the story.
---@return integer[]
function Profile:notable_threads()
  self.notable = self.notable or find_notable(self)
  return self.notable
end

---A spin loop is more than its PAUSE: a line that is mostly found there spins wherever it is found.
local function widen_spin_loops(seconds_of)
  local paused = {}
  for stack, seconds in pairs(seconds_of) do
    local leaf = stack.state == "running" and stack.frames[1]
    if leaf and leaf.line then
      paused[leaf] = (paused[leaf] or 0) + (stack.spins and 1 or -1) * seconds
    end
  end
  for stack in pairs(seconds_of) do
    if stack.working and (paused[stack.frames[1] or false] or 0) > 0 then
      stack.kind, stack.working, stack.waits_in = "spin", false, "a spin loop"
    end
  end
end

---What each thread was seen to do, and the time of each stack.
local function look_through(self)
  local seen, seconds_of = tables.map(self.threads, function() return { running = 0 } end), {}
  for moment in self:moments() do
    self.seconds, self.samples = moment.t, self.samples + (next(moment.stacks) and 1 or 0)
    for id, stack in pairs(moment.stacks) do
      local own, outermost = seen[id], not stack.cut and stack.own[#stack.own]
      seconds_of[stack] = (seconds_of[stack] or 0) + moment.seconds
      own[stack.kind], own.entry = true, outermost and outermost.label or own.entry
      if stack.kernel and stack.call == "sched_yield" then self.threads[id].yields_unseen = true end
      own.running = own.running + (stack.state == "running" and moment.seconds or 0)
    end
  end
  return seen, seconds_of
end

---Among many threads that take turns, some are never seen to run. They began where the others did.
local function find_workers(threads, seen)
  local busiest, entries = 0, {}
  for _, own in ipairs(seen) do
    busiest = math.max(busiest, own.running)
  end
  for id, thread in ipairs(threads) do
    local own = seen[id]
    thread.is_worker = own.running > WORKER * busiest or own.barrier or own.mpi or own.lock or false
    thread.on_cpu = own.running > 0 and math.max(0.05, 1 - (thread.queued or 0) / own.running) or 1
    own.team = own.entry and thread.process .. own.entry
    if own.team and thread.is_worker then entries[own.team] = true end
  end
  for id, thread in ipairs(threads) do
    thread.is_worker = thread.is_worker or entries[seen[id].team or false] or false
  end
end

---A rank that always computes is never seen in MPI. A launcher may have inherited a rank's number.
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

---@param recordings {recording: benchlua.Recording, node: string?}[] not empty
---@param runtimes benchlua.Runtime[]?
---@return benchlua.Profile
function profile.new(recordings, runtimes)
  local self =
    setmetatable({ seconds = 0, samples = 0, folded = {}, threads = {}, parts = {} }, Profile)
  for index, each in ipairs(recordings) do
    activity.annotate(each.recording.stacks, runtimes)
    self.parts[index] = { recording = each.recording, offset = #self.threads }
    for _, thread in ipairs(each.recording.threads) do
      thread.node, thread.process = each.node, ("%s/%s"):format(each.node, thread.pid)
      self.threads[#self.threads + 1] = thread
    end
  end
  local seen, seconds_of = look_through(self)
  widen_spin_loops(seconds_of)
  find_workers(self.threads, seen)
  find_ranks(self.threads, seen)
  return self
end

local function note_queueing(recording, record)
  local by_tid = {}
  for _, entry in ipairs(record and record.details and record.details.queued or {}) do
    by_tid[entry.tid] = entry.seconds
  end
  for _, thread in ipairs(recording.threads) do
    thread.queued = by_tid[thread.tid]
  end
end

---Whether a collector of a run is `stacks`, on any node.
---@param name string
---@param side ("server"|"client")? of a run that has two
---@return boolean
function profile.is_of(name, side)
  local is_wanted = not side or (name:find "^server/" ~= nil) == (side == "server")
  return is_wanted and ("/" .. name):find "/stacks$" ~= nil
end

local function read(results, run, side)
  local recordings, folded = {}, {}
  for _, name in ipairs(tables.keys(run.collectors)) do
    if profile.is_of(name, side) then
      local stem = ("explain/%s/%s"):format(run.dir, name)
      local recording, problem = stacks.read(("%s/%s.jsonl"):format(results.dir, stem))
      if not recording then return nil, run.collectors[name].error or problem end
      -- A node on which nothing ran would only make the moments rarer.
      if recording.threads[1] then
        note_queueing(recording, run.collectors[name:gsub("stacks$", "threads")])
        recordings[#recordings + 1] = { recording = recording, node = name:match "^(.*)/" }
        folded[#recordings] = stem .. ".folded"
      end
    end
  end
  if not recordings[1] then return nil, "no thread was seen" end
  local made = profile.new(recordings, results.experiment.plan.runtimes)
  made.folded = folded
  return made
end

---Each is read once.
---@param results benchlua.Results
---@param number integer of an extra run
---@param side ("server"|"client")? of a run that has two
---@return benchlua.Profile?
---@return string? problem
function profile.of(results, number, side)
  results.profiles = results.profiles or {}
  local key = side and side .. number or number
  if not results.profiles[key] then
    local run = tables.find(results.extra or {}, function(each) return each.run == number end)
    results.profiles[key] = run and { read(results, run, side) } or { nil, "there is no such run" }
  end
  return results.profiles[key][1], results.profiles[key][2]
end

return profile
