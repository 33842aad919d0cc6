-- Finds the mistakes of a `command` function before `setup` has taken its time.
-- It calls a copy that can reach nothing outside itself, so the script sees no extra call.

local fault = require "benchlua.base.fault"
local grid = require "benchlua.model.grid"
local screen = require "benchlua.base.screen"
local setting = require "benchlua.plan.setting"
local tables = require "benchlua.base.tables"

local probe = {}

local MOST_POINTS, MOST_INSTRUCTIONS = 1000, 10000000

---Lua's own globals that neither read nor change anything but their arguments.
local BASICS = [[assert error ipairs math next pairs pcall rawequal rawget rawlen rawset select
  setmetatable string table tonumber tostring type utf8]]

local IS_BASIC, IS_PURE = {}, {}
for name in BASICS:gmatch "%S+" do
  IS_BASIC[name] = true
  for _, each in pairs(type(_G[name]) == "table" and _G[name] or { _G[name] }) do
    IS_PURE[each] = each ~= math.random and each ~= math.randomseed
  end
end

local Copier = {}
Copier.__index = Copier

---Variables that two functions share stay shared between their copies.
function Copier:copy_function(original)
  if debug.getinfo(original, "S").what == "C" then
    return IS_PURE[original] and original or self.give_up
  end
  local copy = assert(load(string.dump(original)))
  self.copies[original] = copy
  for index = 1, debug.getinfo(original, "u").nups do
    local id = debug.upvalueid(original, index)
    local holder = self.holders[id]
    if holder then
      debug.upvaluejoin(copy, index, holder.copy, holder.index)
    else
      self.holders[id] = { copy = copy, index = index }
      local name, value = debug.getupvalue(original, index)
      self.reads_variables = self.reads_variables or name ~= "_ENV"
      debug.setupvalue(copy, index, self:copy(value))
    end
  end
  return copy
end

---The globals lead to everything, so each is copied only when it is read.
function Copier:copy_global(globals, name)
  self.reads_variables = self.reads_variables or not IS_BASIC[name]
  local ok, copy = pcall(self.copy, self, rawget(_G, name))
  if not ok or getmetatable(_G) then self.give_up() end
  globals[name] = copy
  return copy
end

function Copier:copy(value)
  local kind = type(value)
  if self.copies[value] then return self.copies[value] end
  if kind == "function" then return self:copy_function(value) end
  if kind == "userdata" or kind == "thread" then return self.outside end
  if kind ~= "table" then return value end
  local copy = {}
  self.copies[value] = copy
  if value == _G then
    return setmetatable(copy, { __index = function(...) return self:copy_global(...) end })
  end
  for key, item in next, value do
    copy[self:copy(key)] = self:copy(item)
  end
  -- Without its finalizer, which would run a second time.
  local meta = self:copy(debug.getmetatable(value))
  if meta then meta.__gc = nil end
  return setmetatable(copy, meta)
end

local function new_copier()
  local self = setmetatable({ copies = {}, holders = {} }, Copier)
  function self.give_up()
    self.has_given_up = true
    error "this cannot be tried ahead"
  end
  local meta = {}
  for event in ("index newindex call len concat pairs tostring close"):gmatch "%S+" do
    meta["__" .. event] = self.give_up
  end
  self.outside = setmetatable({}, meta)
  return self
end

---Raises what the function is sure to raise. One that reads a file, the clock or the like passes.
---@param plan benchlua.Plan
function probe.command(plan)
  if type(plan.command) ~= "function" then return end
  local copier = new_copier()
  local copied, command = pcall(copier.copy, copier, plan.command)
  if not copied then return end
  local stand_in, points = tables.merge(plan, { command = command }), grid.outline(plan)
  local attempt = coroutine.create(function()
    for index = 1, math.min(#points, MOST_POINTS) do
      setting.command(stand_in, points[index])
    end
  end)
  debug.sethook(attempt, copier.give_up, "", MOST_INSTRUCTIONS)
  local ok, problem = coroutine.resume(attempt)
  if ok or copier.has_given_up then return end
  local hook_may_help = type(plan.setup) == "function" or type(plan.prepare) == "function"
  if not (hook_may_help and copier.reads_variables) then fault.raise(problem) end
  screen.progress(
    "note: unless a hook sets what it needs, `command` will fail: " .. tostring(problem)
  )
end

return probe
