-- For each loss of an account: the places to blame, and a clause that says what was seen.

local causes = require "benchlua.diagnose.causes"
local helpers = require "benchlua.diagnose.why.helpers"
local places = require "benchlua.diagnose.why.places"
local tables = require "benchlua.base.tables"

local details = {}

---One thread is named if it has this share of a charge.
local MOSTLY = 0.7

local function total(amounts)
  local sum = 0
  for _, amount in pairs(amounts) do
    sum = sum + amount
  end
  return sum
end

---Whether it is known only by its library and offset.
---@param place benchlua.Place
---@return boolean
function details.is_nameless(place)
  return not place.file
    and place.library ~= nil
    and place.name:sub(1, #place.library) == place.library
end

---"relax (heat.c:17)"; "liblzma.so.5+0x1a2b0, inside lzma_code".
---@param place benchlua.Place
---@return string
function details.place(place)
  if place.file then
    return ("%s (%s%s)"):format(
      place.name,
      place.file:match "[^/]*$",
      place.line and ":" .. place.line or ""
    )
  end
  local caller = details.is_nameless(place) and place.caller
  return caller and ("%s, inside %s"):format(place.name, caller) or place.name
end

---"rank 1", "a thread", or nil for several.
local function subject(by_thread)
  local by_name = {}
  for thread, seconds in pairs(by_thread) do
    local name = thread.in_mpi and thread.rank and ("rank %d"):format(thread.rank)
      or thread.process .. "/" .. thread.tid
    by_name[name] = (by_name[name] or 0) + seconds
  end
  local name = places.largest(by_name)
  return name and by_name[name] >= MOSTLY * total(by_name) and name:match "^rank.*" or nil
end

---Giving a lock back is part of its cost, but the place to blame is where threads wait to take it.
local function waits_to_blame(charge)
  local taking = {}
  for stack, seconds in pairs(charge.waits) do
    taking[stack] = not stack.releases and seconds or nil
  end
  return next(taking) and taking or charge.waits
end

---@param charge benchlua.Charge
---@return string? what it mostly waits in
---@return table<benchlua.Stack, number> those waits
function details.main_wait(charge)
  local all, by_what, waits = waits_to_blame(charge), {}, {}
  for stack, seconds in pairs(all) do
    by_what[stack.waits_in] = (by_what[stack.waits_in] or 0) + seconds
  end
  local what = places.largest(by_what)
  for stack, seconds in pairs(all) do
    waits[stack] = stack.waits_in == what and seconds or nil
  end
  return what, waits
end

---A hand-written lock is a function that does little but spin, and an interpreter's may have no
---name. The place is their caller.
local function lock_skipper(tally)
  return function(frame, stack)
    local spins = stack.kind == "spin" and frame == stack.frames[1]
    return spins and tally.code:samples(frame) < 6
      or not frame.name and stack.known and stack.known.callers
  end
end

local function waiting_clause(charge, tally, preposition)
  local what, waits = details.main_wait(charge)
  if not what then return nil end
  local who, in_mpi = subject(charge.waiters), assert(next(charge.waiters)).in_mpi
  local own = {}
  for stack, seconds in pairs(waits) do
    own[stack] = stack.own[1] and seconds
  end
  local place = places.of(own, lock_skipper(tally))[1]
  local is_loop = what == "a spin loop"
  local spins = charge.spinning > charge.idle and not (in_mpi or is_loop or what == "a mutex")
  local verb = spins and "spin" or "wait"
  who = who and ("%s %ss"):format(who, verb) or (in_mpi and "ranks " or "threads ") .. verb
  local origin = place
    and (", %s %s"):format(what:find " " and "in" or "called from", details.place(place))
  return ("%s %s %s%s"):format(
    who,
    what:find "barrier$" and "at" or is_loop and "in" or preposition,
    what,
    origin or ""
  )
end

local function for_runners(found, cause)
  local tally = found.observed.tally
  local charge = tally.charges[cause]
  if not charge then return {} end
  -- A helper that parallel code calls too says less than the serial function that calls it.
  local list = places.gathered(
    charge.runs,
    cause == "serial" and function(frame) return tally.code:is_parallel(frame) end
      or helpers.of(charge.runs, tally)
  )
  local waits, who = waiting_clause(charge, tally, "in"), subject(charge.runners)
  who = who
    or cause == "serial" and "one thread"
    or found.observed.count > 2 and "others"
    or "another"
  local runs = list[1]
    and ("%s run%s %s"):format(who, who == "others" and "" or "s", details.place(list[1]))
  if not runs or not waits then return list, waits or runs and "CPUs stand idle while " .. runs end
  return list, ("%s, while %s"):format(waits, runs)
end

local function for_waiters(found, cause)
  local tally = found.observed.tally
  local charge = tally.charges[causes[cause].waits_as or cause]
  if not charge then return {} end
  return places.of(waits_to_blame(charge), lock_skipper(tally)),
    waiting_clause(charge, tally, cause == "lock" and "for" or "in")
end

---The CPU seconds of each function, in one timed run.
---@param observed benchlua.Observation
---@return benchlua.Place[]
function details.work(observed)
  local tally = assert(observed.tally)
  local share = tally.running > 0 and total(tally.work) / tally.running or 0
  return places.scaled(places.of(tally.work), share * observed.cpu_seconds)
end

---@param found benchlua.Finding
---@return benchlua.Growth[]
function details.grown(found)
  local smallest, observed = assert(found.smallest), assert(found.observed)
  -- Where the objective is a rate, the larger count did more work in its run.
  local work = (
    found.measurement.point.efficiency
    * observed.count
    * observed.cpu_seconds
    / observed.evidence.used
  ) / (smallest.count * smallest.cpu_seconds / smallest.evidence.used)
  local before = tables.map(
    details.work(smallest),
    function(place) return tables.merge(place, { share = place.share * work }) end
  )
  return places.grown(before, details.work(observed))
end

local CONTROLS = {
  bandwidth = "; the smallest count takes %.2f× beside a memory load on the other CPUs",
  core = "; the smallest count takes %.2f× beside a CPU load on the other CPUs",
  sharing = "; the smallest count takes only %.2f× beside a load on the other CPUs",
}

local function for_growth(found, cause)
  local list, controls = details.grown(found), found.controls
  local first = list[1] and details.place(list[1])
  local clause = ("the work takes %.2f× the CPU time%s"):format(
    found.slowdown or 1,
    first and ", most of all in " .. first or ""
  )
  if not CONTROLS[cause] then return list, clause end
  return list,
    clause .. CONTROLS[cause]:format(
      cause == "core" and controls.cpu or math.max(controls.cpu, controls.memory)
    )
end

local function for_kernel(found)
  local waits = found.observed.tally.charges.kernel
  if waits and waits.idle > found.observed.evidence.kernel * found.observed.tally.seconds then
    return for_waiters(found, "kernel")
  end
  local calling, calls = {}, {}
  for stack, seconds in pairs(found.observed.tally.work) do
    if stack.call then
      calling[stack], calls[stack.call] = seconds, (calls[stack.call] or 0) + seconds
    end
  end
  local e, tally = found.observed.evidence, found.observed.tally
  -- What is not in system calls is in page faults, which show only as the function's own time.
  if total(calling) < e.kernel / e.used * tally.running / 2 then
    local list = found.smallest and details.grown(found) or details.work(found.observed)
    return list,
      list[1] and ("%.0f page faults a second, most of all in %s"):format(
        e.faults,
        details.place(list[1])
      )
  end
  local list = places.of(calling)
  return list,
    list[1] and ("in %s, called from %s"):format(places.largest(calls), details.place(list[1]))
end

local BLAME =
  { runners = for_runners, waiters = for_waiters, growth = for_growth, kernel = for_kernel }

---@param found benchlua.Finding
---@param cause string
---@return benchlua.Place[] # their shares add up to the cause's
---@return string? clause
function details.of(found, cause)
  local observed, list, clause = found.observed, {}, nil
  if not observed then return list end
  local blames, evidence = causes[cause].blames, causes[cause].evidence
  if observed.tally and blames then
    list, clause = BLAME[blames](found, cause)
  end
  clause = clause or evidence and evidence(observed.evidence, found)
  return places.scaled(list, found.shares[cause]), clause
end

return details
