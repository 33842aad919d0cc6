-- Lets a value begin with a dash, as in `-L flag -O2,-O3` and `-P n -4 4`.

local tables = require "benchlua.base.tables"

local dashes = {}

---argparse takes any word that begins with "-" for a flag, unless something stands before it.
local NOT_A_FLAG = "\0"

---How many of the next words belong to the option in `word`, and how many values it takes in all.
---The word may be "-L", "-NL", "-Lopt" or "--out=DIR".
local function words_owed(word, arity)
  local long, joined = word:match "^(%-%-[^=]*)(=?)"
  if long then return (arity[long] or 0) - #joined, arity[long] or 0 end
  for at = 2, word:find "^%-" and #word or 0 do
    local count = arity["-" .. word:sub(at, at)] or 0
    if count > 0 then return at < #word and count - 1 or count, count end
  end
  return 0, 0
end

---Marks the options' values and negative numbers. A known flag in the place of an option's only
---value stays a flag, as that value was more likely forgotten.
local function marked(words, parser, respell)
  local arity, owed, count, past_options = {}, 0, 0, false
  for _, option in ipairs(parser._options) do
    for _, alias in ipairs(option._aliases) do
      arity[alias] = option._maxargs
    end
  end
  return tables.map(words, function(word)
    if past_options or word:find "^%-%d" or owed > 0 and (count > 1 or not arity[word]) then
      owed = owed - 1
      return (word:gsub("^%-", NOT_A_FLAG .. "-"))
    end
    word = respell(word)
    past_options, owed, count = word == "--", words_owed(word, arity)
    return word
  end)
end

local function unmarked(value)
  if type(value) == "string" then return (value:gsub(NOT_A_FLAG, "")) end
  for key, item in pairs(type(value) == "table" and value or {}) do
    value[key] = unmarked(item)
  end
  return value
end

---@param parser table
---@param words string[]
---@param respell fun(word: string): string rewrites each word that is not an option's value
---@return boolean ok
---@return any # the options, or else the parser's message
function dashes.parse(parser, words, respell)
  local ok, result = parser:pparse(marked(words, parser, respell))
  return ok, unmarked(result)
end

return dashes
