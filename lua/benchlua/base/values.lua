-- Checkers for what users pass in. Each returns the value in its plain form, or raises the cause.

local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local fault = require "benchlua.base.fault"
local tables = require "benchlua.base.tables"
local units = require "benchlua.base.units"

local values = {}

---@alias benchlua.Checker fun(value: any): any

---@param wanted string
---@param value any
function values.refuse(wanted, value) fault.raise("expected %s, got %s", wanted, fault.show(value)) end

local function decimal(digits) return digits and digits:find "^[%d.]+$" and tonumber(digits) end

---@param value any seconds, or "250ms", "10s", "5m"
---@return number
function values.duration(value)
  local seconds = value
  if type(value) == "string" then
    local digits, suffix = value:match "^%s*([%d.]+)%s*(%a*)%s*$"
    local unit = units.find("seconds", suffix == "" and "s" or suffix)
    seconds = unit and decimal(digits) and decimal(digits) * unit.size
  end
  if type(seconds) ~= "number" or not (seconds >= 0 and seconds <= 1e9) then
    values.refuse('a duration such as 2, "250ms", "10s" or "5m"', value)
  end
  return seconds
end

---A duration of 1 ms or more.
---@param value any
---@return number
function values.interval(value)
  local seconds = values.duration(value)
  if seconds < 0.001 then values.refuse("a duration of at least 1 ms", value) end
  return seconds
end

---@param value any 60, "60" or "60%"
---@return number
function values.percent(value)
  local percent = type(value) == "string" and decimal(value:match "^%s*(.-)%s*%%?%s*$") or value
  if type(percent) ~= "number" or not (percent >= 0 and percent <= 100) then
    values.refuse("a percent from 0 to 100", value)
  end
  return percent
end

---@param least integer
---@param most integer
---@return benchlua.Checker
function values.integer(least, most)
  return function(value)
    local whole = math.tointeger(value)
    if not whole or whole < least or whole > most then
      values.refuse(("a whole number from %d to %d"):format(least, most), value)
    end
    return whole
  end
end

---@param ... string
---@return benchlua.Checker
function values.one_of(...)
  local choices = { ... }
  return function(value)
    if tables.has(choices, value) then return value end
    local wanted = table.concat(choices, "' or '")
    fault.raise("expected '%s', got %s%s", wanted, fault.show(value), fault.suggest(value, choices))
  end
end

---@param value any
---@return boolean
function values.boolean(value)
  if type(value) ~= "boolean" then values.refuse("true or false", value) end
  return value
end

---@param value any
---@return string
function values.text(value)
  if type(value) ~= "string" or not value:find "%S" then values.refuse("some text", value) end
  if value:find "\0" then fault.raise "text cannot hold a zero byte" end
  return value
end

---One argument of a program, or a variable's value.
---@param value any
---@return string
function values.word(value)
  if type(value) == "number" then return tostring(math.tointeger(value) or value) end
  if type(value) ~= "string" then values.refuse("text or a number", value) end
  return value:find "\0" and values.text(value) or value
end

---@param value any
---@return string
function values.pattern(value)
  values.text(value)
  -- Lua notices a malformed pattern only when a match gets that far, so its brackets are checked
  -- here.
  local rest = value:gsub("%%b..", "x"):gsub("%%[^%w]", "x"):gsub("%[%^?%]?[^%]]*%]", "x")
  local _, opened = rest:gsub("%(", "")
  local _, closed = rest:gsub("%)", "")
  if rest:find "%[" or rest:find "%%$" or opened ~= closed then
    local hint = rest:find "%%$" and ": write %% for a percent sign" or ""
    fault.raise("%s is not a well-formed Lua pattern%s", fault.show(value), hint)
  end
  return value
end

---For a value that is checked later, when more is known.
---@type benchlua.Checker
function values.anything(value) return value end

---@param checker benchlua.Checker
---@return benchlua.Checker
function values.or_function(checker)
  return function(value) return type(value) == "function" and value or checker(value) end
end

---@param checker benchlua.Checker
---@return benchlua.Checker
function values.list_of(checker)
  return function(value)
    if not tables.is_list(value) then values.refuse("a list", value) end
    return tables.map(value, checker)
  end
end

---@param checker benchlua.Checker
---@return benchlua.Checker
function values.map_of(checker)
  return function(value)
    if type(value) ~= "table" then values.refuse("a table of names", value) end
    local checked = {}
    for name, item in pairs(value) do
      if type(name) ~= "string" then values.refuse("a name as each key", name) end
      checked[name] = fault.within(name, checker, item)
    end
    return checked
  end
end

---Checks a table against its fields, and refuses any other.
---@param given any
---@param fields table<string, benchlua.Checker>
---@return table
function values.fields(given, fields)
  if type(given) ~= "table" then values.refuse("a table", given) end
  local checked = {}
  for _, name in ipairs(tables.keys(given)) do
    if not fields[name] then
      local hint = fault.suggest(name, tables.keys(fields))
      fault.blame(name, ("unknown field %s%s"):format(fault.show(name), hint))
    end
    checked[name] = fault.within(name, fields[name], given[name])
  end
  return checked
end

---@param value any a string for the shell, or a list to run without one
---@return string|string[]
function values.command(value)
  if type(value) == "string" then return values.text(value) end
  if not tables.is_list(value) or #value == 0 then
    values.refuse("a command: a string, or a list of words", value)
  end
  return tables.map(value, values.word)
end

---@param value any
---@return table<string, string>
function values.environment(value)
  local variables = values.map_of(values.word)(value)
  for name in pairs(variables) do
    if not name:find "^[^=\0]+$" then values.refuse("a variable's name", name) end
  end
  return variables
end

---A CPU list, all of it allowed to benchlua.
---@param value any
---@return integer[]
function values.cpus(value)
  local cpus, allowed = cpulist.parse(value), core.cpus()
  local is_allowed = tables.set(allowed)
  for _, cpu in ipairs(cpus) do
    if not is_allowed[cpu] then
      local cause = "CPU %d is offline, missing or not allowed here (allowed: %s)"
      fault.raise(cause, cpu, cpulist.format(allowed))
    end
  end
  return cpus
end

---@param value any a name or an id
---@return benchlua.User? # nil for the user that benchlua is already
function values.user(value)
  local user = core.user(math.type(value) == "integer" and value or values.text(value))
  if not user then return fault.raise("there is no user %s", fault.show(value)) end
  if user.uid == core.uid then return nil end
  if core.uid ~= 0 then fault.raise("only root can run a program as %s", user.name) end
  return user
end

return values
