-- Finds the first difference between two outputs.

local cursor = require "benchlua.run.check.cursor"
local fault = require "benchlua.base.fault"
local interrupts = require "benchlua.base.interrupts"
local text = require "benchlua.base.text"

local difference = {}

local CHUNK = 64 << 10

---A whole number with more digits than a float holds is a checksum, and no tolerance applies.
local MOST_DIGITS = 15

---The bytes that are quoted on each side of a difference.
local QUOTED = 40

local NAMED = { nan = "nan", inf = math.huge, infinity = math.huge }

---@class benchlua.Compared
---@field path string
---@field size integer? if the run was stopped, only this many bytes are compared

---The first byte at which two files differ, and whether the reference has a zero byte up to there.
local function first_other_byte(right_path, own_path)
  local right <close> = fault.check(io.open(right_path, "rb"))
  local own <close> = fault.check(io.open(own_path, "rb"))
  local offset, is_binary = 0, false
  while not interrupts.signal() do
    local a, b = right:read(CHUNK) or "", own:read(CHUNK) or ""
    is_binary = is_binary or a:find("\0", 1, true) ~= nil
    if a ~= b then
      local at = 1
      while a:byte(at) == b:byte(at) do
        at = at + 1
      end
      return offset + at, is_binary
    end
    if a == "" then return nil end
    offset = offset + #a
  end
end

local function text_length(ahead) return math.max(1, #ahead:match "^[^\r\n]*") end

---Digits inside a word, such as a name or a hash, do not count as a number.
local function token_length(ahead)
  local after = ahead:match "^[+-]?%d+%.?%d*()" or ahead:match "^[+-]?%.%d+()"
  if after then return (ahead:match("^[eEdD][+-]?%d+()", after) or after) - 1 end
  local signed = ahead:match "^[+-](%a+)"
  if signed and NAMED[signed:lower()] then return #signed + 1 end
  return #(ahead:match "^[%a_][%w_]*" or ahead:match "^[ \t]+" or " ")
end

---@return number|"nan"|nil
local function number_of(token)
  local sign, rest = token:match "^([+-]?)(.*)"
  local named = NAMED[rest:lower()]
  if named then return sign == "-" and named == math.huge and -named or named end
  if #rest > MOST_DIGITS and not rest:find "%D" then return nil end
  local value = rest:find "^[%d.]" and tonumber((token:gsub("[dD]", "e")))
  return value and math.abs(value) < math.huge and value + 0.0 or nil
end

local function is_within(a, b, tolerance)
  local gap, size = math.abs(a - b), math.max(math.abs(a), math.abs(b))
  return gap < math.huge and gap <= math.max(tolerance.share * size, tolerance.amount)
end

local function are_near(right, own, tolerance)
  local a, b = number_of(right), number_of(own)
  if not (a and b) or a == b then return a ~= nil and a == b end
  return a ~= "nan" and b ~= "nan" and is_within(a, b, tolerance)
end

local function plain_number(field)
  return not field:find "[xX]" and (#field <= MOST_DIGITS or field:find "[.eE]") and tonumber(field)
end

---A quick test for the usual line, in which blanks separate the numbers.
---@return boolean # false means that the slower test by tokens must decide
local function are_plainly_near(right, own, tolerance)
  local next_field = own:gmatch "[^ \t]+"
  for wanted in right:gmatch "[^ \t]+" do
    local found = next_field()
    if found ~= wanted then
      local a, b = plain_number(wanted), found and plain_number(found)
      if not (a and b and is_within(a, b, tolerance)) then return false end
    end
  end
  return next_field() == nil
end

---With a tolerance, blanks are ignored, because numbers of different widths are padded differently.
local function next_token(from, tolerance)
  if not tolerance then return from:take(text_length) end
  local token
  repeat
    token = from:take(token_length)
  until not (token and token:find "^[ \t]")
  return token
end

---@return string? right the first tokens that differ; "" for the end of a line
---@return string? own
local function other_tokens(right, own, tolerance)
  while true do
    local a, b = next_token(right, tolerance), next_token(own, tolerance)
    if not (a or b) then return nil end
    if a ~= b and not (a and b and tolerance and are_near(a, b, tolerance)) then
      return a or "", b or ""
    end
  end
end

---Secrets are masked before the line is cut, because a part of one would not be recognised.
local function quoted(from, back, secrets)
  local line, at = from:context()
  line = secrets:mask(line)
  local first = math.max(1, math.min(at - back, #line) - QUOTED)
  local last = first + 2 * QUOTED
  local part = text.line(text.trim(line:sub(first, last)))
  return ("'%s%s%s'"):format(first > 1 and "…" or "", part, last < #line and "…" or "")
end

local function shared_bytes(a, b)
  local count = 0
  while count < #a and a:byte(count + 1) == b:byte(count + 1) do
    count = count + 1
  end
  return count
end

---A relative tolerance allows almost no difference near 0, where rounding noise is common.
local function advice_for(right, own, options)
  if not options.tolerance or options.absolute_tolerance then return nil end
  if not are_near(right, own, { share = 0, amount = options.tolerance }) then return nil end
  return " (numbers this close to 0 need `absolute_tolerance`, or --absolute-tolerance)"
end

local function first_other_line(right_side, own_side, options, secrets)
  local right <close> = cursor.open(right_side.path, right_side.size)
  local own <close> = cursor.open(own_side.path, own_side.size)
  local tolerance = (options.tolerance or options.absolute_tolerance)
    and { share = options.tolerance or 0, amount = options.absolute_tolerance or 0 }
  while true do
    local wanted, is_all = right:pass_over(options.ignore)
    local found, is_all_found = own:pass_over(options.ignore)
    if not wanted and (right_side.size or not found) or not found and own_side.size then return end
    local place = "line " .. own.line
    if not found then return place, "missing", quoted(right, 0, secrets) end
    if not wanted then return place, quoted(own, 0, secrets), "nothing" end
    local is_alike = wanted == found or tolerance and are_plainly_near(wanted, found, tolerance)
    if not (is_alike and is_all and is_all_found) then
      local a, b = other_tokens(right, own, tolerance)
      if a and b then
        local same, advice = shared_bytes(a, b), advice_for(a, b, options) or ""
        return place, quoted(own, #b - same, secrets), quoted(right, #a - same, secrets) .. advice
      end
    end
    right:next_line()
    own:next_line()
  end
end

---A binary file must be the same in every byte. After an interrupt, the result means nothing.
---@param right benchlua.Compared
---@param own benchlua.Compared
---@param options benchlua.SameOutput
---@param secrets benchlua.Secrets
---@return string? # "line 3 is 'a' instead of 'b'"
function difference.first(right, own, options, secrets)
  local byte, is_binary = first_other_byte(right.path, own.path)
  if not byte then return nil end
  if is_binary and not (right.size or own.size) then return ("byte %d differs"):format(byte) end
  local place, found, wanted = first_other_line(right, own, options, secrets)
  return place and ("%s is %s instead of %s"):format(place, found, wanted)
end

---@param side benchlua.Compared
---@param options benchlua.SameOutput
---@return boolean # whether it has no line to compare
function difference.is_empty(side, options)
  local from <close> = cursor.open(side.path, side.size)
  return not from:pass_over {
    "^%s*$",
    table.unpack(options.ignore --[[@as string[]?]] or {}),
  }
end

---Finds how much of a stopped run's output can be compared. The last line with a count is left out,
---because the program may have printed it in response to the stop.
---@param path string
---@param pattern benchlua.Pattern
---@return integer # the bytes before the last line that matches
function difference.before_last(path, pattern)
  local from <close>, size = cursor.open(path), 0
  for line in from.peek, from do
    if pattern:in_lines(line .. "\n") > 0 then size = from:offset() end
    from:next_line()
  end
  return size
end

return difference
