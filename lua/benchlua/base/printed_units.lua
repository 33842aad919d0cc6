-- Units as programs print them, such as usec, MiB/s, Mbps, GFLOPS and ns/op, and how they convert.

local tables = require "benchlua.base.tables"

local printed_units = {}

---The seconds in each unit of time, by its spellings in lower case. The longer ones have a plural.
local TIMES = {}
for seconds, spellings in pairs {
  [1e-12] = "ps psec picosecond",
  [1e-9] = "ns nsec nanosecond nano",
  [1e-6] = "us µs μs \181s usec µsec μsec microsecond microsec micro",
  [1e-3] = "ms msec millisecond millisec milli",
  [1] = "s sec second",
  [60] = "m min minute",
  [3600] = "h hr hour",
  [86400] = "d day",
} do
  for spelling in spellings:gmatch "%S+" do
    TIMES[spelling] = seconds
    if #spelling > 2 or spelling == "hr" then TIMES[spelling .. "s"] = seconds end
  end
end

---The power of 1000, or of 1024, for which each stands.
local PREFIXES = { [""] = 0, k = 1, K = 1, M = 2, G = 3, T = 4, P = 5 }
local PREFIX_WORDS =
  { thousand = "k", million = "M", billion = "G", kilo = "k", mega = "M", giga = "G" }

---@param word string
---@return number? seconds
function printed_units.seconds(word)
  return TIMES[(#word > 1 and word ~= "Ms" or word == "S") and word:lower() or word]
end

---@param word string
---@return integer? # the power of 1000 that it stands for by itself, as k and "million" do
function printed_units.power(word) return word ~= "" and PREFIXES[PREFIX_WORDS[word] or word] or nil end

---@param word string
---@return string # with a letter for a prefix that is spelled out
local function abbreviated(word)
  for spelled, letter in pairs(PREFIX_WORDS) do
    if word:sub(1, #spelled):lower() == spelled then return letter .. word:sub(#spelled + 1) end
  end
  return word
end

---The SI has no capital K, so a program that prints KB is taken to count in 1024s.
local function says_1024(word) return word:find "^K[Bb]y?t?e?s?$" ~= nil and word ~= "Kb" end

local function bytes_in(word, counts_1024s)
  word = abbreviated(word):gsub("^[KMGTP]i$", "%0B")
  local prefix, binary, base = word:match "^([kKmMgGtTpP]?)(i?)([bB]%a*)$"
  if not base then return nil end
  local is_bit = base:lower():find "^bits?$" or base == "b" and prefix:find "%u"
  if not is_bit and base:lower() ~= "b" and not base:lower():find "^bytes?$" then return nil end
  local step = (binary == "i" or counts_1024s) and 1024 or 1000
  return step ^ PREFIXES[prefix:upper()] / (is_bit and 8 or 1)
end

---A word is taken to have a prefix only if it is a plural, the top of a rate, or one of these.
---Otherwise "Gzip" would be a billion of "zip".
local SINGULARS = tables.set { "", "op", "flop", "req", "hz", "w", "j" }

---The readings of a word, as the power of 1000 for each thing that it may count. "Mops" is either
---one "mop" or a million of "op".
local function powers_of(word, is_rate)
  local function thing(name) return (name:lower():gsub("s$", "")) end
  word = abbreviated(word)
  local power = printed_units.power(word:sub(1, 1))
  local found = { [thing(word)] = 0 }
  local rest = word:sub(2):lower()
  if power and (is_rate or rest:find "s$" or SINGULARS[rest]) then found[thing(rest)] = power end
  return found
end

---How many of `to` make one of `from`; both are without a slash.
local function ratio(from, to, is_rate)
  if from == to then return 1 end
  local own, other = printed_units.seconds(from), printed_units.seconds(to)
  if own and other then return own / other end
  local counts_1024s = says_1024(from) or says_1024(to)
  own, other = bytes_in(from, counts_1024s), bytes_in(to, counts_1024s)
  if own or other then return own and other and own / other end
  local powers = powers_of(to, is_rate)
  for thing, power in pairs(powers_of(from, is_rate)) do
    if powers[thing] then return 1000 ^ (power - powers[thing]) end
  end
end

---The parts of a unit before and after its slash.
local function terms(unit)
  local top, bottom = unit:gsub("bps$", "bit/s"):gsub("Bps$", "B/s"):match "^([^/]*)/?(.*)$"
  return top, bottom
end

---Whether a word is surely a unit: of time, of size, or a rate. Any other may name what is counted.
---@param unit string
---@return boolean
function printed_units.is_measure(unit)
  local top, bottom = terms(unit)
  return (printed_units.seconds(top) or bytes_in(top) or printed_units.seconds(bottom)) ~= nil
end

---@param value number
---@param from string "" for a bare number
---@param to string
---@param strictly boolean? without it, two words that may not be units leave the value as it is
---@return number? # nil if the two do not measure the same thing
function printed_units.convert(value, from, to, strictly)
  if from == to or value == 0 then return value end
  local function rounded(number) return tonumber(("%.14g"):format(number)) end -- 0.95, not 0.9499…
  local top, bottom = terms(from)
  local new_top, new_bottom = terms(to)
  local above, below = ratio(top, new_top, bottom ~= ""), ratio(bottom, new_bottom)
  local is_crossed = above and below and above ~= 1 and below ~= 1 and ratio(top, bottom)
  if is_crossed then return nil end -- ns/day and hours/ns
  if above and below then return above == below and value or rounded(value * above / below) end
  above, below = ratio(top, new_bottom), ratio(bottom, new_top) -- it/s and s/it
  if above and below and bottom ~= "" and new_bottom ~= "" then
    return rounded(below / above / value)
  end
  if strictly or printed_units.is_measure(from) or printed_units.is_measure(to) then return nil end
  return value
end

return printed_units
