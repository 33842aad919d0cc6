-- Where a number begins and ends in a program's output, in the ways that programs write numbers.

local numbers = {}

---Between digits, these marks can only separate the groups of one number. They are `_`, apostrophes
---and spaces that do not break. The last one is Latin-1's.
local GROUP_MARKS = { "_", "'", "’", "\u{A0}", "\u{2009}", "\u{202F}", "\160" }

---The characters that may join digits into one number, from the widest reading to the narrowest.
---They are ambiguous: a space also separates columns, a comma CSV fields, and a dot a version's
---parts.
local JOINERS = { "[ ,._]", "[,._]", "[._]", "%." }

local SIGNS = { "%-", "−", "–" }

---Text that belongs to a number if it stands directly before its digits, or after them.
local PREFIXES = {
  "%-?[%d.,]*%d%.?[eE][+-]?$",
  "%-?[%d.]*%d[dDqQ][+-]$", -- Fortran's exponent
  "%-?%d*%.%d+[dDqQ]$",
  "%d+%^%-?$",
  "[1-9]%d*[hm]$", -- 1m30
  "%d+:%d+:$",
}
local SUFFIXES = {
  "^%.?[eE][+-]?%d+",
  "^%.?[dDqQ][+-]%d+",
  "^[dDqQ]%d+%f[^%w]",
  "^%^%-?%d+",
  "^ ?[x*] ?10%^%-?%d+",
  "^ ?× ?10%^?[^ ]*",
  "^[eE]−%d+",
  "^[eEdD] %d%d%f[^%w.]", -- old Fortran's, with a blank for the plus
  "^ ?· ?10[^ ]*",
  "^[hm]%d+",
  "^:%d+[.:]%d+", -- a clock time of no known form
}

---Fortran leaves out the E of an exponent with three digits: 2.5000-105.
local MANTISSA, BARE_EXPONENT = "%d?%.%d+", "[+-][1-9]%d%d"

local OTHER_BASES = { "0x%x+", "0x%x+%.?%x*p[+-]?%d+", "0[bo]%d+" }

local function first_match(text, patterns)
  for _, pattern in ipairs(patterns) do
    local found = text:match(pattern)
    if found then return found end
  end
end

---Replaces each byte of a group mark with `_`, so that positions stay the same.
local function simplified(text)
  if not text:find "['\128-\255]" then return text end
  for _, mark in ipairs(GROUP_MARKS) do
    text = text:gsub(mark, ("_"):rep(#mark))
  end
  return text
end

---Whether digits are grouped like 1,234,567, or like the Indian 12,34,567.
local function is_grouped(digits, mark)
  local groups = digits:match "^[1-9]%d?%d?(%D.*%D%d%d%d)$"
    or digits:match "^[1-9]%d?%d?(%D%d%d%d)$"
  local group = mark == "," and ",%d%d%d?" or "%" .. mark .. "%d%d%d"
  return groups ~= nil and groups:gsub(group, "") == ""
end

local function is_one_number(run)
  run = run:gsub("_+", "_")
  local whole, decimal_mark = run:match "^(.*)([.,])%d*$"
  local mark = run:match "%D"
  if not mark or whole and whole:find "^%d*$" then return true end
  return is_grouped(run, mark) or whole ~= nil and mark ~= decimal_mark and is_grouped(whole, mark)
end

---The longest start of `text` that is made of digits and the joiners between them.
local function continuation(text, joiner)
  local at = text:match "^%d*()"
  while true do
    local after = text:match("^" .. joiner .. "_*%d+()", at)
    if not after then return text:sub(1, at - 1) end
    at = after
  end
end

---Whether what stands around a run of digits shows that its spaces or commas separate fields.
local function is_a_row(before, run, after, expects_commas)
  if not run:find "[ ,_]" then return false end
  local has_unit = run:find "," and after:find "^ ?%a"
  if before:find "%a[_-]?$" and not has_unit then return true end -- lz4 250 MB/s, run-1,250
  if run:find " " then return first_match(before, { "%d[:/-]$", "#$" }) ~= nil end
  if not run:find "," then return false end
  if before:find ",%-?$" then return true end
  return before:find "^%-?$" ~= nil and (after:find "^,%S" or expects_commas and after:find "^,?$")
end

---A dash is a sign unless it joins two things, as in 5-10, run-3 and 2026-01-02.
local function sign_before(before)
  for _, sign in ipairs(SIGNS) do
    local lead, found = before:match("(.?)(" .. sign .. "%$?)$")
    if found and not lead:find "[%w%%)%]_-]" then return found end
  end
end

---Adds to a run of digits what else belongs to the number: a leading dot, a sign, an exponent.
local function with_affixes(before, found, after, left, right)
  local run = before:sub(#before - left + 1) .. found .. after:sub(1, right)
  before, after = before:sub(1, #before - left), after:sub(right + 1)
  local dot = not found:find "%." and (" " .. before):match "[^%w.)]%.$" and "." or ""
  local sign = found:match "^[+-]?"
  before = before:sub(1, #before - #dot) .. sign
  local prefix = first_match(before, PREFIXES) or sign_before(before) or sign
  local suffix = run:find("^[+-]?" .. MANTISSA .. "$")
      and after:match("^" .. BARE_EXPONENT .. "%f[^%d.]")
    or first_match(after, SUFFIXES)
  if run:find "^[+-]?[1-9]%d%d$" then
    prefix = before:match("%f[%d.]" .. MANTISSA .. "[+-]$") or prefix
  end
  return left + #dot + #prefix - #sign, right + #(suffix or "")
end

---A quick test, which spares most captures the slower ones below.
---@param before string the line up to the piece
---@param after string the rest of the line
---@return boolean # true only if nothing around the piece can belong to its number
function numbers.stands_alone(before, after)
  local lead = before:sub(-2)
  return (lead == "" or lead:find "^%D $" or lead:find "^%D?[:=\t]$") ~= nil
    and (after == "" or after:find "^ [^%dx*\128-\255]") ~= nil
end

---The ways in which a piece of a line can be read as part of one number, the widest first.
---@param before string the line up to the piece
---@param found string the piece, which is a number by itself
---@param after string the rest of the line
---@param expects_commas boolean the reader takes the line for CSV, if it can be
---@return {left: integer, right: integer}[] # how many bytes on each side belong to the number
function numbers.readings(before, found, after, expects_commas)
  before, after = simplified(before), simplified(after)
  local sign, digits = found:match "^([+-]?)([%d.]*)"
  -- A piece that has its own sign or exponent cannot continue on that side. The exception is the
  -- "-10" of 5-10.
  local open_left, open_right = sign == "", #sign + #digits == #found
  local readings = {}
  local function add(joiner)
    local head = open_left and continuation(before:reverse(), joiner):reverse() or ""
    local tail = open_right and continuation(after, joiner) or after:match "^%d*"
    local run = head .. digits .. (open_right and tail or "")
    local lead, rest = before:sub(1, #before - #head), after:sub(#tail + 1)
    if joiner == "\0" or is_one_number(run) and not is_a_row(lead, run, rest, expects_commas) then
      local left, right = with_affixes(before, found, after, #head, #tail)
      if sign == "-" then left = math.max(left, #before:match "%d*$") end
      readings[#readings + 1] = { left = left, right = right }
    end
  end
  for _, joiner in ipairs(JOINERS) do
    add(joiner)
  end
  add "\0"
  return readings
end

---Whether a piece of a line lies in a number such as 0x1f or 0b101, and is not all of it.
---@param before string
---@param found string
---@param after string
---@return boolean
function numbers.cuts_other_base(before, found, after)
  local line, first, after_last =
    simplified(before) .. found .. after, #before + 1, #before + #found + 1
  for _, pattern in ipairs(OTHER_BASES) do
    for from, to in line:lower():gmatch("%f[%w]()" .. pattern .. "()") do
      local overlaps = from < after_last and first < to
      if overlaps and (from < first or after_last < to) then return true end
    end
  end
  return false
end

---Like tonumber, but it reads Fortran's exponents, and a long hexadecimal number does not wrap
---around.
---@param text string
---@return number?
function numbers.parse(text)
  local digits = text:match "^[+-]?0[xX](%x+)$"
  return tonumber(digits and #digits >= 16 and text .. ".0" or text)
    or tonumber((text:gsub("^([+-]?%d*%.%d*)[dDqQ]([+-]?%d+)$", "%1e%2")))
    or tonumber((text:gsub("^([+-]?%d+)[dDqQ]([+-]%d+)$", "%1e%2")))
    or tonumber((text:gsub("^([+-]?" .. MANTISSA .. ")(" .. BARE_EXPONENT .. ")$", "%1e%2")))
end

---Parses a number whose digits may stand in groups, given its decimal mark.
---@param text string
---@param decimal_mark "."|","
---@return number?
function numbers.parse_grouped(text, decimal_mark)
  local whole, rest = simplified(text):gsub("_+", "_"):match("^([^%a" .. decimal_mark .. "]*)(.*)$")
  local mark = whole:match(JOINERS[1])
  if mark and not is_grouped(whole, mark) then return nil end
  return numbers.parse(whole:gsub(JOINERS[1], "") .. rest:gsub("^,", "."))
end

return numbers
