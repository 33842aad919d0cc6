-- Reads Rust's two manglings: the legacy one, and v0 (doc.rust-lang.org/rustc/symbol-mangling).
-- A name keeps neither its hash nor the arguments of its generics, which may fill a page.

local rust = {}

---References in a name can form a circle, or double its length again and again.
local MOST_STEPS, DEEPEST, LONGEST, LONGEST_WORD = 20000, 100, 20000, 1000

-- stylua: ignore
local ESCAPES = { SP = "@", BP = "*", RF = "&", LT = "<", GT = ">", LP = "(", RP = ")", C = "," }

-- stylua: ignore
local BASIC_TYPES = {
  a = "i8", b = "bool", c = "char", d = "f64", e = "str", f = "f32", h = "u8", i = "isize", j = "usize",
  l = "i32", m = "u32", n = "i128", o = "u128", p = "_", s = "i16", t = "u16", u = "()", v = "...",
  x = "i64", y = "u64", z = "!",
}

local POINTERS = { R = "&", Q = "&mut ", P = "*const ", O = "*mut " }
local NAMESPACES = { C = "closure", S = "shim" }
local DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

local function unescape(code)
  return ESCAPES[code] or utf8.char(assert(tonumber(code:match "^u(%x+)$", 16)))
end

local function legacy(body)
  local words, at = {}, 1
  while at <= #body do
    local size, first = body:match("^(%d+)()", at)
    at = first + assert(math.tointeger(size))
    assert(at > first and at <= #body + 1)
    local word = body:sub(first, at - 1):gsub("^_%$", "$"):gsub("%.%.", "::")
    words[#words + 1] = word:gsub("%$(%w+)%$", unescape):gsub(" %.> ", " -> ")
  end
  return table.concat(words, "::")
end

---Decodes Punycode with `_` as the delimiter. The numbers are the parameters of RFC 3492.
local function from_punycode(word)
  local plain, coded = word:match "^(.*)_(.*)$"
  local points = { (plain or ""):byte(1, -1) }
  local point, index, bias, damping, delta, weight, level = 128, 0, 72, 700, 0, 1, 36
  for char in (coded or word):gmatch "." do
    local digit = ("abcdefghijklmnopqrstuvwxyz0123456789"):find(char, 1, true) - 1
    local threshold = math.max(1, math.min(26, level - bias))
    delta, weight, level = delta + digit * weight, weight * (36 - threshold), level + 36
    if digit < threshold then
      local count = #points + 1
      point, index = point + (index + delta) // count, (index + delta) % count + 1
      table.insert(points, index, point)
      delta, bias = delta // damping + delta // damping // count, 0
      while delta > 455 do
        delta, bias = delta // 35, bias + 36
      end
      bias, damping, delta, weight, level = bias + 36 * delta // (delta + 38), 2, 0, 1, 36
    end
  end
  return utf8.char(table.unpack(points))
end

---A reader of v0, with a method for each rule of its grammar. Whatever does not fit raises.
local Reader = {}
Reader.__index = Reader

function Reader:accept(pattern)
  local found, after = self.text:match("^(" .. pattern .. ")()", self.at)
  self.at = after or self.at
  return found
end

function Reader:expect(pattern) return assert(self:accept(pattern)) end

function Reader:number()
  local digits, value = self:expect "%w*_", 0
  for digit in digits:gmatch "%w" do
    value = value * 62 + DIGITS:find(digit, 1, true) - 1
  end
  return digits == "_" and 0 or value + 1
end

function Reader:tagged_number(tag) return self:accept(tag) and self:number() + 1 or 0 end

function Reader:word()
  local is_coded, size = self:accept "u", tonumber(self:accept "0" or self:expect "%d+")
  self:accept "_"
  assert(size <= LONGEST_WORD and self.at + size <= #self.text + 1)
  self.at = self.at + size
  local word = self.text:sub(self.at - size, self.at - 1)
  return is_coded and from_punycode(word) or word
end

---Follows a rule, here or where a reference points.
function Reader:read(rule)
  self.steps, self.depth = self.steps + 1, self.depth + 1
  assert(self.steps < MOST_STEPS and self.depth < DEEPEST)
  local start = self.at
  local text
  if not self:accept "B" then
    text = self[rule](self)
  else
    local target, after = self:number() + 1, self.at
    assert(target > 0 and target < start)
    self.at = target
    text, self.at = self.is_skipping and "" or self:read(rule), after
  end
  self.depth = self.depth - 1
  assert(#text < LONGEST)
  return text
end

function Reader:list(rule)
  local items = {}
  while not self:accept "E" do
    items[#items + 1] = self:read(rule)
  end
  return items
end

---Calls `method` for a part of the name that is not shown.
function Reader:skip(method, rule)
  local was_skipping = self.is_skipping
  self.is_skipping = true
  method(self, rule)
  self.is_skipping = was_skipping
end

function Reader:path()
  local tag = self:expect "[CNIMXY]"
  if tag == "C" then
    self:tagged_number "s"
    return self:word()
  elseif tag == "N" then
    local space, parent = self:expect "%a", self:read "path"
    local index, word = self:tagged_number "s", self:word()
    if space:find "%u" then
      word = ("{%s%s#%d}"):format(NAMESPACES[space] or space, word:gsub("^.", ":%0"), index)
    end
    return word == "" and parent or parent .. "::" .. word
  elseif tag == "I" then
    local path = self:read "path"
    self:skip(self.list, "argument")
    return path
  elseif tag ~= "Y" then -- where the `impl` stands
    self:tagged_number "s"
    self:skip(self.read, "path")
  end
  local owner = self:read "type"
  if tag ~= "M" then return ("<%s as %s>"):format(owner, self:read "path") end
  return owner:find "^[^ &%[(]+$" and owner or "<" .. owner .. ">"
end

function Reader:argument()
  if self:tagged_number "L" > 0 then return "" end
  return self:read(self:accept "K" and "constant" or "type")
end

function Reader:constant()
  local tag = self:expect "[%lRQATV]"
  if tag == "R" or tag == "Q" then return self:read "constant" end
  if tag == "V" then
    self:read "path"
    tag = self:expect "[UTS]"
  end
  if tag == "A" or tag == "T" or tag == "S" then self:list(tag == "S" and "field" or "constant") end
  if tag:find "[^p%u]" then self:expect "n?%x*_" end
  return ""
end

function Reader:field()
  self:tagged_number "s"
  return self:word() .. self:read "constant"
end

function Reader:traits()
  local names = {}
  while not self:accept "E" do
    names[#names + 1] = self:read "path"
    while self:accept "p" do
      self:word()
      self:skip(self.read, "argument")
    end
  end
  return table.concat(names, " + ")
end

function Reader:type()
  local tag = self:accept "[%lRQPOASTFD]"
  if not tag then return self:path() end
  if POINTERS[tag] then
    self:tagged_number "L"
    return POINTERS[tag] .. self:read "type"
  elseif tag == "A" or tag == "S" then
    local element = self:read "type"
    if tag == "A" then self:skip(self.read, "constant") end
    return (tag == "A" and "[%s; _]" or "[%s]"):format(element)
  elseif tag == "T" then
    return "(" .. table.concat(self:list "type", ", ") .. ")"
  elseif tag == "F" then
    self:tagged_number "G"
    self:accept "U"
    if self:accept "K" and not self:accept "C" then self:word() end
    return ("fn(%s) -> %s"):format(table.concat(self:list "type", ", "), self:read "type")
  elseif tag == "D" then
    self:tagged_number "G"
    local traits = self:traits()
    self:tagged_number "L"
    return "dyn " .. traits
  end
  return assert(BASIC_TYPES[tag])
end

local function v0(body)
  return setmetatable({ text = body, at = 1, steps = 0, depth = 0 }, Reader):read "path"
end

---@param raw string
---@return string? # nil unless it is a sound symbol of Rust's
function rust.demangle(raw)
  if #raw > LONGEST then return nil end
  local new = raw:match "^_R(%u[%w_]*)"
  local body = new or raw:match("^_ZN(.+)17h" .. ("%x"):rep(16) .. "E")
  if not body then return nil end
  local is_sound, name = pcall(new and v0 or legacy, body)
  return is_sound and name ~= "" and utf8.len(name) and name or nil
end

return rust
