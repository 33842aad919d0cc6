-- How long benchlua waits for a count to rise, and what it says when it gives up.

local counter = require "benchlua.run.progress.counter"
local fault = require "benchlua.base.fault"
local format = require "benchlua.base.format"
local text = require "benchlua.base.text"

local patience = {}

---Seconds to wait while the program's pace is not known, as during its set-up or its first step.
local UNKNOWN = 600

---Seconds to wait for a program that prints many lines, none of which matches.
local TALKING = 60

---A count has stalled if it has not risen for STALL seconds, and for PAUSES times its longest
---pause.
local STALL, PAUSES = 30, 10

---A count has fallen if FALL_LOOKS looks find it lower, for FALL seconds and for FALL_PAUSES times
---its longest pause.
local FALL_LOOKS, FALL, FALL_PAUSES = 3, 0.5, 3

---The pace of a count is known after this many marks.
local KNOWN_PACE = 3

---The user is told if the first count takes longer than these seconds.
local NOTABLE = 15

local function shown(count) return ("%.15g"):format(count) end

---Programs often pad their counts, as Fortran's do by default.
local function advice_on_blanks(pattern, line)
  local is_valid, matches = pcall(string.find, line or "", (pattern:gsub(" +", "%%s+")))
  return is_valid and matches and ". Write %s+ for a blank, as the output has several" or ""
end

---Why there is no count yet.
---@param seen benchlua.Counter
---@param wanted benchlua.ProgressField
---@param when string? "after 1 min"
---@return string
function patience.no_count(seen, wanted, when)
  local log, pattern = wanted.file and seen.tails[1], fault.show(wanted.pattern)
  local cause = log and not log.is_present and ("there is no file %s"):format(log.path)
    or seen.unreadable and pattern .. " finds no count"
    or ("%s matches nothing in %s"):format(pattern, log and log.path or "the output")
  local quotation = seen.last_line
    and ", and the last line is " .. fault.show(text.line(seen.last_line))
  local reason = seen.unreadable and ": " .. seen.unreadable
    or advice_on_blanks(wanted.pattern, seen.last_line)
  return ("progress: %s%s%s%s"):format(cause, when and " " .. when or "", quotation or "", reason)
end

local function await_first(seen, wanted, time, is_proven)
  local lines, waited = seen.lull.lines, time - (wanted.skip or 0)
  local is_talking = not is_proven and lines[counter.RECENT] and lines[1] > time - TALKING / 2
  if waited < (is_talking and TALKING or UNKNOWN) then return nil end
  local cause = patience.no_count(seen, wanted, "after " .. format.span(time // 1))
  return cause .. ". If the set-up takes longer, set `skip` (--skip)", is_talking or false
end

local FALLEN = "progress: the count fell from %s to %s. If an earlier stage counts too, set `skip` "
  .. "(--skip) to go past it. If it starts again and again, leave out the capture, to count lines"

local STALLED = "progress: the count stalled at %s for %s. If the program pauses that long, or "
  .. "holds its lines back, set `measure` (--measure) above that"

---@param seen benchlua.Counter
---@param wanted benchlua.ProgressField
---@param time number seconds since the start
---@param is_proven boolean? the pattern has matched in another run
---@return string? # why the run is to be given up
---@return boolean? # whether that is the pattern's fault, so that other runs would fail too
function patience.verdict(seen, wanted, time, is_proven)
  local lull, top = seen.lull, seen.works[#seen.works]
  if not top then return await_first(seen, wanted, time, is_proven) end
  local waited = time - math.max(lull.since, wanted.skip or 0)
  if lull.lower >= FALL_LOOKS and waited > math.max(FALL, FALL_PAUSES * seen.longest_gap) then
    return FALLEN:format(shown(top), shown(lull.lowest))
  end
  local is_known = seen.works[KNOWN_PACE] or lull.equal >= counter.RECENT
  local longest = math.max(is_known and STALL or UNKNOWN, PAUSES * seen.longest_gap)
  if waited > math.max(longest, wanted.measure or 0) then
    return STALLED:format(shown(top), format.span(waited // 1))
  end
end

---@param seen benchlua.Counter
---@param wanted benchlua.ProgressField
---@param time number
---@return string? # what to tell a user who wonders why nothing happens
function patience.remark(seen, wanted, time)
  if seen.works[1] or time - (wanted.skip or 0) < NOTABLE then return nil end
  local cause = patience.no_count(seen, wanted, "so far")
  return seen.unreadable and cause
    or cause .. ". The set-up may just be long, so benchlua keeps waiting"
end

return patience
