-- How a tuning went: each trial with the best result so far, and the pairs of the confirmation.

local chart = require "benchlua.report.page.charts.chart"
local couples = require "benchlua.report.page.charts.couples"
local html = require "benchlua.report.page.html"
local paired = require "benchlua.measure.paired"
local plots = require "benchlua.report.page.charts.plots"
local point = require "benchlua.model.point"
local scale = require "benchlua.report.page.charts.scale"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.charts.thin"

local course = {}

local MOST_TRIALS = 300

---Values that span more than this factor get a logarithmic axis.
local WIDE = 4

---With more trials than this, their dots are small.
local DENSE = 40

---The tasks of a cluster each have a clock of their own, so there the trials are only counted.
---@return fun(step: table): number
---@return string # the axis's name
local function clock_of(history)
  local places, last, is_rising = {}, 0, true
  for index, step in ipairs(history) do
    is_rising = is_rising and (step.elapsed or -1) >= last
    places[step], last = index, step.elapsed or last
  end
  if not is_rising or last == 0 then
    return function(step) return places[step] end, "trials, in their order"
  end
  local unit, seconds = "seconds", 1
  if last >= 600 then
    unit, seconds = "minutes", 60
  end
  return function(step) return step.elapsed / seconds end, unit .. " of the budget"
end

---The corners of the line that follows the best result so far.
local function stairs_of(history, when, factor)
  local stairs, best = {}, nil
  for _, step in ipairs(history) do
    if step.best ~= best then
      stairs[#stairs + 1] = best and { when(step), best * factor }
      stairs[#stairs + 1], best = { when(step), step.best * factor }, step.best
    end
  end
  stairs[#stairs + 1] = best and { when(history[#history]), best * factor }
  return stairs
end

local function search(view, winner)
  local history = winner.history
  local values = tables.map(history, function(step) return step.value end)
  if not (values[1] and history[2]) then return nil end
  local when, x_name = clock_of(history)
  local ends = when(history[#history])
  local span = assert(view:span { { values = values } })
  local y, remark = scale.fitting(span.low, span.high, WIDE, true)
  local plot = plots.new(scale.linear(0, ends, 5, true), y)
  local detail = { view.objective.title, "; ", view.better .. remark }
  local baseline, has_cross = view.summary.points[winner.points[1]].median, false
  plot:line(
    "fit c2",
    baseline and { { 0, baseline * span.factor }, { ends, baseline * span.factor } } or {}
  )
  for _, step in ipairs(thin.evenly(history, MOST_TRIALS)) do
    local result = view.summary.points[step.point]
    local is_excluded = view.excluded[result]
    local what = { step.value and view.objective.show(step.value) }
    what[#what + 1] = is_excluded and "ruled out"
    local tip = ("run %d, %s: %s"):format(
      step.run,
      view:name(result.params),
      table.concat(what, ", ")
    )
    if step.value then
      plot:dot(is_excluded and "outside" or "c1", when(step), step.value * span.factor, tip)
    else
      plot:cross(when(step), nil, tip)
    end
    has_cross = has_cross or not step.value
  end
  plot:line("c3", stairs_of(history, when, span.factor))
  local function is_out(step) return step.value and view.excluded[view.summary.points[step.point]] end
  return html.fill(
    '<div class="$">$$</div>',
    #history > DENSE and "dense",
    plot:figure("The search", span.unit, detail, x_name),
    chart.legend {
      chart.key(true, "dot c1", "a trial"),
      chart.key(true, "line c3", "the best so far"),
      chart.key(baseline, "fit c2", "baseline"),
      chart.key(tables.find(history, is_out), "dot", "ruled out"),
      chart.key(has_cross, "cross", "no result"),
    }
  )
end

---Of several confirmations, the last one decides.
local function confirmation(view, winner)
  local tested = winner.unconfirmed or winner
  if not tested.pairs then return nil end
  local function runs_at(params)
    local key = point.key(params)
    return tables.filter(
      view.results.runs,
      function(run) return run.stage == "confirm" and point.key(run.params) == key end
    )
  end
  local all =
    paired.values(view.summary.objective, runs_at(tested.params), runs_at(winner.baseline))
  return couples.figure(view, tables.last(all, tested.pairs), {
    title = "The confirmation",
    names = { winner.unconfirmed and "the best trial" or "recommended", "baseline" },
    axis = "pairs of fresh runs",
  })
end

---@param view benchlua.TunedView
---@param winner benchlua.Winner
---@return benchlua.Content
function course.render(view, winner)
  local searched, confirmed = search(view, winner), confirmation(view, winner)
  local note =
    "The best trial of a search is partly luck, so only the runs made after it count for the gain."
  return searched
    and {
      html.fill('<div class="pair course">$</div>', { searched, confirmed }),
      confirmed and html.note(note),
    }
end

return course
