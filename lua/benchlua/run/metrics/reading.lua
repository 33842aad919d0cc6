-- Reads the number of a match. If the capture is only a part of a number, it raises an error that
-- says so, instead of giving a wrong value.

local durations = require "benchlua.run.metrics.durations"
local fault = require "benchlua.base.fault"
local matches = require "benchlua.run.metrics.matches"
local numbers = require "benchlua.run.metrics.numbers"
local printed_units = require "benchlua.base.printed_units"
local tables = require "benchlua.base.tables"
local unit_of = require "benchlua.run.metrics.unit_of"

local reading = {}

---What programs print in the place of a number that they do not have.
local STAND_INS = tables.set_of "nan inf infinity n/a na null none nil error failed timeout"

---Whether a capture is an ordinary word, from a heading or a sentence that matched by chance.
---@param match benchlua.Match
---@return boolean
function reading.is_word(match)
  local found = match.found
  local is_blank = found:find "^[?-]%-?%-?$" or found:find "^%*%*+$" -- Fortran's overflow
  if found:find "%d" or is_blank then return false end
  return not STAND_INS[found:lower():match "^%p*([%a/]*)"]
end

---Whether the pattern would find the same capture if `left` bytes before it and `right` bytes after
---it were removed. "%d+,(%d+)" would not, so it asks for a part of a number on purpose.
local function ignores(match, left, right)
  if left + right == 0 then return false end
  local last = match.first + #match.found - 1
  local from = math.max(1, math.min(match.begins, match.first - left) - 1)
  local lead = match.text:sub(from, match.first - left - 1)
  local rest =
    match.text:sub(last + right + 1, math.max(match.ends, last + right) + matches.CONTEXT)
  return tables.find({ "", " " }, function(gap)
    local head = lead .. (left > 0 and gap or "")
    local subject = head .. match.found .. (right > 0 and gap or "") .. rest
    local again = match.pattern:find(subject, 1, true)
    while again and again.first + #again.found <= #head + 1 and again.begins <= #head do
      again = match.pattern:find(subject, math.max(again.ends, again.begins) + 1, true)
    end
    return again and again.first <= #head + 1 and again.first + #again.found > #head + 1
  end) ~= nil
end

---What to do about a number of which these parts were left out.
local function advice(left, right)
  if right:find "^,%d" or left:find "%d,$" then
    return "the number is next to a comma and more digits: run the program with LC_ALL=C, or if the comma "
      .. "separates two fields, put both in the pattern"
  end
  if right:find "^[eEdDqQ+-]" or left:find "[eEdDqQ][+-]?$" or left:find "%.%d+[+-]$" then
    return "capture its exponent too: (%S+)"
  end
  if right:find "^%.%d" or left:find "%d%.$" then return "capture its decimals too: ([%d.]+)" end
  return "capture all of it, or put the rest in the pattern if it is to be left out"
end

local function refuse_part(left, found, right)
  -- The digits are replaced by N, so that the warning is the same for every run and is shown once.
  local shape = ("%s[%s]%s"):format(left, found, right):gsub("%d+", "N")
  fault.raise("the capture is only part of a number, as in %s; %s", shape, advice(left, right))
end

---Refuses a capture that is part of a longer number, like "([%d.]+)" on 1,234.5 or on -1.2e3.
local function check_whole(match, before, found, after)
  if numbers.stands_alone(before, after) then return end
  if numbers.cuts_other_base(before, found, after) then
    fault.raise "the capture is only part of a number such as 0x1f: capture (%S+)"
  end
  local expects_commas = match.pattern.source:find "," ~= nil
  for _, extent in ipairs(numbers.readings(before, found, after, expects_commas)) do
    local left, right = before:sub(#before - extent.left + 1), after:sub(1, extent.right)
    local lost_left, lost_right = ignores(match, #left, 0), ignores(match, 0, #right)
    -- A pattern that asks for a space or a comma says that they separate fields here.
    local asked = (lost_left and "" or left) .. (lost_right and "" or right)
    if (lost_left or lost_right) and not asked:find "[ ,]" then refuse_part(left, found, right) end
  end
end

---The seconds of the duration that the capture is in, unless the pattern asks for one of its parts.
local function as_duration(match, before, after)
  local found = match.found
  local line = before .. found .. after
  local digit = found:find "%d"
  local duration = digit and durations.around(line, #before + digit)
  if not duration or found:find("%d", duration.last - #before + 1) then return nil end
  local left = line:sub(duration.first, #before)
  local right = line:sub(#before + #found + 1, duration.last)
  local lost_left, lost_right = ignores(match, #left, 0), ignores(match, 0, #right)
  if left .. right ~= "" and not lost_left and not lost_right then return nil end
  local is_partly_asked = left ~= "" and not lost_left or right ~= "" and not lost_right
  -- In "1 min 30 s", a pattern for the seconds may mean 30 or 90, so it is refused.
  local is_unsure = duration.may_be_a_pair and left .. right ~= ""
    or duration.has_gaps and left:find "[1-9]"
  if is_partly_asked or is_unsure then refuse_part(left, found, right) end
  local sign = (" " .. line:sub(1, duration.first - 1)):match "[^%w-](%-)$"
  local rest = line:sub(duration.last + 1)
  if sign or rest:find "^,%d" then
    refuse_part(sign or "", left .. found .. right, rest:match "^,%d" or "")
  end
  match.last = match.first + duration.last - #before - 1
  return tonumber(("%.14g"):format(duration.seconds))
end

---Removes the unit from a capture such as 1.90ms or 12.5k. A word such as 12ab is left as it is.
---@return string
local function without_unit(found)
  local number = found:match "^[+-]?[%d.]+[eE][+-]?%d+" or found:match "^[+-]?[%d.]+" or found
  local unit = found:sub(#number + 1):match "^ *(.-)[.,;)]?$"
  local is_known = unit:find "^[%%x]?$"
    or printed_units.power(unit)
    or printed_units.is_measure(unit)
  return is_known and not unit:find "%d" and number or found
end

---@class benchlua.Reading
---@field value number
---@field unit string "" if there is none

---Raises if the match has no number, or an ambiguous one.
---@param match benchlua.Match
---@param is_size boolean? the metric is known to count bytes
---@return benchlua.Reading
function reading.of(match, is_size)
  local found, before, after = match.found, matches.context(match)
  if found:find "%d,%d" then
    fault.raise "the number has a comma, which is ambiguous: run the program with LC_ALL=C"
  end
  local seconds = as_duration(match, before, after)
  if seconds then return { value = seconds, unit = "s" } end
  local number = numbers.parse(found) and found or without_unit(found)
  local value, rest = numbers.parse(number), found:sub(#number + 1)
  if not value then
    local shape = found:sub(1, matches.CONTEXT):gsub("%d+", "N")
    return fault.raise("the pattern's match is not a number: %s", fault.show(shape))
  end
  check_whole(match, before, number, rest .. after)
  after = rest .. after
  -- In 12.5k the letter is a part of the number, unless the pattern spells it. In 5MB it is not.
  local factor = after:match "^[kKMGT]%f[^%w]"
  if factor and (rest ~= "" or ignores(match, 0, 1)) then
    if is_size then return { value = value, unit = factor .. "iB" } end
    value, after = assert(printed_units.convert(value, factor, "")), after:sub(2)
  end
  return { value = value, unit = unit_of(match, before, after) }
end

return reading
