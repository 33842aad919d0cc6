-- Just enough of the grammar of dash and bash to know how each place in a command is quoted.

local tables = require "benchlua.base.tables"

local scanner = {}

---`document` and `literal` are here-documents, with and without expansions. `escapes` is bash's
---$'…'. `backticks` is `…` whose text the shell changes before it reads it.
---@alias benchlua.Quoting
---| "bare"|"single"|"double"|"arithmetic"|"document"|"literal"|"comment"|"escapes"|"backticks"

---@class benchlua.ShellContext
---@field quoting benchlua.Quoting
---@field closer string?
---@field name string? the line that ends a here-document
---@field strips boolean? whether the here-document's lines lose their leading tabs
---@field next ("command"|"word"|"rest")? where there are commands, what the next character begins
---@field case ("subject"|"branches")? the part of a `case` that is being read

---Reads one word, and takes its quotes off. It stops at a quote that is not closed.
---@param text string
---@param at integer
---@param stops string the characters that end it, as in a set of a pattern
---@return string word
---@return integer after
function scanner.word(text, at, stops)
  local parts, quote = {}, nil
  while at <= #text and (quote or not text:find("^[" .. stops .. "]", at)) do
    local char, escaped = text:match("^(.)(.?)", at)
    local inside = quote and text:sub(quote, quote)
    if char == inside or not quote and char:find "['\"]" then
      quote = not quote and at or nil
    elseif char == "\\" and (not quote or inside == '"' and escaped:find '[$`"\\]') then
      parts[#parts + 1], at = escaped, at + 1
    else
      parts[#parts + 1] = char
    end
    at = at + 1
  end
  return table.concat(parts), quote or at
end

---@class benchlua.Scanner
---@field plain boolean nothing but quotes has been opened so far
---@field private documents benchlua.ShellContext[] announced, and to begin on the next line
---@field private backtick integer? the depth of the open `…`
---@field [integer] benchlua.ShellContext the open contexts, the innermost last
local Scanner = {}
Scanner.__index = Scanner

---@return benchlua.Scanner
function scanner.new()
  local outermost = { quoting = "bare", next = "command" }
  return setmetatable({ outermost, plain = true, documents = {} }, Scanner)
end

---@return benchlua.ShellContext
function Scanner:context() return self[#self] end

function Scanner:open(length, quoting, closer, has_commands)
  self[#self + 1] = { quoting = quoting, closer = closer, next = has_commands and "command" or nil }
  local is_quote = quoting ~= "escapes" and (closer == "'" or closer == '"')
  self.plain = self.plain and is_quote
  return length
end

---The first backtick ends the substitution, whatever is open inside it.
function Scanner:backtick_step(command, at)
  if self.backtick then
    table.move({}, self.backtick, #self, self.backtick, self)
    self.backtick = nil
    return 1
  end
  self.backtick = #self + 1
  local changed = command:match("^`[^`]*`?", at):find '\\[$`"\\{]'
  return self:open(1, changed and "backticks" or "bare", nil, not changed)
end

---In ${name-word} the quoting around it goes on, in ${name#pattern} it begins anew, and
---${name:offset} and ${name[index]} compute.
function Scanner:parameter_step(command, at, quoting)
  local after = command:match("^%${[#!]?[%w_]+()", at) or command:match("^%${[@*#?$!-]?()", at)
  after = command:match("^%[[%w_@*]*%]()", after) or after
  if quoting ~= "arithmetic" and command:find("^:?[-=+?]", after) then
    return self:open(2, quoting == "bare" and "bare" or "double", "}")
  end
  return self:open(2, command:find("^[#%%/^,]", after) and "bare" or "arithmetic", "}")
end

function Scanner:dollar_step(command, at, quoting)
  if command:find("^%$%$", at) then return 2 end
  if command:find("^%$%(%(", at) then return self:open(3, "arithmetic", "))") end
  if command:find("^%$%(", at) then return self:open(2, "bare", ")", true) end
  if command:find("^%$%[", at) then return self:open(2, "arithmetic", "]") end
  if command:find("^%${", at) then return self:parameter_step(command, at, quoting) end
  if quoting == "bare" and command:find("^%$'", at) then return self:open(2, "escapes", "'") end
  return 1
end

---A here-document is announced by <<WORD, and starts on the next line.
function Scanner:announce(command, at)
  local dash, first = command:match("^<<(%-?)[ \t]*()", at)
  local name, after = scanner.word(command, first, "%s;&|<>()`")
  local quoting = command:sub(first, after - 1) == name and "document" or "literal"
  if after > first then
    table.insert(self.documents, { quoting = quoting, name = name, strips = dash ~= "" })
    self.plain = false
  end
  return after - at
end

---The words after which a command begins.
local LEADERS = tables.set_of "! { do elif else if then time until while"

---Keywords matter only because a `)` inside a `case` ends a pattern, and closes no bracket.
function Scanner:keyword_step(command, at, context)
  local word = command:match("^[^%s;&|<>()`]*", at)
  if context.case == "subject" and word == "in" then
    context.case, context.next = "branches", "command"
  elseif context.next ~= "command" then
    return nil
  elseif word == "case" and command:find("^case%s+[^%s|)]", at) then
    self[#self + 1] = { quoting = "bare", next = "word", case = "subject" }
  elseif word == "esac" and context.case and command:sub(at - 1, at - 1) ~= "|" then
    self[#self] = nil
  elseif not LEADERS[word] then
    return nil
  end
  return #word
end

---Reads what has a meaning only among commands: operators, comments, keywords and groups.
function Scanner:command_step(command, at, context)
  local char = command:sub(at, at)
  if char:find "[ \t<>]" then
    if context.next == "rest" or char:find "[<>]" then context.next = "word" end
    if command:find("^<<<", at) then return 3 end
    return command:find("^<<", at) and self:announce(command, at) or 1
  end
  if char:find "[;&|()\n]" then
    context.next = "command"
    if char == "\n" and self.documents[1] then
      self[#self + 1] = table.remove(self.documents, 1)
      return 0
    end
    if char ~= "(" then return 1 end
    if command:find("^%b()%)", at + 1) then return self:open(2, "arithmetic", "))") end
    -- bash's <(…) and name=(…) are words, and a subshell is none.
    if command:sub(at - 1, at - 1):find "[<>=]" then context.next = "rest" end
    return self:open(1, "bare", ")", true)
  end
  if context.next == "rest" then return nil end
  if char == "#" then return self:open(1, "comment", "\n") end
  local length = self:keyword_step(command, at, context)
  if length then return length end
  local index = context.next == "command" and command:match("^[%a_][%w_]*()%b[]%+?=", at)
  context.next = "rest"
  return index and self:open(index + 1 - at, "arithmetic", "]")
end

---What a backslash escapes in each kind of quoting. Before anything else, it stands for itself.
local ESCAPED = {
  bare = "^.",
  arithmetic = "^.",
  escapes = "^[\\']",
  double = '^[$`"\\\n]',
  document = "^[$`\\\n]",
  backticks = "^[`\\]",
}

local EXPANDS = tables.set { "bare", "double", "document", "arithmetic" }

---Takes the token at `at`, and returns its length.
---@param command string
---@param at integer
---@return integer
function Scanner:step(command, at)
  local context, char = self:context(), command:sub(at, at)
  local quoting = context.quoting
  if char == "`" and (self.backtick or EXPANDS[quoting]) then
    if context.next then context.next = "rest" end
    return self:backtick_step(command, at)
  end
  local line = context.name and command:match("^\n([^\n]*)", at)
  if line and line:gsub("^\t+", context.strips and "" or "%0") == context.name then
    self[#self] = nil
    return 1 + #line
  end
  if context.closer and command:sub(at, at + #context.closer - 1) == context.closer then
    self[#self] = nil
    return quoting == "comment" and 0 or #context.closer
  end
  local length = context.next
    and not command:find("^\\\n", at)
    and self:command_step(command, at, context)
  if length then return length end
  if char == "\\" then
    return ESCAPED[quoting] and command:find(ESCAPED[quoting], at + 1) and 2 or 1
  end
  if not EXPANDS[quoting] then return 1 end
  if char == "$" then return self:dollar_step(command, at, quoting) end
  if quoting == "arithmetic" and char:find "[([]" then
    return self:open(1, quoting, char == "(" and ")" or "]")
  end
  if char == "'" and quoting == "bare" then return self:open(1, "single", "'") end
  if char == '"' and quoting ~= "document" and quoting ~= "arithmetic" then
    return self:open(1, "double", '"')
  end
  return 1
end

---Reads text that was inserted, which is either code or a part of a word.
---@param text string
---@param is_code boolean?
function Scanner:pass(text, is_code)
  local context, at = self:context(), 1
  if context.next and not is_code then context.next = "rest" end
  while is_code and at <= #text do
    at = at + self:step(text, at)
  end
end

return scanner
