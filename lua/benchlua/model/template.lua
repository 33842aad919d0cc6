-- Fills {axis} in commands and settings, so that a value reaches the program as that text.

local fault = require "benchlua.base.fault"
local point = require "benchlua.model.point"
local shell = require "benchlua.base.shell"
local tables = require "benchlua.base.tables"

local template = {}

---The placeholder at `at`, if there is one. `${HOME}` and braces around other words are not.
local function placeholder(source, at, params)
  local name = source:match("^{([%a_][%w_-]*)", at)
  if params[name or false] == nil or source:sub(at - 1, at) == "${" then return end
  local ending = source:match("^}", at + 1 + #name) or source:match("^:raw}", at + 1 + #name)
  if ending then return point.text(params[name]), 1 + #name + #ending, ending ~= "}" end
end

---For text that no shell reads.
---@param source string
---@param params benchlua.Params
---@return string
function template.text(source, params)
  return (source:gsub("(){[^{}]*}", function(at) return (placeholder(source, at, params)) end))
end

local function single_quoted(value) return (value:gsub("'", "'\\''")) end

local SPELLED_OUT = {
  bare = function(value) return "'" .. single_quoted(value) .. "'" end,
  single = single_quoted,
  double = function(value) return '""' .. value:gsub('[$`"\\]', "\\%0") end,
}

---Inside a substitution or a here-document, a value is passed in a variable, which is never code.
local BY_VARIABLE =
  { bare = '"${%s}"', single = "'\"${%s}\"'", double = "${%s}", document = "${%s}" }

---The places in which no quoting can keep a value as text.
local REFUSED = {
  arithmetic = "a place where the shell computes, such as $((…))",
  literal = "a quoted here-document",
  escapes = "$'…': close that quote before it",
  backticks = "`…` with backslashes in it: write $(…) instead",
}

local KEYWORDS = tables.set_of [[case coproc do done elif else esac fi for function if in
  select then until while]]

---So many bytes before a placeholder are checked for anything that would change its value's
---meaning.
local REACH = 256

---Whether the value can stand as it is, which keeps commands readable and `{1..{n}}` working.
local function is_harmless(value, context, before, source, after)
  local quoting = context.quoting
  if quoting == "escapes" then
    return not value:find "['\\]" and not before:gsub("\\[\\abefnrtv'\"]", ""):find "\\%w*$"
  end
  if quoting == "literal" then return not value:find "\n" end
  if not value:find "^[%w_./:,+@%%-]+$" then return false end
  if quoting == "arithmetic" then return not (before:find "%${[%w_]+:$" and value:find "^[+-]") end
  if quoting == "single" then return true end
  before = before:gsub("\\\n", "")
  if before:find "%$[%w_]*$" then return false end -- $A{n}
  if quoting == "double" or quoting == "document" then return true end
  return not (
    KEYWORDS[value]
    or context.closer == "}" and value:find "[%%/,]" -- ${x%{suffix}}
    or before:find "~[%w_.+-]*$" -- ~{user}
    or source:find("^%d*[<>]", after) -- {n}>file
    or value:find "[,.]" and before:find "{[^%s}]*$" -- {a,{list}}
  )
end

---A line of a here-document must not become its end, nor lose a value's tabs to `<<-`.
local function check_line(line, context, params)
  local filled = template.text(line, params)
  if filled == line then return end
  if filled:gsub("^\t+", context.strips and "" or "%0") == context.name then
    local problem = "a value cannot be put here safely: it would end the here-document %s"
    fault.raise(problem, context.name)
  end
  local adds_tab = filled:match "^\t*" ~= line:match "^\t*"
  if adds_tab and context.strips and context.quoting == "literal" then
    fault.raise "a value cannot be put here safely: the shell would drop its leading tab after <<-"
  end
end

local function for_shell(source, params)
  local assignments, previous = {}, 1
  local filled = shell.rewrite(source, function(at, quoting, plain, context)
    -- A backslash that stood for itself must not swallow what is put after it.
    local lone = quoting ~= "single" and at == previous + 1 and source:match("^\\", previous) or ""
    previous = at
    local line = context.name and source:match("^\n([^\n]*)", at)
    if line then check_line(line, context, params) end
    local value, length, raw = placeholder(source, at, params)
    if not value or quoting == "comment" then return end
    local before = source:sub(math.max(1, at - REACH), at - 1):gsub("^.*[ \t]", "")
    if raw or is_harmless(value, context, before, source, at + length) then
      return value, length, raw
    end
    if REFUSED[quoting] then
      local problem = "the value %s cannot be put here safely: the shell would interpret it in %s"
      fault.raise(problem, fault.show(value), REFUSED[quoting])
    end
    if plain then return lone .. SPELLED_OUT[quoting](value), length end
    local variable = "benchlua_" .. #assignments + 1
    assignments[#assignments + 1] = ("%s=%s; "):format(variable, SPELLED_OUT.bare(value))
    return lone .. BY_VARIABLE[quoting]:format(variable), length
  end)
  return table.concat(assignments) .. filled
end

---@param command string|string[] a string is for the shell
---@param params benchlua.Params
---@return string|string[]
function template.command(command, params)
  if type(command) == "string" then
    return shell.fitting(command):find "{" and shell.fitting(for_shell(command, params)) or command
  end
  return tables.map(command, function(word) return shell.fitting(template.text(word, params)) end)
end

---Whether a string, or any string in a table, has the axis's placeholder.
---@param source any
---@param axis string
---@return boolean
function template.mentions(source, axis)
  if type(source) == "string" then return template.text(source, { [axis] = "" }) ~= source end
  for _, item in pairs(type(source) == "table" and source or {}) do
    if template.mentions(item, axis) then return true end
  end
  return false
end

return template
