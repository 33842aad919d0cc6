-- The secrets of one experiment: it learns their values, and masks them wherever they appear.

local names = require "benchlua.base.secrets.names"
local places = require "benchlua.base.secrets.places"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local secrets = {}

secrets.MASK = "***"

---A value under SHORTEST bytes is masked only beside its name, and one under WHOLE only as a whole
---word. Otherwise, ordinary text would be full of masks.
local SHORTEST, WHOLE = 4, 8

---@class benchlua.Secrets
---@field is_found boolean? whether any was learned, however short
---@field private known table<string, true> the values, in each spelling
---@field private longest_first string[]?
---@field private masked table<string, string>
local Secrets = {}
Secrets.__index = Secrets

local function from_hex(code) return string.char(tonumber(code, 16)) end

---The forms in which a value may appear: as it is, quoted for a shell, Lua or a URL, and unquoted.
local function spellings(value)
  local all = {
    value,
    text.utf8(value),
    text.lua(value):sub(2, -2),
    (value:gsub("'", "'\\''")),
    (value:gsub("'\\+''", "'"):gsub("\\(%p)", "%1")),
    (value:gsub("%%(%x%x)", from_hex)),
    (value:gsub("[^%w._~-]", function(byte) return ("%%%02X"):format(byte:byte()) end)),
  }
  for line in value:gmatch "[^\r\n]+" do
    all[#all + 1] = #line >= WHOLE and line or nil
  end
  return all
end

---@param value string
function Secrets:add(value)
  self.is_found = true
  if self.known[value] or value == secrets.MASK then return end
  for _, spelling in ipairs(spellings(value)) do
    self.known[spelling] = #spelling >= SHORTEST or nil
  end
  self.longest_first, self.masked = nil, {}
end

---@param source string|any[]|nil text, or the words of a command
function Secrets:learn(source)
  if type(source) == "table" then
    for _, word in ipairs(source) do
      local name, value = tostring(word):match "^%-+([%w_.-]+)=(.*)$"
      self:learn_named(name or "", value or tostring(word))
    end
    source = text.command(source)
  end
  if type(source) ~= "string" then return end
  for _, place in ipairs(places.of(source)) do
    self:add(source:sub(place[1], place[2]))
  end
end

---@param name string of a variable or an axis
---@param value any
function Secrets:learn_named(name, value)
  if type(value) ~= "string" then return end
  if names.is_secret(name, value) then self:add(value) end
  self:learn(value)
end

local function replaced(source, value)
  local pattern = value:gsub("%p", "%%%0")
  if #value < WHOLE then
    pattern = (value:find "^%w" and "%f[%w]" or "")
      .. pattern
      .. (value:find "%w$" and "%f[%W]" or "")
  end
  return source:gsub(pattern, secrets.MASK)
end

---Masks the values that it has learned.
---@param source string
---@return string
---@return string[] # those that it met
function Secrets:mask_known(source)
  if not self.longest_first then
    self.longest_first = tables.keys(self.known)
    table.sort(self.longest_first, function(a, b) return #a > #b or #a == #b and a < b end)
  end
  local met = {}
  for _, value in ipairs(self.longest_first) do
    if source:find(value, 1, true) then
      local masked, count = replaced(source, value)
      source, met[#met + 1] = masked, count > 0 and value or nil
    end
  end
  return source, met
end

---Masks the learned values, and any other value that stands beside a secret's name.
---@param source string
---@return string
function Secrets:mask(source)
  if self.masked[source] then return self.masked[source] end
  local rest, parts, from = self:mask_known(source), {}, 1
  for _, place in ipairs(places.of(rest)) do
    if place[1] >= from then parts[#parts + 1] = rest:sub(from, place[1] - 1) .. secrets.MASK end
    from = math.max(from, place[2] + 1)
  end
  self.masked[source] = table.concat(parts) .. rest:sub(from)
  return self.masked[source]
end

---@param words any[] of a command, where a flag in one word tells of a secret in the next
---@return any[]
function Secrets:mask_words(words)
  local line, values = text.command(words), {}
  for _, place in ipairs(places.of(line)) do
    values[line:sub(place[1], place[2])] = true
  end
  return tables.map(words, function(word, index)
    if type(word) ~= "string" then return values[tostring(word)] and secrets.MASK or word end
    local flag, rest = word:match "^(%-%a)(.+)$"
    if values[rest] then return flag .. secrets.MASK end
    return values[word] and tostring(words[index - 1]):find "^%-" and secrets.MASK
      or self:mask(word)
  end)
end

---@return benchlua.Secrets
function secrets.new() return setmetatable({ known = {}, masked = {} }, Secrets) end

return secrets
