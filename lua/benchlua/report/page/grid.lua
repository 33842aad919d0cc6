-- A heat map of the objective: the first axis across, and the others down.

local chart = require "benchlua.report.page.chart"
local html = require "benchlua.report.page.html"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.thin"

local grid = {}

local MOST_COLUMNS, MOST_ROWS = 32, 32

---From 0 for the worst median to 1 for the best: by ratios, where there are any.
local function merit(view, measured)
  local low, high = math.huge, -math.huge
  for _, at in ipairs(measured) do
    low, high = math.min(low, at.median), math.max(high, at.median)
  end
  local warp = low > 0 and math.log or function(value) return value / 2 end
  local maximize = view.summary.objective.direction == "maximize"
  return function(value)
    if warp(low) == warp(high) then return 0.5 end
    local share = (warp(value) - warp(low)) / (warp(high) - warp(low))
    return maximize and share or 1 - share
  end
end

---@param view benchlua.View
---@return benchlua.Content
function grid.render(view)
  local all, measured = view.summary.points, view:measured()
  local across = tables.find(view.axes, function(axis) return #view:values(all, axis.name) > 1 end)
  if not across or #measured == 0 then return false end
  local values, groups = view:values(all, across.name), view:groups(all, across.name)
  if #groups < 2 then return false end
  local columns, rows = thin.evenly(values, MOST_COLUMNS), thin.evenly(groups, MOST_ROWS)
  local shade = merit(view, measured)

  local function cell(at)
    if not at or not at.median then
      return html.fill("<td>$</td>", at and at.failed > 0 and "failed")
    end
    return html.fill(
      '<td class="$" style="--heat:$" title="$">$</td>',
      view.chosen[at] and "chosen",
      chart.percent(shade(at.median)),
      view:tip(at),
      view.objective.show(at.median)
    )
  end

  local body = tables.map(rows, function(row)
    local by_value = {}
    for _, at in ipairs(row.points) do
      local value = at.params[across.name]
      if value ~= nil then by_value[value] = at end
    end
    local cells = tables.map(columns, function(value) return cell(by_value[value]) end)
    return html.fill('<tr><th scope="row">$</th>$</tr>\n', row.label, cells)
  end)
  local thinned = #columns < #values or #rows < #groups
  local detail = "a stronger colour is better"
    .. (next(view.chosen) and "; framed is recommended" or "")
  return html.fill(
    '<figure>$<div class="scroll" tabindex="0"><table class="heat"><tr><th>$</th>$</tr>\n$</table></div>$</figure>',
    chart.caption(view.objective.title .. " at each point", detail),
    across.name,
    tables.map(columns, function(value) return html.fill("<th>$</th>", view:value(value)) end),
    body,
    thinned
      and html.note(
        "%d of %d columns and %d of %d rows are shown.",
        #columns,
        #values,
        #rows,
        #groups
      )
  )
end

return grid
