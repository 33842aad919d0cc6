-- Just enough of /bin/sh's grammar to know how each place in a command is quoted.

local fault = require "benchlua.base.fault"
local tables = require "benchlua.base.tables"

local shell = {}

---@alias benchlua.Quoting "bare"|"single"|"double"|"arithmetic"|"document"|"literal"|"comment"

local EXPANSIONS = {
  { "^%$%(%(", "arithmetic", "))" },
  { "^%$%(", "bare", ")" },
  { "^`", "bare", "`" },
  { "^%${", nil, "}" }, -- keeps the quoting around it
}

local GROUP = { "^%(", "bare", ")" }

---What can open in each kind of place: its start, its quoting, and its end.
local OPENERS = {
  bare = tables.append({ { "^'", "single", "'" }, { '^"', "double", '"' }, GROUP }, EXPANSIONS),
  double = EXPANSIONS,
  document = EXPANSIONS,
  arithmetic = tables.append({ { "^%(", "arithmetic", ")" } }, EXPANSIONS),
}

local Scanner = {}
Scanner.__index = Scanner

function Scanner:open(quoting, closer, length)
  self[#self + 1] = { quoting = quoting, closer = closer }
  self.plain = self.plain and (closer == "'" or closer == '"')
  return length
end

---A here-document is announced by <<WORD, and starts on the next line.
function Scanner:document_step(command, at)
  local word, after = command:match("^<<%-?[ \t]*([^%s;&|<>()]+)()", at)
  if word then
    local name, quotes = word:gsub("['\"\\]", "")
    table.insert(self.documents, { quoting = quotes > 0 and "literal" or "document", name = name })
    self.plain = false
    return after - at
  end
  if command:sub(at, at) == "\n" and self.documents[1] then
    self[#self + 1] = table.remove(self.documents, 1)
    return 0
  end
end

---Takes the token at `at`, and returns its length.
function Scanner:step(command, at)
  local place = self[#self]
  local line = place.name and command:match("^\n([^\n]*)", at)
  if line and line:gsub("^\t+", "") == place.name then
    self[#self] = nil
    return 1 + #line
  end
  if place.closer and command:sub(at, at + #place.closer - 1) == place.closer then
    self[#self] = nil
    return place.quoting == "comment" and 0 or #place.closer
  end
  if not OPENERS[place.quoting] then return 1 end
  if command:sub(at, at) == "\\" then
    -- Inside double quotes, a backslash before anything else is only a backslash.
    return (place.quoting == "bare" or command:find('^[$`"\\]', at + 1)) and 2 or 1
  end
  for _, opener in ipairs(OPENERS[place.quoting]) do
    local _, last = command:find(opener[1], at)
    if last then return self:open(opener[2] or place.quoting, opener[3], last - at + 1) end
  end
  if place.quoting ~= "bare" then return 1 end
  if (" " .. command):find("^[%s;&|(]#", at) then return self:open("comment", "\n", 1) end
  return self:document_step(command, at) or 1
end

---Rewrites a command from left to right. At each token `replace` gets its position and quoting,
---and whether all quoting so far was plain; it may return new text and the length it replaces.
---@param command string
---@param replace fun(at: integer, quoting: benchlua.Quoting, plain: boolean): string?, integer?
---@return string
function shell.rewrite(command, replace)
  local scanner = setmetatable({ { quoting = "bare" }, plain = true, documents = {} }, Scanner)
  local parts, at = {}, 1
  while at <= #command do
    local new, length = replace(at, scanner[#scanner].quoting, scanner.plain)
    length = length or scanner:step(command, at)
    parts[#parts + 1] = new or command:sub(at, at + length - 1)
    at = at + length
  end
  return table.concat(parts)
end

---Splits a command into words as a shell would, but expands nothing.
---@param command string
---@return string[]
function shell.split(command)
  local words, word, quote, at = {}, nil, nil, 1
  while at <= #command do
    local char, escaped = command:match("^(.)(.?)", at)
    if char == quote or not quote and char:find "['\"]" then
      word, quote = word or "", not quote and char or nil
    elseif char == "\\" and (not quote or quote == '"' and escaped:find '[$`"\\]') then
      word, at = (word or "") .. escaped, at + 1
    elseif char:find "%s" and not quote then
      words[#words + 1], word = word, nil
    else
      word = (word or "") .. char
    end
    at = at + 1
  end
  if quote then fault.raise("a quote is not closed in %s", command) end
  words[#words + 1] = word
  return words
end

local BUILT_IN = [[ . alias bg break builtin case cd chdir command continue declare echo eval exec
  exit export false fc fg for getopts hash if jobs kill let local printf pwd read readonly return set
  shift source test time times trap true type ulimit umask unalias unset until wait while ]]

---Whether the command is one program with arguments and redirections, so that the shell can
---`exec` it. A shell that stays would turn the program's death by signal into an exit code.
---@param command string
---@return boolean
function shell.is_one_program(command)
  local program = (command .. " "):match "^[ \t]*([%w_./][%w_./+-]*)%s"
    or command:match "^[ \t]*['\"]([^'\"]*/)" -- a quoted path
  if not program or BUILT_IN:gsub("%s+", " "):find(" " .. program .. " ", 1, true) then
    return false
  end
  local simple = true
  shell.rewrite(command, function(at, quoting)
    if quoting ~= "bare" then return end
    if command:find("^[<>]&", at) then return "", 2 end
    if command:find("^[;&|(\n]", at) then simple = false end
  end)
  return simple
end

return shell
