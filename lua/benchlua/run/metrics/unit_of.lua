-- The unit of a number in a program's output: the word after it, or one that a label gives.

local matches = require "benchlua.run.metrics.matches"
local printed_units = require "benchlua.base.printed_units"

local WORD = "[%a/%%]+"

local IN_ASCII = {
  ["µ"] = "u",
  ["μ"] = "u",
  ["±"] = "+-",
  ["\u{A0}"] = " ",
  ["\u{2009}"] = " ",
  ["\u{202F}"] = " ",
}
local FROM_LATIN_1 = { ["\181"] = "u", ["\177"] = "+-", ["\160"] = " " }

local function in_ascii(line)
  if not line:find "[\128-\255]" then return line end
  return (line:gsub("[\194-\244][\128-\191]+", IN_ASCII):gsub("%f[\128-\255].", FROM_LATIN_1))
end

---These units can also be the label of the next number, as in "avg 5 min 3".
local LABELS = { min = true, m = true, h = true, d = true }

---The unit after a number, as in "5 ms", "5 [ms]", "5 +- 1 ms", "5 M ops/s" and "5 MB per second".
local function following(after)
  after = after:gsub("^%s*%+/?%-%s*[%d.]+([^%%])", "%1")
  local gap, word, rest = after:match("^(%s*[%[(]?)(" .. WORD .. ")(.*)$")
  if not word then return nil end
  local is_label = rest:find "^[%d_]" or rest:find "^ ?=" or LABELS[word] and rest:find "^[ :]+%d"
  if gap ~= "" and is_label then return nil end
  local counted, beyond = rest:match("^ (" .. WORD .. ")(.*)$")
  if counted and printed_units.power(word) then
    word, rest = word .. counted, beyond
  end
  local per = rest:match("^ per (" .. WORD .. ")") or rest:match("^ / ?(" .. WORD .. ")")
  return per and word .. "/" .. per or word
end

---The last unit in brackets, as in "lat (usec):". The (s) of "file(s)" is a plural, and no unit.
local function bracketed(label)
  local last
  for lead, unit in label:gmatch("(.?)[%[(] *(" .. WORD .. ")[%])]") do
    if printed_units.is_measure(unit) and not (unit == "s" and lead:find "%a") then last = unit end
  end
  return last
end

---The unit in the heading under which the match's line is indented.
local function from_heading(match)
  local lines = matches.lines_upwards(match)
  local depth = #lines():match "^%s*"
  if depth == 0 then return nil end
  for line in lines do
    if not line:find "%S" then return nil end
    if #line:match "^%s*" < depth then return line:find ":%s*$" and bracketed(in_ascii(line)) end
  end
end

---@param match benchlua.Match
---@param before string the line up to the number
---@param after string the rest of the line
---@return string # "" if there is none
return function(match, before, after)
  local word = following(in_ascii(after))
  if word and (word == "%" or printed_units.is_measure(word)) then return word end
  return before:match "_([nmu]s)[\"']?[ :=]+$" -- p99_ms=5
    or bracketed(in_ascii(before))
    or word
    or from_heading(match)
    or ""
end
