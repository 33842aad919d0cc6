-- What `benchlua tune` says of its first runs, which change no setting.

local Sheet = require "benchlua.report.terminal.sheet"
local explanation = require "benchlua.report.why.terminal"
local format = require "benchlua.base.format"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local first_look = {}

local NOTHING = "Nothing was changed, as no setting that benchlua may try is likely to help."

---The rest of the screen is for the tuning's answer.
local LINES_BEFORE_TUNING = 7

---The whole answer, where there is nothing to tune.
---@param why benchlua.Why?
---@param left string[] on the knobs that are left alone
---@param home string
---@param style benchlua.Style
---@return string
function first_look.alone(why, left, home, style)
  local sheet = Sheet.new(style)
  if why then explanation.add(sheet, why, home) end
  sheet:gap()
  sheet:list(left, "note", sheet.SAFETY)
  sheet:state(NOTHING, 1, "bold")
  return (sheet:render())
end

---@param why benchlua.Why?
---@param left string[]
---@param knobs string[] those that will be tuned
---@param seconds number that this may take
---@param home string
---@param style benchlua.Style
---@return string
function first_look.before_tuning(why, left, knobs, seconds, home, style)
  local sheet = Sheet.new(tables.merge(style, { lines = LINES_BEFORE_TUNING, is_preface = true }))
  if why then explanation.add(sheet, why, home) end
  sheet:list(left, "note", sheet.ANSWER)
  local names = text.listed(knobs)
  sheet:state(("Tuning %s, for up to about %s."):format(names, format.span(seconds)), 2)
  return (sheet:render())
end

return first_look
