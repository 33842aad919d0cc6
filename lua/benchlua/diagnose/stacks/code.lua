-- Which code is parallel, judged by what the threads did: how many of them ran each place, and
-- whether they were ever there at the same time.

local places = require "benchlua.diagnose.stacks.places"
local tables = require "benchlua.base.tables"

local code = {}

---Fewer samples of a place tell nothing of how it runs.
code.FEWEST = 6

---"Never", but for moments at the edge of a phase: threads are not caught at quite the same time.
local NEVER = 0.03

---A place that is never accompanied counts from this share of the samples in which one thread
---worked alone. A smaller one may have been alone by chance.
local NOTABLE = 0.2

---@class benchlua.Code
---@field private places table<any, table> what was seen of each function, call and thread
---@field private paths table<benchlua.Stack, table[]> a stack's places, the innermost first
---@field private verdicts table<benchlua.Stack, string>
---@field private lone integer
---@field private count number the threads that were asked for
---@field private teams table<benchlua.Profile, table<table, true>> the places of each run's workers
---@field private last table? the latest moment
---@field private has_extra boolean?
local Code = {}
Code.__index = Code

---@private
function Code:place(key)
  self.places[key] = self.places[key] or { samples = 0, accompanied = 0, together = 0, first = {} }
  return self.places[key]
end

---@private
function Code:path(stack)
  if self.paths[stack] then return self.paths[stack] end
  local path, seen = {}, {}
  for _, frame in ipairs(stack.own[1] and stack.own or stack.frames) do
    local call = frame ~= stack.frames[1] and (frame.line or frame.site)
    for _, key in ipairs { frame.key, call and frame.key .. ":" .. call or nil } do
      path[#path + 1], seen[key] = not seen[key] and self:place(key) or nil, true
    end
  end
  self.paths[stack] = path
  return path
end

---@private
---@param profile benchlua.Profile
---@param workers table<integer, benchlua.Stack> the threads that work at one moment
function Code:note(profile, workers)
  local present, count, team = {}, 0, self.teams[profile] or {}
  self.teams[profile] = team
  for id, stack in pairs(workers) do
    count = count + (profile.threads[id].is_worker and 1 or 0)
    local own = self:place(profile.threads[id])
    present[own], team[own] = 1, profile.threads[id].is_worker or nil
    for _, place in ipairs(self:path(stack)) do
      present[place], place.first[profile] = (present[place] or 0) + 1, place.first[profile] or id
      place.shared = place.shared or place.first[profile] ~= id
    end
  end
  self.lone = self.lone + (count == 1 and 1 or 0)
  for place, threads in pairs(present) do
    place.samples = place.samples + 1
    place.accompanied = place.accompanied + (count > 1 and 1 or 0)
    place.together = place.together + (threads > 1 and 1 or 0)
  end
end

---One moment together, between two in which different threads work alone, is only the hand-over
---of a lock. So each moment is counted once the next one is known.
---@param profile benchlua.Profile
---@param stacks table<integer, benchlua.Stack> of one moment
function Code:observe(profile, stacks)
  local workers = places.only(stacks, function(id) return stacks[id].working end)
  local first, last = next(workers), self.last
  local alone = first and not next(workers, first) and first
  local is_hand_over = alone and last and not last.alone and last.after and last.after ~= alone
  if last and not is_hand_over then self:note(last.profile, last.workers) end
  self.last = { profile = profile, workers = workers, alone = alone, after = last and last.alone }
end

local function is_known(place) return place.samples >= code.FEWEST end

---@private
function Code:is_notable(place) return is_known(place) and place.samples >= NOTABLE * self.lone end

---@private
function Code:is_lone(place)
  return self:is_notable(place) and place.accompanied <= NEVER * place.samples
end

---Whether more threads work side by side than were asked for, as when one feeds the others.
---@private
function Code:has_extra_thread()
  for _, team in pairs(self.has_extra == nil and self.teams or {}) do
    local size = 0
    for thread in pairs(team) do
      size = size + (thread.accompanied > NEVER * thread.samples and 1 or 0)
    end
    self.has_extra = self.has_extra or size > self.count
  end
  return self.has_extra
end

---An extra thread may call the workers' helpers, but from a function that is its own.
---@private
function Code:has_own_role(stack)
  for index = 1, self:has_extra_thread() and #stack.own - 1 or 0 do
    local place = self:place(stack.own[index].key)
    if self:is_notable(place) and not place.shared then return true end
  end
end

---@private
function Code:judge(stack)
  local known = tables.filter(self:path(stack), is_known)
  local function is_exclusive(place)
    return place.shared and self:is_notable(place) and place.together <= NEVER * place.samples
  end
  local function is_lone(place) return self:is_lone(place) end
  if tables.find(known, is_exclusive) then return "exclusive" end
  if tables.find(known, is_lone) then return "lone" end
  return known[1] and known[1].shared and not self:has_own_role(stack) and "parallel" or "own"
end

---How the code of a working thread runs. `exclusive`: in several threads, but in one at a time.
---`lone`: while no other thread works. `own`: in one thread only, beside other work.
---@param stack benchlua.Stack
---@param thread benchlua.SampledThread
---@return "parallel"|"exclusive"|"lone"|"own"
function Code:manner(stack, thread)
  self.verdicts[stack] = self.verdicts[stack] or self:judge(stack)
  -- A step of a build may run the same code as the parallel ones, and yet run alone.
  local is_apart = self.verdicts[stack] == "parallel" and self:is_lone(self:place(thread))
  return is_apart and "lone" or self.verdicts[stack]
end

---@param frame benchlua.Frame
---@return boolean # whether several threads were seen in its function at once
function Code:is_parallel(frame)
  local place = self.places[frame.key]
  return place ~= nil and place.together > NEVER * place.samples
end

---@param frame benchlua.Frame
---@return integer # moments in which some thread worked in or below its function
function Code:samples(frame) return self.places[frame.key] and self.places[frame.key].samples or 0 end

---@param count number the threads that were asked for
---@return benchlua.Code
function code.new(count)
  local self = { places = {}, paths = {}, verdicts = {}, teams = {}, lone = 0, count = count }
  return setmetatable(self, Code)
end

return code
