-- Chooses the window in which a job's rate is measured, and tells whether it is steady there.

local drift = require "benchlua.run.progress.drift"
local window = require "benchlua.run.progress.window"

local steady = {}

---@class benchlua.Steadiness : benchlua.RateWindow
---@field is_steady boolean
---@field skipped number the share by which the rate would change if the warm-up were included
---@field skips_a_pause boolean the skipped part began at the window's rate, so it may recur

---@class benchlua.SteadyRules : benchlua.ProgressField
---@field precision number
---@field limit number? the seconds after which the run would soon be stopped anyway

---A rate that is not known to this share is unsteady.
steady.LOOSE = 0.15

---A window may skip these shares of the time so far as a warm-up. If it skipped more, the stretch
---between two pauses would look steady.
local SKIPS = { 1 / 16, 1 / 4, 1 / 2 }

---A later start is preferred if its error is CLEANER times smaller, which shows that the warm-up
---had not ended. The factor is above 2, because halving a drift halves the error too. Errors below
---LEAST_ERROR count as that.
local CLEANER, LEAST_ERROR = 3, 0.002

local function first_from(marks, time, first)
  while marks.times[first] and marks.times[first] < time do
    first = first + 1
  end
  return first
end

---The marks at which the window may begin. The first unit of work is often unlike the others.
local function starts(marks, rules, first)
  if rules.skip and rules.measure then return { first } end
  local found, began = { rules.skip and first }, marks.times[first]
  for _, share in ipairs(SKIPS) do
    local start = first_from(marks, began + share * (marks.times[#marks.times] - began), first)
    if start ~= found[#found] then found[#found + 1] = start end
  end
  return found
end

---@param marks benchlua.Marks
---@param rules benchlua.SteadyRules
---@return integer? first the first mark that may be measured; nil until two more follow it
---@return integer last
function steady.span(marks, rules)
  local first, last = first_from(marks, rules.skip or 0, 1), #marks.times
  return last - first >= 2 and first or nil, last
end

---@param marks benchlua.Marks
---@param from integer
---@param to integer
---@return number
function steady.rate_between(marks, from, to)
  return (marks.works[to] - marks.works[from]) / (marks.times[to] - marks.times[from])
end

local function is_better(later, found, total)
  if found.error > steady.LOOSE then return true end
  return CLEANER * math.max(LEAST_ERROR, later.error) <= found.error
    and not drift.goes_on(found, later, total)
end

---Chooses the best window in the marks so far.
---@param marks benchlua.Marks
---@param rules benchlua.SteadyRules
---@return benchlua.Steadiness? # nil if they are too few
function steady.conclude(marks, rules)
  local first, last = steady.span(marks, rules)
  if not first then return nil end
  local best, longest
  for _, start in ipairs(starts(marks, rules, first)) do
    local found = window.of(marks, math.min(start, last - 2)) --[[@as benchlua.Steadiness]]
    longest = longest or found
    if not best or is_better(found, best, rules.total) then best = found end
  end
  best.skipped = math.abs(best.rate / longest.rate - 1)
  local early = steady.rate_between(marks, first, (first + best.first) // 2 + 1)
  best.skips_a_pause = math.abs(early / best.rate - 1) < best.skipped
  best.is_steady = best.error <= steady.LOOSE and not drift.is_unsteady(best, rules.total)
  return best
end

return steady
