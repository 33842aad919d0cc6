-- The rate of a long job over the time of one run, with the windows that were measured.

local chart = require "benchlua.report.page.charts.chart"
local format = require "benchlua.base.format"
local html = require "benchlua.report.page.html"
local plots = require "benchlua.report.page.charts.plots"
local progress = require "benchlua.model.progress"
local scale = require "benchlua.report.page.charts.scale"
local series = require "benchlua.store.series"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local rate = {}

local MOST_POINTS = 8

---A chart has up to this many steps, each of at least so many seconds: the times of single lines
---are too rough for their own rates.
local STEPS, SHORTEST_STEP = 150, 0.25

---The axis ends a little above this share of the steps, or one burst would flatten the rest.
local SHOWN, HEADROOM = 0.95, 1.1

---@return {from: number, to: number, rate: number}[]
local function steps_of(results, run)
  local opened = run.dir and series.open(results, run, "progress")
  local position, steps, from, done = opened and opened.positions.work, {}, nil, 0
  if not (opened and position) then return steps end
  local least = math.max(SHORTEST_STEP, run.wall / STEPS)
  series.each(opened, function(time, _, numbers)
    local work = numbers[position]
    if not work or from and time - from < least or #steps > STEPS then return end
    steps[#steps + 1] = from and { from = from, to = time, rate = (work - done) / (time - from) }
    from, done = time, work
  end)
  return steps
end

local function shade(plot, class, from, to, top)
  plot:line("band " .. class, { { from, 0 }, { from, top }, { to, top }, { to, 0 } })
end

local function figure(view, result, run, unit)
  local steps, own = steps_of(view.results, run), run.progress
  if not steps[1] then return nil end
  local rates, measured =
    tables.map(steps, function(it) return it.rate end), run.metrics[progress.RATE]
  local high = math.max(stats.quantile(stats.sorted(rates), SHOWN), measured or 0)
  local y = scale.linear(0, HEADROOM * high, 5)
  local plot, path = plots.new(scale.linear(0, run.wall, 7, true), y), {}
  if run.window then
    shade(plot, "c2", run.window.from, run.window.from + run.window.wall, y.high)
  end
  local is_measured = own.from and own.to and measured
  if is_measured then
    shade(plot, "c1", own.from, own.to, y.high)
    plot:line("fit c1", { { 0, measured }, { run.wall, measured } })
  end
  for _, step in ipairs(steps) do
    tables.append(path, { { step.from, step.rate }, { step.to, step.rate } })
  end
  plot:line("c1", path)
  if is_measured then
    local tip = ("measured from %s to %s: %s %s"):format(
      format.time(own.from),
      format.time(own.to),
      format.number(measured),
      unit
    )
    plot:dot("c1", (own.from + own.to) / 2, measured, tip)
  end
  local detail = {
    ("%s in run %d"):format(unit, run.run),
    own.unsteady and ", which never settled" or false,
    own.period and ", which repeats every " .. format.time(own.period) or false,
  }
  return plot:figure(view:name(result.params), nil, detail, "seconds since the start")
end

---@param view benchlua.View
---@return benchlua.Content
function rate.render(view)
  if not view.plan.progress then return false end
  local by_number, unit = {}, progress.noun(view.plan.progress) .. "/s"
  for _, run in ipairs(view.results.runs) do
    by_number[run.run] = run.progress and run.wall and run or nil
  end
  local points, note = view:some(view:notable(view:measured()), MOST_POINTS)
  local figures = tables.map(points, function(result)
    local run = by_number[result.median_run]
    return run and figure(view, result, run, unit)
  end)
  return figures[1] ~= nil
    and {
      html.note "The job’s own count of its progress, in the run that is nearest to each median.",
      chart.legend {
        chart.key(true, "band c1", "the rate was measured here"),
        chart.key(true, "fit", "the rate that was found"),
        chart.key(true, "band c2", "the threads were observed here"),
      },
      html.fill('<div class="pair">$</div>', figures),
      note,
    }
end

return rate
