-- Names the code behind each loss of an account, from the charges that stacks/blame.lua has made.

local causes = require "benchlua.diagnose.causes"
local chore_blame = require "benchlua.diagnose.chore_blame"
local code = require "benchlua.diagnose.stacks.code"
local commonest = require "benchlua.diagnose.stacks.commonest"
local helpers = require "benchlua.diagnose.stacks.helpers"
local places = require "benchlua.diagnose.stacks.places"
local tables = require "benchlua.base.tables"
local weights = require "benchlua.diagnose.stacks.weights"

local blamed = {}

---One rank is named if it has this share of a charge.
local ONE_RANK = 0.7

---A lock's holder is blamed if it was seen for this share of the wait. The rest of the wait may be
---the lock changing hands.
local HOLDER_SEEN = 0.5

---If this share of the waits is in the program's own code, the others are left out.
local OWN_WAITS = 0.2

---A function is named beside the first place if it has this share of that one's cost.
local NEARBY_SHARE = 0.5

---@class benchlua.Blame
---@field places benchlua.Place[] their shares add up to the loss's, but for one that `overlaps`
---@field beside benchlua.Place? what the first place calls, or runs under its lock; of a total of 1
---@field by ("runners"|"holders"|"waiters"|"growth"|"calls"|"faults"|"state"|"chores")? its method
---@field chore {what: string, advice: string?}? the one that costs most
---@field wait benchlua.Stack? one of those in which the threads mostly wait
---@field waits_at benchlua.Place? the program's code that calls it
---@field spins boolean? they wait more on a CPU than off it
---@field in_mpi boolean? they are ranks, and not the threads of one
---@field waiter number? the rank that mostly waits
---@field runner number? and the one that mostly runs meanwhile
---@field call string? the system call that takes the most time

local function main_rank(by_thread)
  local by_rank = weights.by(by_thread, function(thread) return thread.in_mpi and thread.rank end)
  local rank = weights.largest(by_rank)
  return rank and by_rank[rank] >= ONE_RANK * weights.total(by_thread) and rank or nil
end

---A runtime's idle threads wait only because the program's do, so they are not blamed.
local function waits_to_blame(charge)
  local own = weights.only(charge.waits, function(stack) return stack.authors[1] end)
  return weights.total(own) >= OWN_WAITS * weights.total(charge.waits) and own or charge.waits
end

---A hand-written lock is a function that does little but wait, so its caller is named instead.
local function lock_skipper(tally)
  return function(frame, stack)
    return stack.kind ~= "lock"
      and frame == stack.authors[1]
      and tally.code:samples(frame) < code.FEWEST
  end
end

---A helper that parallel code calls too is skipped, so that its serial caller is named.
local function parallel_skipper(tally)
  return function(frame) return tally.code:is_parallel(frame) end
end

---The fields of a benchlua.Blame that tell how the threads mostly wait.
local function main_wait(charge, skips)
  local all, seen = waits_to_blame(charge), {}
  local what = weights.largest(weights.by(all, function(stack) return stack.waits_in end))
  if not what then return seen end
  local main = weights.only(all, function(stack) return stack.waits_in == what end)
  local own = weights.only(main, function(stack) return stack.own[1] end)
  seen.wait, seen.waits_at = next(main), places.of(own, skips)[1]
  seen.waiter, seen.spins = main_rank(charge.waiters), charge.spinning > charge.idle
  seen.in_mpi = seen.wait.kind == "mpi" or seen.wait.kind == "startup"
  return seen
end

---Each function that does the work, with its CPU seconds in one run.
---@param sheet benchlua.Timesheet
---@return benchlua.Place[]
function blamed.work(sheet)
  local tally, seconds = sheet.tally, sheet.used * sheet.seconds
  if not tally then
    return places.scaled(sheet.profiles and commonest.of(sheet.profiles, "work") or {}, seconds)
  end
  local share = tally.running > 0 and weights.total(tally.work) / tally.running or 0
  return places.scaled(places.of(tally.work), share * seconds)
end

---@param account benchlua.Account against another timesheet
---@return benchlua.Growth[]
function blamed.grown(account)
  local sheet, before = assert(account.sheet), assert(account.reference.sheet)
  -- Where the objective is a rate, the two did not do the same work in a run.
  local work = account.reference.efficiency
    * sheet.count
    * sheet.seconds
    / (before.count * before.seconds)
  local earlier = tables.map(
    blamed.work(before),
    function(place) return tables.merge(place, { share = place.share * work }) end
  )
  return places.grown(earlier, blamed.work(sheet))
end

---@type table<string, fun(account: benchlua.Account, cause: benchlua.Cause): benchlua.Blame?>
local BY = { chores = chore_blame.of }

function BY.runners(account, cause)
  local tally = assert(account.sheet.tally)
  local charge = tally.charges[cause.name]
  if not charge then return nil end
  local skips = cause.runs_alone and parallel_skipper(tally) or helpers.of(charge.runs, tally)
  return tables.merge(main_wait(charge), {
    by = "runners",
    places = places.gathered(charge.runs, skips),
    beside = places.scaled(places.of(charge.runs), 1)[1],
    runner = main_rank(charge.runners),
  })
end

function BY.waiters(account, cause)
  local tally = assert(account.sheet.tally)
  local charge = tally.charges[cause.waits_as or cause.name]
  if not charge then return nil end
  local skips = cause.name == "lock" and lock_skipper(tally) or nil
  local found = main_wait(charge, skips)
  if weights.total(charge.holds) > HOLDER_SEEN * weights.total(charge.waits) then
    return tables.merge(found, { by = "holders", places = places.of(charge.holds) })
  end
  return tables.merge(found, {
    by = "waiters",
    places = places.of(waits_to_blame(charge), skips),
    beside = places.scaled(places.of(charge.runs, parallel_skipper(tally)), 1)[1],
  })
end

function BY.growth(account) return { by = "growth", places = blamed.grown(account) } end

function BY.kernel(account)
  local sheet = account.sheet
  local tally, system = assert(sheet.tally), sheet.threads.system
  local calling = weights.only(tally.work, function(stack) return stack.call end)
  -- System time outside system calls is page faults, which show only as a function's own time.
  if weights.total(calling) < system / sheet.used * tally.running / 2 then
    local list = account.reference.sheet and blamed.grown(account) or blamed.work(sheet)
    return { by = "faults", places = list }
  end
  local call = weights.largest(weights.by(calling, function(stack) return stack.call end))
  return { by = "calls", places = places.of(calling), call = call }
end

local function by_state(sheet, cause)
  local waits = cause.blames == "waiters" and causes[cause.waits_as or cause.name].waits
  return waits and { by = "state", places = commonest.of(sheet.profiles, waits[1]) }
end

---The loop to change may be in a function's caller. That is likely if the work is uneven, or if the
---compiler has inlined the function.
local function enclosing_caller(place, tally, is_uneven)
  local function is_it(frame) return frame.title == place.name end
  local called = weights.only(tally.work, function(stack)
    local frames = stack.authors
    return frames[2] and is_it(frames[1]) and (frames[1].inlined or is_uneven and frames[3])
  end)
  return (is_uneven or not place.inside) and places.scaled(places.of(called, is_it), 1)[1]
end

---A program with no source has no line to open, and its libraries may well be its own. So if its
---function mostly calls one of them, the library's function is named too.
local function callee_of(place, costs)
  local inner, all = {}, 0
  for stack, seconds in pairs(place.file and {} or costs) do
    local is_there = (stack.authors[1] or {}).title == place.name
    all = all + (is_there and seconds or 0)
    local is_native = is_there and tables.has(stack.own, stack.authors[1])
    if is_native and stack.inside then
      local named = tables.filter(stack.own, function(frame) return frame.name end)
      inner[{ authors = named, frames = stack.frames }] = seconds
    end
  end
  local share = all > 0 and weights.total(inner) / all or 0
  return share >= NEARBY_SHARE and places.scaled(places.gathered(inner), share)[1]
end

---Adds the first place's caller or callee as the second place, since it may be the one to change.
local function add_nearby_place(found, tally, cause)
  local first = found.places[1]
  local function is_new(place)
    return place and place.share >= NEARBY_SHARE and place.name ~= first.name and place
  end
  found.beside = first and tally and is_new(found.beside) or nil
  if not (first and tally) then return end
  local other = found.beside
    or is_new(enclosing_caller(first, tally, cause.name == "imbalance"))
    or callee_of(first, found.by == "runners" and tally.charges[cause.name].runs or tally.work)
  if not other or other.name == first.name then return end
  local share = other.share * first.share
  table.insert(found.places, 2, tables.merge(other, { share = share, overlaps = true }))
end

---@param account benchlua.Account
---@param loss benchlua.Loss
---@return benchlua.Blame
function blamed.of(account, loss)
  local sheet, cause = assert(account.sheet), causes[loss.cause]
  local found = sheet.tally and cause.blames and BY[cause.blames](account, cause)
    or not sheet.tally and sheet.profiles and by_state(sheet, cause)
    or { places = {} }
  found.places = places.scaled(found.places, loss.share)
  add_nearby_place(found, sheet.tally, cause)
  return found
end

return blamed
