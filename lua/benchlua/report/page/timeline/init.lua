-- The point chooser, and a panel with one run of each point.

local format = require "benchlua.base.format"
local html = require "benchlua.report.page.html"
local point = require "benchlua.model.point"
local problems = require "benchlua.report.page.problems"
local run_view = require "benchlua.report.page.timeline.run"
local scale = require "benchlua.report.page.charts.scale"
local tables = require "benchlua.base.tables"

local timeline = {}

local MOST_POINTS = 256

---Bytes for all panels. Many points get coarser charts, and those that still do not fit, none.
local BUDGET, SMALLEST_PANEL, LARGEST_PANEL = 1300000, 60000, 400000

local LEFT_OUT = "To stay small, this page holds a run of %d of the %d points. "
  .. "For the others, median_run in summary.json names the folder under runs/."

---A point's median run, or its last failed one if it has no other.
local function runs_to_show(view)
  local by_number, failed, shown = {}, {}, {}
  for _, run in ipairs(view.results.runs) do
    by_number[run.run] = run
    if view.failed(run) and run.wall then failed[point.key(run.params)] = run end
  end
  for _, result in ipairs(view.summary.points) do
    shown[result] = by_number[result.median_run]
      or next(failed) and failed[point.key(result.params)]
  end
  return shown
end

---Recommended points, then both ends, then ever finer between: any first part covers the sweep.
local function by_priority(view, points)
  local order, taken = {}, {}
  local function take(result)
    order[#order + 1] = not taken[result] and result or nil
    taken[result] = true
  end
  for _, result in ipairs(points) do
    if view.chosen[result] then take(result) end
  end
  take(points[1])
  take(points[#points])
  for power = 8, 0, -1 do
    for index = 1, #points, 1 << power do
      take(points[index])
    end
  end
  return order
end

local function why_shown(view, result, run)
  if run.status ~= "ok" then return "is the last failed run" end
  if result.n == 1 then return "is the only run with a result" end
  return "is the nearest to the median, which is " .. view.objective.show(result.median)
end

local function introduction(view, result, run)
  local function time(seconds) return format.time(seconds, view.summary.objective.time_unit) end
  local show_wall = view.summary.objective.name == "wall" and view.objective.show or time
  local word, sentence = view.cause(result)
  local advice = not result.account and result.bottleneck and html.prose(result.bottleneck.advice)
  local cpu_time = run.user
    and run.sys
    and (" %s used %s of user time and %s of system time%s."):format(
      run.server and "The client" or run.remote and "Its launcher" or "It",
      time(run.user),
      time(run.sys),
      run.cpus and ", on CPUs " .. html.shorten(run.cpus, 60) or ""
    )
  local ending = (view.failed(run) or view.accepted(run)) and problems.reason(view, run)
  return {
    html.fill(
      "<p><b>Run $</b> ($) $.$$</p>",
      run.run,
      view:name(result.params),
      why_shown(view, result, run),
      run.wall and (" It took %s."):format(show_wall(run.wall)),
      cpu_time
    ),
    ending
      and html.fill('<p class="bad">How it ended: $</p>', html.lines(html.shorten(ending, 1000))),
    word and html.fill('<p><span class="kind">$</span> $ $</p>', word, sentence, advice) or false,
  }
end

---@param view benchlua.View
---@return benchlua.Content
function timeline.render(view)
  local runs = runs_to_show(view)
  local candidates = tables.filter(
    view:notable(view.summary.points),
    function(result) return runs[result] end
  )
  if #candidates == 0 then return false end
  local points = view:some(candidates, MOST_POINTS)
  local order, bodies, spent = by_priority(view, points), {}, 0
  for index, result in ipairs(order) do
    local share = (BUDGET - spent) // (#order - index + 1)
    local bytes = index == 1 and LARGEST_PANEL or scale.clamp(share, SMALLEST_PANEL, LARGEST_PANEL)
    local body = html.source {
      introduction(view, result, runs[result]),
      run_view.render(view, result, runs[result], bytes),
    }
    spent = spent + #body
    if spent > BUDGET and index > 1 then break end
    bodies[result] = html.trusted(body)
  end

  local options, panels = {}, {}
  for _, result in ipairs(tables.filter(points, function(result) return bodies[result] end)) do
    local id, first = "run-" .. runs[result].run, result == order[1]
    local name = view:name(result.params)
      .. (view.chosen[result] and #points > 1 and " (recommended)" or "")
    options[#options + 1] =
      html.fill('<option value="$"$>$</option>', id, first and " selected", name)
    panels[#panels + 1] =
      html.fill('<div class="panel" id="$"$>$</div>\n', id, not first and " hidden", bodies[result])
  end
  return {
    #options > 1
      and html.fill(
        '<label class="chooser" hidden>Point <select autocomplete="off">$</select></label>\n',
        options
      ),
    panels,
    #panels < #candidates and html.note(LEFT_OUT, #panels, #candidates),
  }
end

return timeline
