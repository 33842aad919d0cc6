-- Durations that are written with several numbers: 1:02.35, 0:01:30, 1m30.5s, "2 min 5 s".

local printed_units = require "benchlua.base.printed_units"

local durations = {}

---Each clock format is a pattern, followed by the seconds that each of its captures counts.
local CLOCKS = {
  { "(%d+)%-(%d%d):([0-5]%d):([0-5]%d)", 86400, 3600, 60, 1 },
  { "(%d+) ?da?y?s?,? +(%d%d?):([0-5]%d):([0-5]%d)", 86400, 3600, 60, 1 },
  { "(%d+)[:h]([0-5]%d):([0-5]%d)", 3600, 60, 1 },
  { "(%d+):([0-5]%d)", 60, 1, may_be_a_pair = true },
}

---@class benchlua.PrintedDuration
---@field first integer
---@field last integer of its last number, after which a unit may follow
---@field seconds number
---@field may_be_a_pair boolean? it may be two numbers, like the 4:25 of "thread 4:25 ops"
---@field has_gaps boolean? spaces stand between its numbers

local function from_clock(line, at, clock)
  local parts = { line:match("^" .. clock[1] .. "()", at) }
  local after = table.remove(parts)
  if not after then return nil end
  local fraction = line:match("^%.%d+", after) or ""
  after = after + #fraction
  if line:find("^:?%d", after) then return nil end
  local seconds = tonumber("0" .. fraction)
  for index, part in ipairs(parts) do
    seconds = seconds + tonumber(part) * clock[index + 1]
  end
  local word = line:match("^ ?([%a/]*)", after)
  local size = printed_units.seconds(word)
  if clock.may_be_a_pair and size == 3600 then seconds = 60 * seconds end -- 1:30 h
  local has_other_unit = printed_units.is_measure(word) and (size or 0) < 1
  local may_be_a_pair = clock.may_be_a_pair and (fraction == "" or has_other_unit)
  return { first = at, last = after - 1, seconds = seconds, may_be_a_pair = may_be_a_pair }
end

---Reads a duration such as "1h 2m 3.5s", in which the units get smaller and only the last number
---may have a fraction.
local function from_units(line, at)
  local found, larger, parts = { first = at, seconds = 0 }, math.huge, 0
  local gap = ""
  while true do
    local number, ends, word, after = line:match("^(%d+%.?%d*)() ?([%a\128-\255]+)()", at)
    local size = number and printed_units.seconds(gap == "" and word:lower() or word)
    if not size or size >= larger or line:find("^/", after) then break end
    -- "1.20s 310.00ms" is two columns, such as a mean and its deviation. "1s 200ms" is one
    -- duration.
    if gap ~= "" and larger < 60 and (larger ~= 1 or gap ~= " " or number:find "%.") then break end
    found.last, found.seconds = ends - 1, found.seconds + size * tonumber(number)
    found.has_gaps, larger, parts = found.has_gaps or gap ~= "", size, parts + 1
    if number:find "%." then break end
    gap = line:match("^,? and ", after) or line:match("^,? ? ?", after)
    at = after + #gap
  end
  return parts > 1 and found or nil
end

local function starting_at(line, at)
  local before = line:sub(math.max(1, at - 2), at - 1)
  if before:find "%d[.:-]$" or before:find "[%a_]$" and before ~= "PT" then return nil end
  for _, clock in ipairs(CLOCKS) do
    local found = from_clock(line, at, clock)
    if found then return found end
  end
  return from_units(line, at)
end

---Finds the duration that includes a given byte of a line.
---@param line string
---@param place integer
---@return benchlua.PrintedDuration?
function durations.around(line, place)
  if not line:find "%d:%d" and not line:find "%d ?[dhmsDHMS]" then return nil end
  for at in line:gmatch "%f[%d]()" do
    if at > place then return nil end
    local found = starting_at(line, at)
    if found and found.last >= place then return found end
  end
end

return durations
