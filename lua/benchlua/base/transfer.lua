-- Copies a value to another Lua state, as a string: tables, cycles, metatables, functions with
-- their upvalues, and the script's globals that they read. Loaded modules travel by name.

local bytecode = require "benchlua.base.bytecode"
local fault = require "benchlua.base.fault"
local tables = require "benchlua.base.tables"

local transfer = {}

local MOST_MIB, DEEPEST = 64, 100

local IS_STANDARD = tables.set_of [[_G _VERSION assert collectgarbage coroutine debug dofile error
  getmetatable io ipairs load loadfile math next os package pairs pcall print rawequal rawget rawlen
  rawset require select setmetatable string table tonumber tostring type utf8 warn xpcall]]

local function is_native(value)
  return type(value) == "userdata"
    or type(value) == "function" and debug.getinfo(value, "S").what == "C"
end

---The values that the other state gets by `require`: for each, its module and its field.
local by_name = setmetatable({}, { __mode = "k" })

local is_noted = setmetatable({}, { __mode = "k" })

local function note_module(name, module)
  by_name[module], is_noted[module] = { name, "" }, true
  if type(name) ~= "string" or type(module) ~= "table" then return end
  for field, value in next, module do
    -- A Lua function in a standard table was put there by the script, and has to be copied.
    local own = IS_STANDARD[name] and is_native(value) and (name ~= "_G" or IS_STANDARD[field])
      or not IS_STANDARD[name] and (type(value) == "function" or type(value) == "userdata")
    if own and type(field) == "string" and not by_name[value] then
      by_name[value] = { name, field }
    end
  end
end

---Each module is searched only once, since the collectors are packed for every run.
local function known_by_name()
  for name, module in pairs(package.loaded) do
    local is_module = type(module) == "table" or type(module) == "function"
    if is_module and not is_noted[module] then note_module(name, module) end
  end
  return by_name
end

local Packer = {}
Packer.__index = Packer

function Packer:emit(layout, ...)
  local bytes = string.pack(layout, ...)
  self.size = self.size + #bytes
  if self.size > MOST_MIB << 20 then
    fault.raise("it holds more than %d MiB of data, which is the limit", MOST_MIB)
  end
  self[#self + 1] = bytes
end

function Packer:note_global(name)
  local is_own = type(name) == "string" and not IS_STANDARD[name] and rawget(_G, name) ~= nil
  if is_own and not self.globals[name] then
    self.globals[name] = true
    self.globals[#self.globals + 1] = name
  end
end

function Packer:note_globals(action, upvalue)
  local names = bytecode.globals_read(action, upvalue)
  self.wants_all = self.wants_all or names._G
  for name in pairs(names) do
    self:note_global(name)
  end
end

function Packer:table(value, path, depth)
  self:emit("c1", "T")
  for key, item in next, value do
    self:value(key, path .. "[key]", depth)
    self:value(item, ("%s.%s"):format(path, type(key) == "table" and "?" or key), depth)
  end
  self:value(nil)
  self:value(debug.getmetatable(value), path .. "'s metatable", depth)
end

function Packer:closure(value, path, depth)
  local count = debug.getinfo(value, "u").nups
  self:emit("c1s4B", "F", string.dump(value), count)
  for index = 1, count do
    local id = debug.upvalueid(value, index)
    local name, item = debug.getupvalue(value, index)
    if rawequal(item, _G) then self:note_globals(value, index) end
    if self.upvalues[id] then
      self:emit("c1jB", "j", table.unpack(self.upvalues[id]))
    else
      self.upvalues[id] = { self.seen[value], index }
      self:value(item, ("%s's upvalue %s"):format(path, name), depth)
    end
  end
end

local SCALARS = { integer = { "c1j", "i" }, float = { "c1n", "f" }, string = { "c1s4", "s" } }

function Packer:value(value, path, depth)
  local kind = math.type(value) or type(value)
  if SCALARS[kind] then return self:emit(SCALARS[kind][1], SCALARS[kind][2], value) end
  if kind == "nil" or kind == "boolean" then
    return self:emit("c1", value and "1" or value == nil and "-" or "0")
  end
  if self.seen[value] then return self:emit("c1j", "r", self.seen[value]) end
  local name = self.known[value]
  if name and not rawequal(value, self.by_value) then
    return self:emit("c1s4s4", "m", name[1], name[2])
  end
  if kind == "thread" or is_native(value) then
    local what = kind == "thread" and "a coroutine" or kind == "function" and "a C function"
    fault.raise(
      "%s is %s, which cannot be copied to another thread: make it in start()",
      path,
      what or fault.show(value)
    )
  end
  if depth >= DEEPEST then
    fault.raise("%s… is nested deeper than %d, which is the limit", path:sub(1, 40), DEEPEST)
  end
  self.count = self.count + 1
  self.seen[value] = self.count
  return (kind == "table" and self.table or self.closure)(self, value, path, depth + 1)
end

---Returns the bytes, and whether some function may read any global.
local function pack(value, path, known, extra_globals)
  local packer = { size = 0, count = 0, seen = {}, upvalues = {}, globals = {}, known = known }
  packer.by_value = value -- even if it is a module: the script may have set fields on it
  setmetatable(packer, Packer):value(value, path, 0)
  for _, name in ipairs(extra_globals or {}) do
    packer:note_global(name)
  end
  for _, name in ipairs(packer.globals) do -- grows as helpers name further helpers
    packer:value(name)
    packer:value(_G[name], "the global " .. name, 0)
  end
  return table.concat(packer), packer.wants_all
end

---@param value any
---@param path string its name in messages
---@return string
function transfer.pack(value, path)
  local known = known_by_name()
  local bytes, wants_all = pack(value, path, known)
  if not wants_all then return bytes end
  -- Code such as _G[name] gets every global that can be copied.
  local names = {}
  for name in next, _G do
    if pcall(pack, nil, path, known, { name }) then names[#names + 1] = name end
  end
  return (pack(value, path, known, names))
end

---The same, but quicker, for a value with no function or module in it.
---@param value any
---@return string
function transfer.pack_data(value) return (pack(value, "data", {})) end

---@class benchlua.Unpacker
---@field [any] any
local Unpacker = {}
Unpacker.__index = Unpacker

function Unpacker:take(layout)
  local value
  value, self.position = string.unpack(layout, self.bytes, self.position)
  return value
end

local READERS = {
  ["-"] = function() return nil end,
  ["0"] = function() return false end,
  ["1"] = function() return true end,
  i = function(self) return self:take "j" end,
  f = function(self) return self:take "n" end,
  s = function(self) return self:take "s4" end,
  r = function(self) return self[self:take "j"] end,
}

function Unpacker:value() return READERS[self:take "c1"](self) end

function READERS.m(self)
  local module, field = require(self:take "s4"), self:take "s4"
  return field == "" and module or module[field]
end

---@param self benchlua.Unpacker
function READERS.T(self)
  local copy = {}
  self[#self + 1] = copy
  for key in self.value, self do
    copy[key] = self:value()
  end
  return debug.setmetatable(copy, self:value())
end

function READERS.F(self)
  local copy = assert(load(self:take "s4", "", "b"))
  self[#self + 1] = copy
  for index = 1, self:take "B" do
    local tag = self:take "c1"
    if tag == "j" then
      debug.upvaluejoin(copy, index, self[self:take "j"], self:take "B")
    else
      debug.setupvalue(copy, index, READERS[tag](self))
    end
  end
  return copy
end

---Also sets the globals that came along.
---@param bytes string
---@return any
function transfer.unpack(bytes)
  local unpacker = setmetatable({ bytes = bytes, position = 1 }, Unpacker)
  local value = unpacker:value()
  while unpacker.position <= #bytes do
    local name = unpacker:value()
    _G[name] = unpacker:value()
  end
  return value
end

return transfer
