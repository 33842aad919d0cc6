-- What speed costs: each point's speedup by its count, and by its core-hours.

local chart = require "benchlua.report.page.charts.chart"
local format = require "benchlua.base.format"
local html = require "benchlua.report.page.html"
local plots = require "benchlua.report.page.charts.plots"
local scale = require "benchlua.report.page.charts.scale"
local tables = require "benchlua.base.tables"
local words = require "benchlua.report.words"

local cost = {}

local MOST_DOTS = 240

---Values that span more than this factor get a logarithmic axis.
local WIDE = 100

local function has_place(result) return result.speedup and result.core_hours end

local function axis_for(points, read)
  local low, high = scale.extent { tables.map(points, read) }
  return (scale.fitting(assert(low), assert(high), WIDE, true))
end

local function speedup_of(result) return result.speedup end

---The winner comes last, so that no point lies over it.
local function draw_dots(plot, view, case, read, tip)
  local groups, winners_class = case.groups(case.counts + 1), "c1"
  for index, group in ipairs(groups) do
    for _, result in
      ipairs((view:some(tables.filter(group.points, has_place), MOST_DOTS // #groups)))
    do
      if result ~= case.winner then
        plot:dot("c" .. index, read(result), result.speedup, tip(result))
      end
    end
    if tables.has(group.points, case.winner) then winners_class = "c" .. index end
  end
  plot:dot(winners_class .. " chosen", read(case.winner), case.winner.speedup, tip(case.winner))
end

---The points that no cheaper one matches in speed.
local function frontier(points, read)
  local by_cost, path = tables.merge(points), {}
  table.sort(by_cost, function(a, b)
    if read(a) ~= read(b) then return read(a) < read(b) end
    return a.speedup > b.speedup
  end)
  for _, result in ipairs(by_cost) do
    if not path[1] or result.speedup > path[#path][2] then
      path[#path + 1] = { read(result), result.speedup }
    end
  end
  return path
end

local function by_cost(view, case, points)
  local base = case.baseline
  local unit, per_hour = words.core_unit(base.core_hours)
  local function read(result)
    return per_hour * base.core_hours * case.count(result) / case.count(base) / result.speedup
  end
  local plot = plots.new(axis_for(points, read), axis_for(points, speedup_of))
  if case.min_efficiency then
    plot:rule(
      read(base) / case.min_efficiency,
      ("%g%% efficient"):format(100 * case.min_efficiency)
    )
  end
  plot:line("frontier", frontier(points, read))
  draw_dots(
    plot,
    view,
    case,
    read,
    function(result)
      return ("%s: %s× for %s %s"):format(
        view:name(result.params),
        view.ratio(result.speedup),
        format.number(read(result)),
        unit
      )
    end
  )
  return plot:figure(
    "Speed against cost",
    nil,
    "speedup; up and left is better",
    unit .. " for the same work"
  )
end

local function by_count(view, case, points)
  local counts = tables.unique(tables.map(points, case.count))
  if not counts[2] then return false end
  table.sort(counts)
  local plot, best = plots.new(scale.swept(counts), axis_for(points, speedup_of)), {}
  plot:cores(view.results.experiment.machine)
  for _, result in ipairs(points) do
    local is_first = not best[1] or best[#best][1] ~= case.count(result)
    best[#best + 1] = is_first and { case.count(result), result.speedup } or nil
  end
  plot:trace("ideal", function(count) return count / counts[1] end, counts[1], counts[#counts])
  plot:line("frontier", best)
  draw_dots(plot, view, case, case.count, function(result) return view:tip(result) end)
  return plot:figure(
    "Speedup by count",
    nil,
    "against " .. case.against,
    table.concat(view.summary.counts, " × ")
  )
end

---@param view benchlua.View
---@param case benchlua.Contest
---@return benchlua.Content
function cost.render(view, case)
  local points = tables.filter(case.points, has_place)
  if not (points[2] and has_place(case.winner) and has_place(case.baseline)) then return false end
  local along = case.axes[2] ~= nil and by_count(view, case, points)
  local legend = chart.legend(chart.keys(case.groups(case.counts + 1), "a point"), {
    chart.key(true, "ring", "recommended"),
    chart.key(true, "line", "the best points"),
    chart.key(along, "ideal", "ideal"),
  })
  return html.fill(
    '<div class="costs">$<div class="pair">$</div></div>',
    legend,
    { along, case.is_speed and by_cost(view, case, points) }
  )
end

return cost
