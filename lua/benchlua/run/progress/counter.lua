-- Turns the lines of a running program into marks. A mark is a time and the count of work done by
-- then. A look is one reading of the new output.

local matches = require "benchlua.run.metrics.matches"
local reading = require "benchlua.run.metrics.reading"

local counter = {}

---Only the last count in a batch of lines matters, so this many bytes at its end are searched
---first.
local LAST_BYTES = 128

---This many matches are tried, from the last one back, because some may hold no number.
local TRIES = 3

---This many bytes of the latest line are kept for messages.
local QUOTED = 120

---What the looks since the last mark have found.
---@class benchlua.Lull
---@field since number the time of that mark, or 0
---@field lines number[] the times of the latest looks that found output
---@field equal integer looks that found the same count again
---@field lower integer those that found a lower one
---@field lowest number? of those counts

---@class benchlua.Counter : benchlua.Marks
---@field lull benchlua.Lull
---@field longest_gap number seconds between two marks
---@field last_line string?
---@field unreadable string? why a match was no count
---@field tails benchlua.Tail[]
---@field package pattern benchlua.Pattern
---@field package skip number
---@field package matched integer with no capture: the matches in finished lines
local Counter = {}
Counter.__index = Counter

---A lull remembers the times of this many looks.
counter.RECENT = 10

local function lull(since) return { since = since, lines = {}, equal = 0, lower = 0 } end

local function last_count(self, lines, from, is_complete)
  local found = {}
  for match in self.pattern:each(lines, from, is_complete) do
    -- At the end of an unfinished line, the number may go on.
    if is_complete or match.first + #match.found <= #lines then found[#found + 1] = match end
  end
  for index = #found, math.max(1, #found - TRIES + 1), -1 do
    local ok, read = pcall(reading.of, found[index])
    if ok and read.value - read.value == 0 then return read.value end
    self.unreadable = not ok and tostring(read) or self.unreadable
  end
end

---A word is never cut, because a part of a secret would not be masked.
local function note_line(self, lines)
  local line = lines:sub(-QUOTED):match "([^\n]*%S)%s*$"
  local is_whole = line and (#lines <= QUOTED or lines:sub(-QUOTED):find "\n.*%S")
  self.last_line = is_whole and line or line and line:match "%s(.*)" or self.last_line
end

---@return number? # the count that the new output of one file shows
---@return integer bytes
local function read(self, tail, is_last)
  local count
  local function take(lines)
    if not self.times[1] then note_line(self, lines) end
    if self.pattern.captures == 0 then
      self.matched = self.matched + self.pattern:in_lines(lines)
      return
    end
    local near_end = lines:match("^.-\n()", math.max(1, #lines - LAST_BYTES))
    count = near_end and last_count(self, lines, near_end, true)
      or last_count(self, lines, 1, true)
      or count
  end
  local bytes = tail:read(take)
  if self.pattern.captures == 0 or bytes == 0 and not is_last then return nil, bytes end
  return last_count(self, tail:unfinished(), 1, is_last) or count, bytes
end

local function all_matches(self)
  local count = self.matched
  for _, tail in ipairs(self.tails) do
    count = count + self.pattern:in_lines(tail:unfinished())
  end
  return count > (self.works[#self.works] or 0) and count or nil
end

---Ranks may count out of step, so only a new highest count is a mark.
---@param time number
---@param count number
---@return boolean # whether it is one
function Counter:add(time, count)
  local last = #self.works
  if last > 0 and count < self.works[last] and time < self.skip then -- an earlier stage has ended
    self.times, self.works, self.longest_gap, last = {}, {}, 0, 0
  end
  if last > 0 and count <= self.works[last] then
    local kind = count < self.works[last] and "lower" or "equal"
    self.lull[kind] = self.lull[kind] + 1
    self.lull.lowest = math.min(count, self.lull.lowest or count)
    return false
  end
  self.longest_gap = math.max(self.longest_gap, time - (self.times[last] or time))
  self.times[last + 1], self.works[last + 1], self.lull = time, count, lull(time)
  return true
end

---Reads what is new.
---@param time number seconds since the start
---@param is_last boolean? the program has ended
---@return boolean # whether that gave a mark
function Counter:look(time, is_last)
  local highest, is_new
  for _, tail in ipairs(self.tails) do
    local count, bytes = read(self, tail, is_last)
    highest = count and math.max(count, highest or count) or highest
    is_new = is_new or bytes > 0
  end
  if self.pattern.captures == 0 and is_new then highest = all_matches(self) end
  if is_new and #self.lull.lines == counter.RECENT then table.remove(self.lull.lines, 1) end
  if is_new then table.insert(self.lull.lines, time) end
  return highest ~= nil and self:add(time, highest)
end

---@param wanted benchlua.ProgressField
---@param tails benchlua.Tail[]
---@return benchlua.Counter
function counter.new(wanted, tails)
  local self = { pattern = matches.pattern(wanted.pattern), skip = wanted.skip or 0, tails = tails }
  self.times, self.works, self.lull, self.longest_gap, self.matched = {}, {}, lull(0), 0, 0
  return setmetatable(self, Counter)
end

return counter
