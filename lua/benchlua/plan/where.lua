-- `where`: the points to keep, by a function or by an expression over the parameters.
-- An expression is made only of the tokens below. None of them can define a function, index a
-- value or begin a statement, so it reaches nothing else, and it always ends.

local caps = require "benchlua.model.caps"
local fault = require "benchlua.base.fault"
local grid = require "benchlua.model.grid"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"
local tuning = require "benchlua.plan.tuning"

local where = {}

local WORDS = tables.set_of "and or not true false"
local FUNCTIONS = tables.set_of "abs ceil floor log max min sqrt"

---Each operator as it may be typed, the longer ones first, and its spelling in Lua if that differs.
-- stylua: ignore
local OPERATORS = {
  { "<=" }, { ">=" }, { "==" }, { "~=" }, { "!=", "~=" }, { "&&", "and" }, { "||", "or" }, { "//" },
  { "<" }, { ">" }, { "+" }, { "-" }, { "*" }, { "/" }, { "%" }, { "^" }, { "(" }, { ")" }, { "," },
}

local HINTS = {
  ["="] = ": write == to compare",
  ["{"] = ": write a parameter's name with no braces",
  ['"'] = ", as the quote is not closed",
  ["'"] = ", as the quote is not closed",
}

---A parameter's name may contain a dash, so the longest name that matches is taken.
local function parameter_at(rest, names)
  local longest
  for _, name in ipairs(names) do
    local fits = rest:sub(1, #name) == name and not rest:find("^[%w_]", #name + 1)
    if fits and #name > #(longest or "") then longest = name end
  end
  return longest
end

---@return string typed the token with which `rest` begins
---@return string code
local function token(rest, names)
  local name, word = parameter_at(rest, names), rest:match "^[%a_][%w_.]*"
  if name then return name, ("params[%s]"):format(text.lua(name)) end
  if WORDS[word] then return word, word end
  if word then
    local bare = word:gsub("^math%.", "")
    if FUNCTIONS[bare] then return word, "math." .. bare end
    local hint = fault.suggest(word:match "[^.]*$", names)
    local known = ("; the parameters are %s"):format(table.concat(names, ", "))
    fault.raise("there is no parameter '%s'%s", word, hint ~= "" and hint or known)
  end
  local number = rest:match "^%.?%d[%d.]*[eE][+-]?%d+" or rest:match "^%.?%d[%d.]*"
  if number and tonumber(number) then return number, number end
  local quoted = rest:match "^'[^']*'" or rest:match '^"[^"]*"'
  if quoted then return quoted, ("%q"):format(quoted:sub(2, -2)) end
  local operator = tables.find(OPERATORS, function(it) return rest:sub(1, #it[1]) == it[1] end)
  if operator then return operator[1], operator[2] or operator[1] end
  local stray = number or rest:match "^.[\128-\191]*"
  error(("%s is not allowed in an expression%s"):format(fault.show(stray), HINTS[stray] or ""), 0)
end

local function compile(source, names)
  local codes, at = {}, source:find "%S"
  while at do
    local typed, code = token(source:sub(at), names)
    codes[#codes + 1], at = code, source:find("%S", at + #typed)
  end
  -- The spaces keep two dashes from starting a comment. The code must compile both without
  -- brackets, which refuses "a) or (b", and with them, which refuses "a, b".
  local code = table.concat(codes, " ")
  local chunk = load("return " .. code, "=", "t", {})
      and load("local params, math = ...; return (" .. code .. ")", "=", "t", {})
    or fault.raise(
      "%s is not a whole expression, such as 'ranks * threads <= 8'",
      fault.show(source)
    )
  return function(params)
    local ok, verdict = pcall(chunk, params, math)
    if not ok then fault.raise((verdict:gsub("^:%d+: ", ""):gsub(" %(%a+ '.*'%)$", ""))) end
    return verdict
  end
end

local function size_of(axis)
  return axis.search and axis.search.max - axis.search.min + 1 or #axis.values
end

local function check_size(plan)
  if plan.tune then return end -- its combinations are never listed
  local size = 1.0
  for _, axis in ipairs(plan.axes) do
    size = size * size_of(axis)
  end
  if size > caps.filtered then
    fault.raise("%.0f points to look at are more than the limit of %d", size, caps.filtered)
  end
end

---Drops the points that `plan.where` refuses, and raises if none is left.
---@param plan benchlua.Plan
function where.apply(plan)
  if not plan.axes[1] then fault.raise "there are no parameters, so there are no points to keep" end
  check_size(plan)
  local names = tables.map(plan.axes, function(axis) return axis.name end)
  local is_text = type(plan.where) == "string"
  local test = is_text and compile(plan.where --[[@as string]], names) or plan.where
  local function keeps(params)
    local ok, verdict = pcall(test, tables.merge(params))
    -- To Lua every number is true, 0 too, so a forgotten comparison would keep all.
    local is_unclear = type(verdict) == "number" or is_text and type(verdict) ~= "boolean"
    if ok and not is_unclear then return verdict end
    local problem = ok and ("it gives %s, not true or false"):format(fault.show(verdict)) or verdict
    fault.raise("at %s: %s", point.label(params, plan.axes), problem)
  end
  local restrict = plan.tune and tuning.restrict or grid.restrict
  if not restrict(plan, keeps)[1] then
    fault.raise("%s keeps no point", is_text and fault.show(plan.where) or "it")
  end
end

return where
