-- Whether a name and its value look like a secret's. A thread count named `tokens` does not.

local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local secret_names = {}

---A word with one of these endings marks a secret anywhere in a name: PGPASSWORD, SECRET_KEY_BASE.
local ENDINGS =
  text.split("password passwd passphrase secret token apikey accesskey secretkey", " ")

---These mark a secret if they are the name's last word.
local SURE =
  tables.set_of "credential credentials masterauth pw pwd requirepass sshpass pgpass dbpass"

---These have other meanings, as in `sort --key=2` and `ffmpeg -pass 1`, so the value decides.
local DOUBTFUL = tables.set_of "auth authorization bearer cookie key keys pass pat sig signature"

---After one of these, as in API_KEY, a doubtful word does mark a secret.
local QUALIFIERS =
  tables.set_of [[access account admin api app auth client database db encryption ftp licence
  license login mail master mysql private proxy redis root secret signing smtp user]]

---A name that ends in one of these, such as TOKEN_FILE, is about a secret and does not hold it.
local DESCRIPTORS =
  tables.set_of [[bits budget count dir env fd file format id ids len length limit method mode
  ms name path per policy rate s sec size source stdin time ttl type url]]

---Nor does a name with one of these before the word, as in --no-password and ms_per_token.
local MODIFIERS = tables.set_of "ask bos eos first max min next no num pad per prompt skip use"

local FLAGS = tables.set_of "true false yes no on off none nil null"

---A number of fewer digits, under a name other than a password's, is a count.
local LONGEST_COUNT = 5

---Under a doubtful name, a shorter value is taken for a setting. Plain words must be longer still.
local SHORTEST_DOUBTFUL, SHORTEST_PLAIN = 6, 16

local function words_of(name)
  local words = {}
  for word in name:gsub("(%l)(%u)", "%1 %2"):lower():gmatch "%a+" do
    words[#words + 1] = word
  end
  return words
end

local function rank_of(name)
  local words = words_of(name:gsub("_KEY_ID$", "_KEY"))
  local last = words[#words]
  if not last or DESCRIPTORS[last] then return nil end
  for index, word in ipairs(words) do
    local function ends_word(ending) return word:sub(-#ending) == ending end
    if MODIFIERS[words[index - 1]] then return nil end
    if tables.find(ENDINGS, ends_word) then return "sure" end
  end
  if SURE[last] or DOUBTFUL[last] and QUALIFIERS[words[#words - 1]] then return "sure" end
  return DOUBTFUL[last] and "doubtful" or nil
end

local ranks = {}

---@param name string of a variable, a flag, a key or an axis
---@return "sure"|"doubtful"|false
function secret_names.rank(name)
  if ranks[name] == nil then ranks[name] = rank_of(name) or false end
  return ranks[name]
end

---Whether a value only refers to a secret: $NAME, {axis}, %s, a metric's pattern, or a file's path.
---@param value string
---@return boolean
function secret_names.is_reference(value)
  return (
    value:find "^%$[%u_][%u%d_]*$"
    or value:find "^%$[{(]"
    or value:find "^`"
    or value:find "^{[%w_:-]*}?$"
    or value:find "^%%[sq]$"
    or value:find "%([%%[].*[+*-]%)"
    or value:find "^[.~]*/%l+/[%w_./-]*$"
    or value:find "^[.~]+/"
  ) ~= nil
end

---Whether a value is unlike any ordinary word or number.
---@param value string
---@return boolean
function secret_names.looks_random(value)
  local shortest = value:find "^%a[%l _.-]*$" and SHORTEST_PLAIN or SHORTEST_DOUBTFUL
  return #value >= shortest and value:find "%a" ~= nil and not value:find "^%d+[.,]"
end

---@param name string
---@param value string
---@return boolean
function secret_names.is_secret(name, value)
  local rank = secret_names.rank(name)
  if not rank or not value:find "%S" or FLAGS[value:lower()] then return false end
  if secret_names.is_reference(value) or name:find "^%u*PWD$" and value:find "^/" then
    return false
  end
  if rank == "doubtful" then return secret_names.looks_random(value) end
  return not tonumber(value) or #value > LONGEST_COUNT or name:lower():find "pass" ~= nil
end

return secret_names
