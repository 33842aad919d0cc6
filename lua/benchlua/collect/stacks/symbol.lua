-- Turns a linker's symbol into the name that a programmer would search for.

local core = require "benchlua.core"
local rust = require "benchlua.collect.stacks.rust"
local tables = require "benchlua.base.tables"

local symbol = {}

local LONGEST = 400

-- What compilers add to the copies and parts of a function. OpenMP's `._omp_fn.N` is kept.
local CLONES = tables.set { "constprop", "isra", "part", "cold", "lto_priv", "llvm", "localalias" }

local OPENS = { ["<"] = 1, ["("] = 1, ["{"] = 1, ["["] = 1 }
local CLOSES = { [">"] = 1, [")"] = 1, ["}"] = 1, ["]"] = 1 }

local OPERATORS =
  { "^%(%)", "^%[%]", "^ new%[%]", "^ delete%[%]", "^[-+*/%%^&|~!=<>,]+ ?", "^ [^(]+" }

local function operator_end(name, at)
  for _, pattern in ipairs(OPERATORS) do
    local _, last = name:find(pattern, at)
    if last then return last end
  end
  return at - 1
end

---"void Grid<int>::fill(int) const::{lambda(int)#1}::operator()(int) const" gives
---"Grid<int>::fill::{lambda(int)#1}::operator()".
---@param name string demangled
---@return string
local function without_signature(name)
  name = name:gsub("%[abi:[%w_]+%]", ""):gsub("%(anonymous namespace%)", "{anonymous}")
  name = name:gsub("^[%w -]+ thunk to ", "")
  local kept, at, depth = {}, 1, 0
  while at <= #name do
    local char, last = name:sub(at, at), at
    if name:find("^%f[%w_]operator%f[^%w_]", at) then
      last = operator_end(name, at + #"operator")
      kept[#kept + 1] = name:sub(at, last)
    elseif depth == 0 and char == "(" then
      last = select(2, name:find("^%b()[ %l&]*", at)) or #name
      if name:sub(last + 1, last + 2) ~= "::" and last < #name then
        kept, last = {}, select(2, name:find("^%b() ?", at)) -- a decltype, as the return type
      end
    elseif depth == 0 and char == " " then
      kept = {} -- that was a template's return type
    else
      depth = depth + (OPENS[char] or 0) - (CLOSES[char] or 0)
      kept[#kept + 1] = char
    end
    at = last + 1
  end
  return kept[1] and table.concat(kept) or name
end

local function without_marks(raw)
  local name = raw:match "^([^@]+)@@?[%w_.]+$" or raw
  name = name:gsub("%.([%a_][%w_]*)", function(word) return CLONES[word] and "\0" end)
  return (name:gsub("\0%.%d+", ""):gsub("\0", ""))
end

local function demangle(name)
  local mangled, suffix = name:match "^(_Z[^.]+)(.*)$"
  local demangled = mangled and core.demangle(mangled)
  return demangled and without_signature(demangled) .. suffix or name
end

---@param name string?
---@return string?
function symbol.shortened(name)
  return name and #name > LONGEST and name:sub(1, LONGEST) .. "..." or name
end

---@param raw string
---@return string?
function symbol.name(raw)
  return symbol.shortened(rust.demangle(raw) or demangle(without_marks(raw)))
end

---Tells functions with one name apart: by where they are declared, or else by their signatures.
---A compiler's copies and parts of one function get the same number.
---@param raw string
---@param declared integer? the line
---@return integer?
function symbol.variant(raw, declared)
  local mangled = not declared and not rust.demangle(raw) and raw:match "^_Z[^.@]+"
  return declared or mangled and core.digest(mangled, 0) & 0xffffff or nil
end

return symbol
