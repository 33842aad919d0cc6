-- Masks the strings of a program's source that stand after a secret's name, in any language:
-- `#define TOKEN "…"`, `let password: &str = "…"`, `put("api_key", "…")`.

local names = require "benchlua.base.secrets.names"
local secrets = require "benchlua.base.secrets"

local literals = {}

---Each is looked for on its own, so an apostrophe in a comment hides no string of another kind.
local STRINGS =
  { '"""()(.-)()"""', "'''()(.-)()'''", "`()([^`]*)()`", '"()([^"\n]*)()"', "'()([^'\n]*)()'" }

---How far back a string's name may stand, in bytes.
local REACH = 100

---The statement before a string, which goes on over a line that ends in `=`, `(` or the like.
local function lead_of(source, first)
  local lead = source:sub(math.max(1, first - REACH), first - 1):gsub("([=(,:+\\&])%s*\n", "%1")
  return lead:match "[^\n;]*$"
end

local function is_secret(lead, value)
  if value:find "^[%u_]+$" and names.rank(value) then return false end -- it names a variable
  if value:find "^[%s,:=%])]*$" then return false end
  for name in lead:gmatch "[%a_][%w_]*" do
    if names.is_secret(name, value) then return true end
  end
end

---@param source string
---@return string # with the same lines
function literals.mask(source)
  for _, pattern in ipairs(STRINGS) do
    local parts, from, unescaped = {}, 1, source:gsub("\\[^\n]", "__")
    for first, _, after in unescaped:gmatch(pattern) do
      local value = source:sub(first --[[@as integer]], after - 1)
      if is_secret(lead_of(source, first), value) then
        parts[#parts + 1] = source:sub(from, first - 1) .. value:gsub("[^\n]+", secrets.MASK)
        from = after
      end
    end
    source = table.concat(parts) .. source:sub(from)
  end
  return source
end

return literals
