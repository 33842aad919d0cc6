-- Where a text holds secrets, be it a command, a script, a configuration or a program's message.

local names = require "benchlua.base.secrets.names"
local tables = require "benchlua.base.tables"

local secret_places = {}

---What separates two words, in a command or in a Lua list.
local GAPS = { "^[ \t]+()", "^[\"'],%s*()" }

---The flags of one letter that take a password in certain programs. A `joined` flag has its value
---in the same word.
local SHORT_FLAGS = {
  { programs = { "mysql", "mariadb" }, flag = "p", joined = true },
  { programs = { "redis%-", "valkey%-", "keydb%-", "memtier_" }, flag = "a" },
  { programs = { "sshpass", "mongo", "cqlsh", "login%s" }, flag = "p" },
  { programs = { "sqlcmd", "mosquitto_", "ipmitool" }, flag = "P" },
  { programs = { "ldap%l+%s" }, flag = "w" },
}

---These take USER:PASSWORD.
local LOGIN_FLAGS = tables.set { "-u", "-U", "-a", "-A", "--user", "--proxy-user", "--auth" }

local SCHEMES = { "^[Bb]earer +()", "^Basic +()", "^[Tt]oken +()", "^Api[Kk]ey +()" }

local function after_any(source, at, patterns)
  for _, pattern in ipairs(patterns) do
    local after = source:match(pattern, at)
    if after then return after end
  end
end

---The end of quoted text. A quote that is not closed on its line opened nothing.
local function quoted_end(source, from, quote)
  local at = from
  while at <= #source and (quote == "]]" or source:sub(at, at) ~= "\n") do
    if source:sub(at, at + #quote - 1) ~= quote then
      at = at + (source:sub(at, at) == "\\" and 2 or 1)
    elseif source:find("^'\\+''", at) then -- a shell's way to put a quote between quotes
      at = source:match("^'\\+''()", at)
    else
      return at - 1
    end
  end
end

---@return integer first
---@return integer last before `first` if there is no value
---@return boolean is_quoted
local function value_at(source, at)
  local quote = source:match("^\\?[\"']", at) or source:match("^%[%[", at)
  local first = at + #(quote or "")
  first = after_any(source, first, SCHEMES) or first
  if quote then
    local is_closing = source:find("^%s*%.%.", first) or source:find("^[,)]?%s", first)
    return first, not is_closing and quoted_end(source, first, quote:gsub("%[", "]")) or 0, true
  end
  local value = source:match("^[^%s\"';&|<>]*", first)
  value = value
    :gsub("\\n$", "")
    :gsub("[\\,)}%]]+$", function(rest) return value:find "^%$?{" and rest or "" end)
  return first, first + #value - 1, false
end

---In a script, what follows `password =` may be an expression.
local function is_code(source, first, last, is_spaced)
  local value = source:sub(first, last)
  if value:find "^{" or value:find "^[%a_][%w_.:]*[([]" or value:find "^function$" then
    return true
  end
  if value:find "^[%a_][%w_]*%.[%a_]+$" then return is_spaced or value:find "^os%." end
  return value:find "^[%a_][%w_]*$" and source:find("local [%w_, ]-%f[%w_]" .. value .. "%f[^%w_]")
end

---Where the value of the name that ends before `at` begins, and how the two are joined.
local function joint(source, start, at, is_flag)
  local closed = source:match("^\\?[\"']?%]?()", at)
  local value = source:match("^[ \t]*=%s*()[^=]", closed)
  if value then return value, value > closed + 1 and "spaced" or "equals" end
  value = source:match("^[ \t]*:[ \t]+()", closed) or source:match("^:()\\?[\"']", closed)
  if value then return value, "colon" end
  value = source:match("^[\"']%)?%s+or%s+()[\"']", at) -- the default of os.getenv
    or is_flag and after_any(source, at, GAPS)
  if value then return not source:find("^[\"']?%-", value) and value or nil, "word" end
  local is_first = start == 1 or source:sub(math.max(1, start - 9), start - 1):find '[\n"[]%s*$'
  local is_setting = is_first and source:find('^ +[^%s"]+ *%f[\n\r"%]\0]', at)
  return (is_setting or source:find("^ +'", at)) and source:match("^ +()", at) or nil, "setting"
end

local function add_named(found, source, start, dashes, name, after)
  local at, kind = joint(source, start, after, dashes ~= "")
  if not at then return end
  local first, last, is_quoted = value_at(source, at)
  local value = source:sub(first, last)
  if not names.is_secret(name, value) then return end
  if not is_quoted and is_code(source, first, last, kind == "spaced") then return end
  -- In "invalid token: expected a name" and "token expired", the words are only a sentence.
  local may_be_prose = not is_quoted and (kind == "colon" or kind == "setting")
  if may_be_prose and not (names.looks_random(value) or name:lower():find "pass") then return end
  found[#found + 1] = { first, last }
end

local function add_unnamed(found, source, first, last)
  if last >= first and not names.is_reference(source:sub(first, last)) then
    found[#found + 1] = { first, last }
  end
end

local function add_login(found, source, after)
  local at = source:match("^=()", after) or after_any(source, after, GAPS)
  if not at then return end
  local first, last = value_at(source, at)
  local password = source:match("^[%a_][%w_.@-]*:()[^/]", first)
  if password then add_unnamed(found, source, password, last) end
end

local function add_short_flags(found, source, entry)
  for _, program in ipairs(entry.programs) do
    for from in source:gmatch("%f[%w]()" .. program) do
      local reach = source:match("^[^\n;|&]*", from)
      local after = reach:match("[%s\"']%-" .. entry.flag .. "()")
      after = after and from + after - 1
      local gap = after and after_any(source, after, GAPS)
      if after and not (gap and entry.joined) then
        add_unnamed(found, source, value_at(source, gap or after))
      end
    end
  end
end

---scheme://user:PASSWORD@host, scheme://TOKEN@host, and user:PASSWORD@tcp(host).
local function add_addresses(found, source)
  for first, login in source:gmatch "://()([^%s/\"']+)@" do
    local password = login:match "^[^:]*:()"
    if password or #login >= 16 and names.looks_random(login) then
      add_unnamed(found, source, first + (password or 1) - 1, first + #login - 1)
    end
  end
  for first, after in source:gmatch "%w:()[^%s/\"':]+()@%l+%(" do
    add_unnamed(found, source, first, after - 1)
  end
  for first, token in source:gmatch "%f[%w]Bearer +()([%w._~+/=-]+)" do
    if names.looks_random(token) then add_unnamed(found, source, first, first + #token - 1) end
  end
end

---The result for the longest text is kept, since a script may be long and is searched several
---times.
local longest = { source = "", found = {} }

---@param source string
---@return {[1]: integer, [2]: integer}[] # first and last bytes, in order; they may overlap
function secret_places.of(source)
  if source == longest.source then return longest.found end
  local found = {}
  for start, dashes, name, after in source:gmatch "()(%-?%-?)([%a_][%w_.-]*)()" do
    if names.rank(name) then add_named(found, source, start, dashes, name, after) end
    if LOGIN_FLAGS[dashes .. name] then add_login(found, source, after) end
  end
  for _, entry in ipairs(SHORT_FLAGS) do
    add_short_flags(found, source, entry)
  end
  add_addresses(found, source)
  table.sort(found, function(a, b) return a[1] < b[1] end)
  if #source > #longest.source then longest = { source = source, found = found } end
  return found
end

return secret_places
