-- Fills {axis} in commands and settings, so that a value reaches the program as that text.

local fault = require "benchlua.base.fault"
local point = require "benchlua.model.point"
local shell = require "benchlua.command.shell"
local tables = require "benchlua.base.tables"

local template = {}

---The placeholder at `at`, if there is one. `${HOME}` and braces around other words are not.
local function placeholder(source, at, params)
  local name, suffix, after = source:match("^{([%a_][%w_-]*)(:?%a*)}()", at)
  if params[name or false] == nil or source:sub(at - 1, at) == "${" then return end
  if suffix == "" or suffix == ":raw" then
    return point.text(params[name]), after - at, suffix ~= ""
  end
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

---Deep in a command a value goes by a variable, which the shell never reads as code.
local BY_VARIABLE =
  { bare = '"${%s}"', single = "'\"${%s}\"'", double = "${%s}", document = "${%s}" }

---Whether the value could merge with its neighbors: `$A{n}`, `{n}>file`.
local function touches_syntax(source, at, length)
  return source:sub(1, at - 1):find "[$~][%w_]*$" or source:find("^%d*[<>]", at + length)
end

local function for_shell(source, params)
  local assignments = {}
  local filled = shell.rewrite(source, function(at, quoting, plain)
    local value, length, raw = placeholder(source, at, params)
    if not value or quoting == "comment" then return end
    local harmless = value:find "^[%w_./:,+@%%-]+$"
    if raw or harmless and (quoting == "arithmetic" or not touches_syntax(source, at, length)) then
      return value, length
    end
    if quoting == "literal" and not value:find "\n" then return value, length end
    if not BY_VARIABLE[quoting] then
      fault.raise(
        "%s cannot stand as text in %s",
        fault.show(value),
        quoting == "literal" and "a quoted here-document" or "$((…))"
      )
    end
    -- A lone backslash before the place must not swallow what is put there.
    local lone = quoting ~= "single" and #source:sub(1, at - 1):match "\\*$" % 2 == 1 and "\\" or ""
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
    return command:find "{" and for_shell(command, params) or command
  end
  return tables.map(command, function(word) return template.text(word, params) end)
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
