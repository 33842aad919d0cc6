-- Of the knobs that could help a program, those that are safe to try, and their values.

local knobs = require "benchlua.model.knobs"
local point = require "benchlua.model.point"
local promising = require("benchlua.diagnose.knobs").promising
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local offer = {}

---A value may add this many times the peak memory, or so many bytes if that is more. It never gets
---more than this share of the free memory, because several knobs may each add theirs.
local MOST_GROWTH, ALWAYS_FAIR, MOST_OF_FREE = 3, 1 << 30, 1 / 3

---@class benchlua.Offer
---@field knob benchlua.Knob
---@field values (string|integer)[] the first is the baseline

---Some fields of a knob are either a value or a function of the program.
local function resolved(field, program)
  if type(field) == "function" then return field(program) end
  return field
end

local function room(program)
  local fair = math.max(MOST_GROWTH * program.peak, ALWAYS_FAIR)
  return math.min(fair, MOST_OF_FREE * (program.free - program.peak))
end

local function baseline_of(knob, program)
  local function present(name) return not knobs.LISTS[name] and program.variables[name] or nil end
  local names = tables.keys(knob.sets)
  if not tables.find(names, present) then return "default" end
  return not names[2] and program.variables[names[1]]:match "^[%w,]+$" or "yours"
end

---@return string? # why it must be left alone
local function obstacle(knob, program, is_checked)
  -- The patterns are written for a whole command line, so they may match the spaces around a word.
  local function sets_knob(option) return text.matches(knob.named, " " .. option .. " ") end
  local function is_overridden(name) return program.overridden[name] end
  local option = tables.find(program.options, sets_knob)
  local variable = tables.find(tables.keys(knob.sets), is_overridden)
  local risk = not is_checked and resolved(knob.risk, program)
  return option and ("the program is given %s"):format(option)
    or variable and ("the command sets %s itself (export it to tune it)"):format(variable)
    or risk and risk .. ", and nothing checks the result (see --check and --same-output)"
    or nil
end

---@param program benchlua.Program
---@param is_checked boolean whether a wrong result would be noticed
---@return benchlua.Offer[]
---@return string[] # a sentence on each knob that could have helped, and is left alone
function offer.of(program, is_checked)
  local offers, left = {}, {}
  for _, knob in ipairs(promising(program)) do
    local baseline = baseline_of(knob, program)
    local function is_new(value) return point.text(value) ~= baseline:lower() end
    local function fits(value)
      return not knob.memory or knob.memory(value, program) <= room(program)
    end
    local others = tables.filter(resolved(knob.values, program), is_new)
    local fitting = tables.filter(others, fits)
    local reason = others[1] and obstacle(knob, program, is_checked)
      or others[1] and not fitting[1] and "it could take too much memory"
    if reason then
      left[#left + 1] = ("%s is left alone, as %s."):format(knob.name, reason)
    elseif fitting[1] then
      offers[#offers + 1] = { knob = knob, values = tables.append({ baseline }, fitting) }
    end
  end
  return offers, left
end

return offer
