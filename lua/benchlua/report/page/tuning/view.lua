-- The view of a tuning, whose many points go by their knobs and are mostly not worth a chart.

local html = require "benchlua.report.page.html"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"
local views = require "benchlua.report.page.view"

local LONGEST_NAME = 240

---@class benchlua.TunedView : benchlua.View
---@field excluded table<benchlua.Point, true> those that are ruled out
local Tuned = setmetatable({}, views.View)
Tuned.__index = Tuned

---A point goes by its conditions, and by the knobs that it changes.
---@param params benchlua.Params
---@return string
function Tuned:name(params)
  local own = tables.merge(params)
  for name, value in pairs(self.plan.baseline) do
    if own[name] == value then own[name] = nil end
  end
  local label = html.shorten(point.label(own, self.axes), LONGEST_NAME)
  local is_baseline = not tables.find(self.plan.tune, function(name) return own[name] ~= nil end)
  return is_baseline and "baseline" .. (label == "" and "" or ", " .. label) or label
end

---Only those that its answers compare.
---@param points benchlua.Point[]
---@return benchlua.Point[]
function Tuned:notable(points)
  local is_compared = tables.merge(self.chosen)
  for _, winner in ipairs(self.summary.choice) do
    is_compared[self.summary.points[winner.points[1]]] = true
    if winner.unconfirmed then is_compared[self.summary.points[winner.unconfirmed.point]] = true end
  end
  return tables.filter(points, function(result) return is_compared[result] end)
end

---A knob's value, which must be seen even if it is empty.
---@param value benchlua.Value
---@param axis benchlua.Axis?
---@return string
function Tuned:setting(value, axis) return value == "" and "''" or self:value(value, axis) end

---@param summary benchlua.Summary
---@param results benchlua.Results
---@return benchlua.TunedView
return function(summary, results)
  local self = tables.merge(views.new(summary, results), { excluded = {} })
  for _, winner in ipairs(summary.choice) do
    for _, group in ipairs(winner.ruled_out or {}) do
      for _, index in ipairs(group.points) do
        self.excluded[summary.points[index]] = true
      end
    end
  end
  return setmetatable(self, Tuned)
end
