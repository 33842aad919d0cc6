-- How each place of the code runs, judged by what the threads did: whether two were ever there at
-- once, whether others worked meanwhile, and where the rest were waiting.

local tables = require "benchlua.base.tables"

local code = {}

---Fewer samples of a place tell nothing of how it runs.
code.FEWEST = 6

---A smaller share of the moments counts as never. Threads are not caught at quite the same time, so
---they can seem to meet at the edge of a phase.
local NEVER = 0.06

---A place is shared if other threads than its commonest make this share of its visits. A lock
---guards it if threads wait in front of it for this share of its time. That need not be much, since
---one thread may keep the lock and finish long before the others.
local NOTABLE = 0.2

---This share of a place's moments counts as most of them.
local MOSTLY = 0.7

---A place runs alone if other threads work meanwhile only this share as often as they do around it.
---That tells something only if chance would have given this many such moments.
local LITTLE, EXPECTED = 0.25, 3

---A thread that polls sleeps this many times as often while one worker is busy as while none is.
local POLLING = 5

---Waits in which a thread may stand in front of code that another is running.
local IN_FRONT = tables.set { "lock", "futex", "spin", "sleep" }

---What was seen of a function, a line of one, or a thread. All but `visits` count moments.
---@class benchlua.Sightings
---@field is_function boolean?
---@field samples integer some thread worked there
---@field accompanied integer and a second one worked too, anywhere
---@field together integer or there as well
---@field visits integer by each thread
---@field most integer those of the commonest thread of each run
---@field by table<table, integer> each thread's visits, and for each run the most that one has
---@field last integer? the latest thread
---@field is_handed_on boolean? a thread came there while the previous one still lived
---@field awaited integer most of the waiting workers stood in its function meanwhile
---@field spun benchlua.Sightings? the visits at which they spun there
---@field sleeps table<integer, integer>? a worker slept there, by the number that were busy

local function new_place()
  return { samples = 0, accompanied = 0, together = 0, visits = 0, most = 0, by = {}, awaited = 0 }
end

local function visit(place, profile, id)
  local by, thread = place.by, profile.threads[id]
  place.visits, by[thread] = place.visits + 1, (by[thread] or 0) + 1
  if by[thread] > (by[profile] or 0) then
    by[profile], place.most = by[thread], place.most + 1
  end
end

local function is_shared(place)
  return place.visits >= code.FEWEST and place.visits - place.most >= NOTABLE * place.visits
end

---Two threads can meet there only as often as the rarer one comes.
local function is_parallel(place)
  return place.together > NEVER * math.min(place.visits - place.most, place.samples / 2)
end

local function is_lone(place, around)
  local expected = place.samples * around.together / around.samples
  local is_sure = expected >= EXPECTED or place.samples >= MOSTLY * around.samples
  return is_sure and place.accompanied <= LITTLE * expected
end

---@class benchlua.Code
---@field package place fun(key: any): benchlua.Sightings
---@field private all benchlua.Sightings the whole program, in which workers are always together
---@field private last table? the latest moment
---@field package verdict fun(stack: benchlua.Stack): string
---@field path fun(stack: benchlua.Stack): benchlua.Sightings[] its lines and functions, outwards
local Code = {}
Code.__index = Code

---Notes the *door* of each runner: the innermost function that it has in common with the waiters. A
---lock's waiters stand in the function that goes on to run the guarded code. A pool's idle workers
---stand in a loop that runs all kinds of task, and a stage's clients stand elsewhere.
---@private
function Code:note_waiters(moment)
  local standing, spinning, waiters = {}, {}, #moment.waiters
  for _, stack in ipairs(moment.waiters) do
    for _, place in ipairs(self.path(stack)) do
      standing[place] = place.is_function and (standing[place] or 0) + 1
      spinning[place] = spinning[place] or stack.kind == "spin"
    end
  end
  for id, stack in pairs(waiters > 0 and moment.runners or {}) do
    local path, index = self.path(stack), 1
    while path[index] and not standing[path[index]] do
      index = index + 1
    end
    local door = path[index]
    if door and standing[door] >= waiters / 2 then
      local beyond = path[index - 1] or door
      door.awaited, beyond.awaited = door.awaited + 1, beyond.awaited + 1
      door.spun = door.spun or spinning[door] and new_place() or nil
      if spinning[door] then visit(door.spun, moment.profile, id) end
    end
  end
end

---@private
function Code:note(moment)
  local profile, present, workers = moment.profile, {}, 0
  for id, stack in pairs(moment.runners) do
    workers = workers + (profile.threads[id].is_worker and 1 or 0)
    present[self.place(profile.threads[id])] = 1
    for _, place in ipairs(self.path(stack)) do
      present[place] = (present[place] or 0) + 1
      visit(place, profile, id)
      place.is_handed_on = place.is_handed_on or place.last ~= id and moment.living[place.last]
      place.last = id
    end
  end
  present[self.all] = next(present) and workers
  for place, threads in pairs(present) do
    place.samples = place.samples + 1
    place.accompanied = place.accompanied + (workers > 1 and 1 or 0)
    place.together = place.together + (threads > 1 and 1 or 0)
  end
  self:note_waiters(moment)
end

---If two threads meet in one function between a moment of each alone, one is handing over a lock.
local function is_hand_over(moment, following)
  local giver, taker = moment.runners[moment.after], moment.runners[following.alone]
  return giver
    and taker
    and moment.after ~= following.alone
    and (giver.code[1] or {}).key == (taker.code[1] or {}).key
end

---Each moment is counted once the next one is known.
---@param profile benchlua.Profile
---@param stacks table<integer, benchlua.Stack> of one moment
function Code:observe(profile, stacks)
  local now, busy = { profile = profile, runners = {}, waiters = {}, living = {} }, 0
  for id, stack in pairs(stacks) do
    now.living[id], now.runners[id] = true, stack.working and stack or nil
    busy = busy + ((stack.working or stack.kind == "disk") and 1 or 0)
    now.waiters[#now.waiters + 1] = IN_FRONT[stack.kind] and profile.threads[id].is_worker and stack
      or nil
  end
  for _, stack in ipairs(now.waiters) do
    local place = stack.kind == "sleep" and self.path(stack)[1]
    if place then
      place.sleeps = place.sleeps or { [0] = 0, 0, 0 }
      tables.add(place.sleeps, math.min(busy, 2), 1)
    end
  end
  local first, last = next(now.runners), self.last
  now.alone, now.after = first and not next(now.runners, first) and first, last and last.alone
  if last and not is_hand_over(last, now) then self:note(last) end
  self.last = now
end

---Walks a stack from the outside in, and compares each place with the nearest parallel one around
---it. A moment or two of company may be the edge of a long phase, and do not make it parallel.
---@package
function Code:judge(stack)
  local path, around, verdict = self.path(stack), self.all, nil
  local function is_locked(place)
    return is_shared(place) and not is_parallel(place) and place.awaited >= NOTABLE * place.samples
  end
  if tables.find(path, is_locked) then return "locked" end
  for index = #path, 1, -1 do
    local place = path[index]
    if is_parallel(place) then
      local is_chance = place.together < EXPECTED and place.together < NEVER * place.samples
      around = is_chance and around or place
    elseif place.samples >= code.FEWEST then
      local is_apart = place.accompanied >= MOSTLY * around.together
      if is_apart and is_shared(place) and place.is_handed_on then return "exclusive" end
      if is_lone(place, around) then return "lone" end
      verdict = is_apart and "branch" or verdict
    end
  end
  return around == self.all and "own" or verdict or "parallel"
end

---How the code of a working thread runs.
---@alias benchlua.Manner
---| "parallel"
---| "branch" in one thread at a time, beside other work, and it calls or is called by parallel code
---| "own" the same, but it has nothing to do with parallel code
---| "lone" while no other thread works
---| "exclusive" in several threads, which take turns
---| "locked" the same, and those whose turn it is not wait in front of it

---@param stack benchlua.Stack
---@param thread benchlua.SampledThread
---@return benchlua.Manner
function Code:manner(stack, thread)
  local verdict, own = self.verdict(stack), self.place(thread)
  -- A step of a build may run the same code as the parallel ones, and yet run alone.
  local is_apart = verdict == "parallel" and own.samples >= code.FEWEST and is_lone(own, self.all)
  return is_apart and "lone" or verdict
end

---A lock may be held for less time than lies between two threads' samples, so that its code seems
---parallel. But at a barrier it is the same threads that wait, and at a lock they take turns.
---@param stack benchlua.Stack of a thread that spins
---@return boolean
function Code:spins_for_a_lock(stack)
  local door = tables.find(self.path(stack), function(place) return place.spun end)
  return door ~= nil and is_shared(door.spun)
end

---A thread that polls sleeps only while another works. If all often sleep at once, they wait for
---something outside the program.
---@param stack benchlua.Stack of a thread that sleeps
---@return boolean
function Code:polls(stack)
  local sleeps = (self.path(stack)[1] or {}).sleeps
  return sleeps ~= nil and sleeps[1] > POLLING * sleeps[0] and sleeps[1] >= NOTABLE * sleeps[2]
end

---@param frame benchlua.Frame
---@return boolean # whether several threads were seen in its function at once
function Code:is_parallel(frame) return is_parallel(self.place(frame.key)) end

---@param frame benchlua.Frame
---@return integer # moments in which some thread worked in or below its function
function Code:samples(frame) return self.place(frame.key).samples end

---@return benchlua.Code
function code.new()
  local self = setmetatable({ place = tables.memo(new_place), all = new_place() }, Code)
  self.verdict = tables.memo(function(stack) return self:judge(stack) end)
  self.path = tables.memo(function(stack)
    local path, seen = {}, {}
    for _, frame in ipairs(stack.code) do
      local line = frame.line or frame.site
      for _, key in ipairs(line and { frame.key .. ":" .. line, frame.key } or { frame.key }) do
        path[#path + 1], seen[key] = not seen[key] and self.place(key) or nil, true
      end
      self.place(frame.key).is_function = true
    end
    return path
  end)
  return self
end

return code
