-- The axes of a sweep: their makers, their checks, and overrides from the command line.

local cpulist = require "benchlua.base.cpulist"
local fault = require "benchlua.base.fault"
local caps = require "benchlua.model.caps"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"
local values = require "benchlua.base.values"

local axes = {}

local function check_finite(value)
  if type(value) ~= "number" or value - value ~= 0 then values.refuse("a number", value) end
end

---Rounds a number as JSON will, so that a stored point equals the planned one.
local function tidy(number)
  return math.tointeger(number)
    or math.tointeger(("%.14g"):format(number))
    or tonumber(("%.14g"):format(number))
end

local function check_size(count, what)
  if count > caps.points then
    fault.raise("%.0f %s are more than the limit of %d", count, what, caps.points)
  end
end

local function check_ends(first, last)
  check_finite(first)
  check_finite(last)
  if first > last then fault.raise("%s is above %s: the axis would be empty", first, last) end
end

local function numeric_range(first, last, step)
  check_ends(first, last)
  check_finite(step)
  if step <= 0 then values.refuse("a step above 0", step) end
  local steps = math.floor((last + 0.0 - first) / step + 1e-9)
  check_size(steps + 1, "values")
  local list = {}
  for index = 0, steps do
    local value = first + index * step
    local is_zero = index > 0 and math.abs(value) < 1e-9 * step -- -0.3 + 3 × 0.1 is not exactly 0
    list[index + 1] = is_zero and 0 or tidy(value)
  end
  return list
end

---The number of digits after the point. It is nil for a float, and for text with an exponent.
local function decimals(typed)
  if math.type(typed) == "integer" then return 0 end
  local digits = type(typed) == "string" and typed:match "^[+-]?%d*%.?(%d*)$"
  return digits and #digits or nil
end

---Numbers that are given as text keep their decimals: "1.0" to "2.0" by "0.5" has a "2.0".
---@param first number|string
---@param last number|string
---@param step (number|string)? 1
---@return number[]
function axes.range(first, last, step)
  step = step or 1
  local function number(given) return tonumber(given) or given end
  local list, spellings = numeric_range(number(first), number(last), number(step)), {}
  local own = decimals(first)
  local later = own and decimals(step)
  for index, value in ipairs(later and list or {}) do
    local places = index == 1 and own or math.max(own or 0, later)
    local exact = index == 1 and number(first) or number(first) + (index - 1) * number(step)
    local spelling = places > 0 and ("%." .. places .. "f"):format(exact):gsub("^%-([0.]+)$", "%1")
    if spelling and spelling ~= point.text(value) then spellings[point.text(value)] = spelling end
  end
  return setmetatable(list, { spellings = next(spellings) and spellings or nil })
end

---`first`, doubled again and again as far as `last`.
---@param first number
---@param last number
---@return number[]
function axes.powers(first, last)
  check_ends(first, last)
  if first <= 0 then values.refuse("a start above 0", first) end
  local list, value = {}, first + 0.0
  while value <= last do
    list[#list + 1] = tidy(value)
    value = value * 2
  end
  return list
end

---@param least integer
---@param most integer
---@return table
function axes.search(least, most)
  local count = values.integer(1, caps.points)
  check_ends(count(least), count(most))
  return { search = { min = count(least), max = count(most) } }
end

local function ordinary(value)
  if type(value) == "boolean" then return value end
  if type(value) ~= "number" then return values.word(value) end
  check_finite(value)
  return tidy(value)
end

---These axes have an effect even if no command names them.
local SPECIAL = {
  load = function(value) return tidy(values.percent(value)) end,
  cpus = function(value) return cpulist.format(cpulist.parse(value)) end,
}

---@param name string
---@return boolean
function axes.acts_by_itself(name) return SPECIAL[name] ~= nil end

---A value as the plan will hold it.
---@param name string the axis
---@param value any
---@return benchlua.Value
function axes.checked(name, value) return (SPECIAL[name] or ordinary)(value) end

local function axis_of(name, given)
  if not name:find "^[%a_][%w_-]*$" then fault.raise "a name is letters, digits, _ and -" end
  if type(given) == "table" and given.search then
    return {
      name = name,
      values = tables.append({}, given),
      search = axes.search(given.search.min, given.search.max).search,
    }
  end
  if not tables.is_list(given) then values.refuse("a list of values", given) end
  if #given == 0 then fault.raise "the axis is empty" end
  check_size(#given, "values")
  local list, seen = tables.map(given, SPECIAL[name] or ordinary), {}
  for _, value in ipairs(list) do
    if seen[point.text(value)] then fault.raise("%s is listed twice", fault.show(value)) end
    seen[point.text(value)] = true
  end
  return { name = name, values = list, spellings = (getmetatable(given) or {}).spellings }
end

---Reads a word from the command line. It becomes the script's value with that spelling if there is
---one, or else a number, or else text.
---@param word string
---@param name string the axis
---@param scripted any the script's values
---@return benchlua.Value
function axes.value_of(word, name, scripted)
  for _, value in ipairs(type(scripted) == "table" and scripted or {}) do
    local spelling = point.spelling(value, getmetatable(scripted) or {})
    if point.text(value) == word or spelling == word then return value end
  end
  local number = name ~= "cpus" and word:find "^%-?[%d.]+$" and tonumber(word)
  return number and point.text(tidy(number)) == word and number or word -- "007" must stay "007"
end

---@param sweep table<string, any>
---@param name string
---@param words string[]
function axes.override(sweep, name, words)
  local scripted = sweep[name]
  local list = tables.map(words, function(word) return axes.value_of(word, name, scripted) end)
  sweep[name] = setmetatable(list, type(scripted) == "table" and getmetatable(scripted) or nil)
end

---@param sweep table<string, any>
---@param knobs string[]? the axes of `tune`, which do not count towards the limit on points
---@return benchlua.Axis[] # by name
function axes.from_sweep(sweep, knobs)
  local list, size, is_knob = {}, 1.0, tables.set(knobs or {})
  for index, name in ipairs(tables.keys(sweep)) do
    local field = is_knob[name] and "tune" or "sweep"
    list[index] = fault.within(field, fault.within, name, axis_of, name, sweep[name])
    size = size * (is_knob[name] and 1 or math.max(1, #list[index].values))
  end
  fault.within("sweep", check_size, size, "points")
  return list
end

return axes
