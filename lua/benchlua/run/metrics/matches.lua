-- Finds every match of a pattern in a file of output, as a terminal would show it, in bounded
-- memory.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local interrupts = require "benchlua.base.interrupts"
local terminal = require "benchlua.base.terminal"
local text = require "benchlua.base.text"

local matches = {}

local CHUNK = 1 << 16

---Chunks overlap by this many bytes. That limits the length of a match, and how far above it a
---heading with its unit is found.
local OVERLAP = 1 << 12

---This many bytes on each side of a capture are examined for the rest of its number and its unit.
matches.CONTEXT = 128

---@class benchlua.Match
---@field text string the output around it
---@field pattern benchlua.Pattern
---@field begins integer where the whole match begins
---@field ends integer
---@field first integer where the capture begins, without spaces
---@field found string the capture
---@field last integer? where the number ends, once that is known to be beyond the capture

---The longest plain text that every match must hold. Looking for that first is much quicker.
local function landmark(pattern)
  local plain = pattern
    :gsub("%%b..", "\0")
    :gsub("%%.", "\0")
    :gsub("%[%^?%]?[^%]]*%]", "\0")
    :gsub(".[*?-]", "\0")
  local longest = ""
  for run in plain:gmatch "[%w =:,/]+" do
    if #run > #longest then longest = run end
  end
  return longest
end

---The pattern with a position capture at the start of its first capture, which becomes the second.
---@return string
---@return integer captures
local function with_position(pattern)
  local items, at, captures = {}, 1, 0
  while at <= #pattern do
    local item = pattern:match("^%%b..", at) or pattern:match("^%%?.", at)
    if item == "[" then
      local last = pattern:match("^%[%^?%%?.()", at)
      while pattern:find("^[^%]]", last) do
        last = pattern:match("^%%?.()", last)
      end
      item = pattern:sub(at, last)
    end
    at = at + #item
    if item == "(" then
      item, captures = captures == 0 and "(()" or item, captures + 1
    elseif item:find "^%%[2-8]$" then
      item = "%" .. item:sub(2) + 1
    end
    items[#items + 1] = item
  end
  return table.concat(items), captures
end

---@class benchlua.Pattern
---@field source string
---@field captures integer how many it has
---@field package marked string
---@field package landmark string
---@field package spells_escapes boolean it matches escape codes, so they must not be removed
---@field package at_start boolean
---@field package at_end boolean
local Pattern = {}
Pattern.__index = Pattern

local function find(self, subject, from, offset)
  local begins, ends, found, at = subject:find(self.marked, from)
  if not begins then return nil end
  found = found and tostring(found) or subject:sub(begins, ends)
  local spaces = #found:match "^%s*"
  return {
    pattern = self,
    begins = offset + begins,
    ends = offset + ends,
    first = offset + (at or begins) + spaces,
    found = found:match("^.*%S", spaces + 1) or "",
  }
end

---The first match from `from` on. `^` and `$` match the ends of a line, and `$` ignores trailing
---blanks.
---@param subject string
---@param from integer
---@param is_complete boolean whether its end is that of a line
---@return benchlua.Match? # without its `text`
function Pattern:find(subject, from, is_complete)
  if not subject:find(self.landmark, from, true) then return nil end
  if not self.at_start and not self.at_end then return find(self, subject, from, 0) end
  for first, line, ending in subject:gmatch("()([^\n]+)(\n?)", from) do
    local has_start = first == 1 or subject:sub(first - 1, first - 1) == "\n"
    if (has_start or not self.at_start) and (ending ~= "" or is_complete or not self.at_end) then
      local shown = self.at_end and line:find("^%s", -1) and line:match "^.*%S"
      local match = find(self, line, 1, first - 1) or shown and find(self, shown, 1, first - 1)
      if match then return match end
    end
  end
end

---@param source string a Lua pattern
---@return benchlua.Pattern
function matches.pattern(source)
  -- A pattern that begins with `.*` is anchored. If it fails at one place it fails at every later
  -- one, and trying them all is slow.
  local anchor = source:find "^%.[*-]" and "^" or ""
  local marked, captures = with_position(source)
  return setmetatable({
    source = source,
    captures = captures,
    marked = anchor .. marked,
    landmark = landmark(source),
    spells_escapes = source:find "\27" ~= nil,
    at_start = source:find "^%^" ~= nil,
    at_end = source:gsub("%%.", ""):find "%$$" ~= nil,
  }, Pattern)
end

---A separator that ends one match may begin the next.
local function place_after(match)
  local ends = match.ends - (match.text:find("^[%s,]", match.ends) and 1 or 0)
  return math.max(ends, match.last or 0, match.first + #match.found - 1, match.begins) + 1
end

---The matches in a text, with the arguments of `find`.
---@param subject string
---@param from integer
---@param is_complete boolean?
---@return fun(): benchlua.Match?
function Pattern:each(subject, from, is_complete)
  return function()
    local match = from <= #subject and self:find(subject, from, is_complete or false) or nil
    if not match then return nil end
    match.text = subject
    from = place_after(match)
    return match
  end
end

---Counts the matches within each line, which is far quicker than `each`.
---@param subject string
---@param take fun(...: string)? gets the captures of each
---@return integer
function Pattern:in_lines(subject, take)
  local count = 0
  for line in (subject:find(self.landmark, 1, true) and subject or ""):gmatch "[^\n]+" do
    if line:find(self.landmark, 1, true) then
      local shown = self.at_end and not line:find(self.source) and line:match "^.*%S" or line
      count = count + select(2, shown:gsub(self.source, take or ""))
    end
  end
  return count
end

---Calls `take` with each match in order, until it returns true.
---@param path string
---@param pattern benchlua.Pattern
---@param take fun(match: benchlua.Match): boolean?
---@param with_overwritten boolean? a carriage return starts a new line
function matches.each(path, pattern, take, with_overwritten)
  local file <close> = core.open(path, "r")
  local screen, window, from, is_first = terminal.new(), "", 1, true
  while file and not interrupts.signal() do
    local chunk = file:read(CHUNK) or ""
    local is_last = #chunk < CHUNK
    if is_first then
      if chunk:find "^\255\254.\0" or chunk:find "^\254\255\0" then
        fault.raise "the output is UTF-16: convert it, as with `| iconv -f UTF-16`"
      end
      chunk, is_first = text.without_bom(chunk), false
    end
    if with_overwritten then chunk = chunk:gsub("\r", "\n") end
    window = window .. (pattern.spells_escapes and chunk:gsub("\r\n?", "\n") or screen:feed(chunk))
    if is_last then window = window .. screen:finish() end
    if is_last or #window >= CHUNK then
      -- A number near the end of the window may continue, so it is left for the next window.
      local settled = is_last and math.huge or #window - matches.CONTEXT
      local match = pattern:find(window, from, is_last)
      while match and match.first + #match.found <= settled do
        match.text = window
        if take(match) then return end
        from = place_after(match)
        match = pattern:find(window, from, is_last)
      end
      if is_last then return end
      from = math.max(from, #window - OVERLAP - matches.CONTEXT)
      local dropped = math.max(0, from - OVERLAP)
      window, from = window:sub(dropped + 1), from - dropped
    end
  end
end

---Iterates over the start of a match's own line, and then over the lines above it.
---@param match benchlua.Match
---@return fun(): string?
function matches.lines_upwards(match)
  local least = math.max(1, match.first - OVERLAP)
  local above = match.text:sub(least, match.first - 1)
  local ends = #above
  return function()
    if ends < 0 then return nil end
    local begins = ends
    while begins > 0 and above:byte(begins) ~= 10 do
      begins = begins - 1
    end
    local line = above:sub(begins + 1, ends)
    ends = begins - 1
    return line
  end
end

---What stands on a match's line before its capture, and after it.
---@param match benchlua.Match
---@return string before
---@return string after
function matches.context(match)
  local before = match.text:sub(math.max(1, match.first - matches.CONTEXT), match.first - 1)
  local after = match.first + #match.found
  return before:sub(before:match "^.*\n()" or 1),
    match.text:sub(after, after + matches.CONTEXT - 1):match "^[^\n]*"
end

return matches
