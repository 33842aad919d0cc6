-- Commands for the shell: rewriting them by their quoting, and splitting them into words.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local scanner = require "benchlua.base.shell.scanner"
local tables = require "benchlua.base.tables"

local shell = {}

---The longest argument that Linux passes to a program. A shell's command is one such argument.
shell.LONGEST = 32 * core.page_size - 1

---@param argument string or a variable, as NAME=VALUE
---@return string argument if it is not too long
function shell.fitting(argument)
  if #argument <= shell.LONGEST then return argument end
  local message = "%d bytes are more than the %d that Linux passes to a program in one piece: "
    .. "put the text in a file"
  return fault.raise(message, #argument, shell.LONGEST)
end

---The callback of `rewrite`. It gets a token's position and quoting, whether only simple quotes
---have occurred so far, and its context. It may return new text, the length that this replaces, and
---whether the text is code, which can open or close quotes.
---@alias benchlua.Replace
---| fun(at: integer, quoting: string, plain: boolean, context: table): string?, integer?, boolean?

---Rewrites a command from left to right, token by token.
---@param command string
---@param replace benchlua.Replace
---@return string
function shell.rewrite(command, replace)
  local state, parts, at = scanner.new(), {}, 1
  while at <= #command do
    local context = state:context()
    local new, length, is_code = replace(at, context.quoting, state.plain, context)
    if new then state:pass(new, is_code) end
    length = length or state:step(command, at)
    parts[#parts + 1] = new or command:sub(at, at + length - 1)
    at = at + length
  end
  return table.concat(parts)
end

---Splits a command into words as a shell would, but expands nothing.
---@param command string
---@return string[]
function shell.split(command)
  local words, at = {}, command:find "%S"
  while at do
    words[#words + 1], at = scanner.word(command, at, "%s")
    if command:find("^['\"]", at) then fault.raise("a quote is not closed in %s", command) end
    at = command:find("%S", at)
  end
  return words
end

local BUILT_IN = tables.set_of [[. alias bg break builtin case cd chdir command continue declare
  echo eval exec exit export false fc fg for getopts hash if jobs kill let local printf pwd read
  readonly return set shift source test time times trap true type ulimit umask unalias unset until
  wait while]]

---@param word string
---@return boolean
function shell.is_built_in(word) return BUILT_IN[word] ~= nil end

---Whether the command is one program with arguments and redirections, so that the shell can
---`exec` it. A shell that stays would turn the program's death by signal into an exit code.
---@param command string
---@return boolean
function shell.is_one_program(command)
  if #command + #"exec " > shell.LONGEST then return false end
  local program = (command .. " "):match "^[ \t]*([%w_./][%w_./+-]*)%s"
    or command:match "^[ \t]*['\"]([^'\"]*/)" -- a quoted path
  if not program or BUILT_IN[program] then return false end
  local simple = true
  shell.rewrite(command, function(at, quoting)
    if quoting ~= "bare" then return end
    if command:find("^[<>]&", at) then return "", 2 end
    if command:find("^[;&|(\n]", at) then simple = false end
  end)
  return simple
end

---Takes the variables from before a program, as in `env A=1 ./job`, if nothing is to be expanded.
---@param command string
---@return table<string, string>
---@return string # the command, without those
function shell.assignments(command)
  local variables, at = {}, command:match "^%s*env +()" or command:match "^%s*()"
  while command:find("^[%a_][%w_]*=", at) do
    local word, after = scanner.word(command, at, "%s;&|<>()")
    local name, value = word:match "^(.-)=(.*)"
    variables[name], at = value, command:match("^[ \t]*()", after)
  end
  local rest = command:sub(at)
  local expands = command:find "[$`]" or command:sub(1, at - 1):find "~"
  if next(variables) and not expands and shell.is_one_program(rest) then return variables, rest end
  return {}, command
end

return shell
