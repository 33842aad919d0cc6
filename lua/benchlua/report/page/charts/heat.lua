-- The table of a heat map. Its rows and its columns each fix some axes, and a cell is the point
-- at which they meet.

local chart = require "benchlua.report.page.charts.chart"
local grid = require "benchlua.model.grid"
local html = require "benchlua.report.page.html"
local point = require "benchlua.model.point"
local precedence = require "benchlua.report.precedence"
local scale = require "benchlua.report.page.charts.scale"
local tables = require "benchlua.base.tables"

local heat = {}

---Medians that lie closer together than this ratio get only a part of the colours: it may be noise.
local FULL_CONTRAST = 1.5

local LONGEST_REASON = 300

---@alias benchlua.HeatLine {label: benchlua.Content, params: benchlua.Params}

---@class benchlua.HeatMap
---@field corner string
---@field rows benchlua.HeatLine[]
---@field columns benchlua.HeatLine[]
---@field points benchlua.Point[]
---@field paint fun(result: benchlua.Point, row: any): string?, number, benchlua.Content for a point
---with a median: its class, its heat from 0 to 1, and its text

---1 for the best median, and down to 0 for the worst: by ratios, where there are any.
---@param view benchlua.View
---@param measured benchlua.Point[]
---@return fun(median: number): number
function heat.merit(view, measured)
  local low, high = scale.extent { tables.map(measured, function(it) return it.median end) }
  local warp = low > 0 and math.log or function(value) return value / 2 end
  local span = math.max(warp(high) - warp(low), low > 0 and math.log(FULL_CONTRAST) or 0)
  local best = warp(view.summary.objective.direction == "maximize" and high or low)
  return function(value) return span > 0 and 1 - math.abs(warp(value) - best) / span or 1 end
end

---The plan keeps why placements were dropped. Any other point is dropped by the user's condition.
local function left_out(plan)
  local reason = "left out by the experiment’s condition (where)"
  return plan.left_out and "left out: " .. table.concat(plan.left_out, "; ") or reason
end

---A cell with no value says why in a word, and in full in its tooltip.
local function empty_cell(view, params, result)
  local class, word, tip = "blank", "not tried", nil
  if result and precedence.was_tried(result) then
    local trouble = result.ruled_out and "ruled out" or result.failed > 0 and "failed"
    class, word = trouble and "bad" or class, trouble or view:bound(result) or "no value"
    tip = view:tip(result)
  elseif not grid.keeps(view.plan, params) then
    word, tip = "left out", view:name(params) .. ": " .. left_out(view.plan)
  end
  tip = html.shorten(tip or view:name(params) .. ": not tried", LONGEST_REASON)
  return html.fill('<td class="$" title="$">$</td>', class, tip, word)
end

---@param view benchlua.View
---@param map benchlua.HeatMap
---@return benchlua.Markup
function heat.table(view, map)
  local by_key = {}
  for _, result in ipairs(map.points) do
    by_key[point.key(result.params)] = result
  end
  local function cell(row, column)
    local params = tables.merge(row.params, column.params)
    local result = by_key[point.key(params)]
    if not (result and result.median) or result.ruled_out then
      return empty_cell(view, params, result)
    end
    local class, merit, shown = map.paint(result, row)
    return html.fill(
      '<td class="$" style="--heat:$" title="$">$$</td>',
      class,
      chart.percent(merit),
      view:tip(result),
      shown,
      view:trouble(result) and html.trusted ' <span class="bad">×</span>'
    )
  end
  local function title(column) return html.fill('<th scope="col">$</th>', column.label) end
  local lines =
    { { html.fill("<th>$</th>", map.corner), table.unpack(tables.map(map.columns, title)) } }
  for index, row in ipairs(map.rows) do
    local cells = tables.map(map.columns, function(column) return cell(row, column) end)
    lines[1 + index] = { html.fill('<th scope="row">$</th>', row.label), table.unpack(cells) }
  end
  return html.table("heat", lines)
end

return heat
