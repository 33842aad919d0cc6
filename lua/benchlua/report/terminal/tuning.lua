-- A tuning's answer: the knobs to change, what that gains, and what was ruled out.

local layout = require "benchlua.report.layout"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"
local words = require "benchlua.report.words"

local tuning = {}

---The columns of a knob's name, and of its new value. The old one has a title's.
local NAME_WIDTH, VALUE_WIDTH = 22, 26

---"1.62× (1.55 to 1.70)", or the difference where there is no ratio.
---@param goal benchlua.Objective
---@param ratio number?
---@param interval benchlua.Interval?
---@param difference number?
---@return string?
function tuning.gain(goal, ratio, interval, difference)
  if not ratio then return difference and words.value(goal, difference) end
  local ends = interval
    and (" (%s to %s)"):format(words.ratio(interval[1]), words.ratio(interval[2]))
  return words.ratio(ratio) .. "×" .. (ends or "")
end

local function knob_table(knobs, plan, colour)
  local function column(title, cell, spare)
    return { title = title, cells = tables.map(knobs, cell), left = true, spare = spare }
  end
  local function spelled(knob, value, width)
    return layout.title(point.label({ [knob.name] = value }, plan.axes):sub(#knob.name + 2), width)
  end
  local function effect(knob)
    return knob.needed and "ruled out without it"
      or tuning.gain(plan.objective, knob.effect, knob.effect_ci, knob.difference)
      or "not measured alone"
  end
  local columns = {
    column("knob", function(knob) return layout.title(knob.name, NAME_WIDTH) end),
    column("use", function(knob) return spelled(knob, knob.value, VALUE_WIDTH) end),
    column("was", function(knob) return spelled(knob, knob.was) end, 1),
    column("its part of the gain", effect),
  }
  return (layout.table(columns, colour))
end

---@param winner benchlua.Winner
---@return string[]
function tuning.exclusions(winner)
  return tables.map(winner.ruled_out or {}, function(group) return group.text end)
end

---@param sheet benchlua.Sheet
---@param answer benchlua.Answer
---@param winner benchlua.Winner
---@param plan benchlua.StoredPlan
function tuning.add(sheet, answer, winner, plan)
  local knobs, problems = winner.knobs or {}, answer.problems or {}
  local function draw(shown) return knob_table(shown, plan, sheet.style.colour) end
  sheet:table { all = knobs, ranked = knobs, noun = "knobs to change", draw = draw }
  sheet:gap(sheet.ANSWER)
  sheet:state(answer.headline, 3, "bold")
  local findings = tables.first(answer.details or {}, #answer.details - #problems)
  sheet:say(table.concat(findings, " "), sheet.ANSWER)
  sheet:list(problems, "caution", sheet.SAFETY, "yellow")
  sheet:list(tuning.exclusions(winner), "exclusion", sheet.ANSWER)
end

return tuning
