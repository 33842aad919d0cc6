-- Finds an instruction's line in the table that a CPython code object carries. There have been
-- three forms of it; see Objects/lnotab_notes.txt and InternalDocs/code_objects.md there.

local lines = {}

local function signed(byte) return byte < 128 and byte or byte - 256 end

---Up to 3.9: pairs of the steps in bytes and in lines, to where the next line begins.
local function in_steps(bytes, line, unit)
  local reached = 0
  for at = 1, #bytes - 1, 2 do
    reached = reached + bytes:byte(at)
    if reached > 2 * unit then break end
    line = line + signed(bytes:byte(at + 1))
  end
  return line
end

---3.10: pairs of a range's bytes and the step to its line.
local function in_ranges(bytes, line, unit)
  local NO_LINE, reached = -128, 0
  for at = 1, #bytes - 1, 2 do
    local step = signed(bytes:byte(at + 1))
    reached, line = reached + bytes:byte(at), step == NO_LINE and line or line + step
    if reached > 2 * unit then return step ~= NO_LINE and line or nil end
  end
end

---Six bits in each byte, the lowest first. The lowest bit of all is the sign.
local function signed_number(bytes)
  local value = 0
  for at = 1, math.min(#bytes, 6) do
    value = value | (bytes:byte(at) & 63) << 6 * (at - 1)
    if bytes:byte(at) & 64 == 0 then break end
  end
  return value & 1 == 1 and -(value >> 1) or value >> 1
end

---From 3.11: an entry begins with the only byte that has its top bit, and its form and length.
local function in_locations(bytes, line, unit)
  local ONE_LINE, NO_COLUMNS, NO_LINE, reached = 10, 13, 15, 0
  for head, rest in bytes:gmatch "([\128-\255])([\0-\127]*)" do
    local form = head:byte() >> 3 & 15
    if form >= ONE_LINE and form < NO_LINE then
      line = line + (form < NO_COLUMNS and form - ONE_LINE or signed_number(rest))
    end
    reached = reached + (head:byte() & 7) + 1
    if reached > unit then return form ~= NO_LINE and line or nil end
  end
end

---@param minor integer the 12 of 3.12
---@param bytes string the table
---@param first integer the function's first line
---@param unit integer the instruction's place, in units of two bytes
---@return integer? # nil if it has none, or lies outside the code
function lines.find(minor, bytes, first, unit)
  if unit < 0 then return unit == -1 and first or nil end -- it has yet to begin
  local find = minor >= 11 and in_locations or minor == 10 and in_ranges or in_steps
  local line = find(bytes, first, unit)
  return line and line > 0 and line or nil
end

return lines
