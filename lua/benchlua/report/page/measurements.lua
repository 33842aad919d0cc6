-- The table of points.

local chart = require "benchlua.report.page.charts.chart"
local format = require "benchlua.base.format"
local html = require "benchlua.report.page.html"
local precedence = require "benchlua.report.precedence"
local progress = require "benchlua.model.progress"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.charts.thin"
local words = require "benchlua.report.words"

local measurements = {}

local MOST_ROWS, MOST_METRICS, LONGEST_TITLE, LONGEST_REASON = 256, 6, 40, 120

---Of a tuning, besides those that its answers compare.
local BEST_TRIALS = 10

local BY_LUCK = " A trial with few runs may look best by luck, so the answer’s figures come from "
  .. "the confirmation’s runs alone."

local function speedup(result, view, fastest)
  local ratio = result.speedup
  if not ratio then return nil end
  local bar = '$×<span class="meter"><i style="width:$"></i></span>'
  return html.fill(bar, view.ratio(ratio), chart.percent(fastest > 0 and ratio / fastest or 0))
end

local function runs(result, view)
  local trouble = view:trouble(result)
  if not trouble and result.bound then return "cut off" end
  if not trouble then return precedence.was_tried(result) and result.n or "not tried" end
  local brief = result.ruled_out and "ruled out"
    or result.failed > 0 and result.failed .. " failed"
    or result.suspect and "doubts"
    or "errors"
  local before = result.n > 0 and result.n .. (result.failed > 0 and " + " or ", with ")
  return html.fill('$<span class="bad" title="$">$</span>', before, trouble, brief)
end

local function bottleneck(result, view)
  local word, sentence = view.cause(result)
  return word and html.fill('<span title="$">$</span>', sentence, word)
end

local function field(name, show)
  return function(result) return result[name] and show(result[name]) end
end

local function two_decimals(number) return ("%.2f"):format(number) end

local function of_side(index, name, show)
  return function(result) return result.sides and field(name, show)(result.sides[index]) end
end

local function alone(cell)
  return function(result) return not result.sides and cell(result) or nil end
end

---A column that is empty throughout is left out, as is a `relative` one with no speedups.
---@type {title: string?, class: string?, relative: boolean?, cell: function}[]
local COLUMNS = {
  {
    cell = function(result, view)
      return result.median and view.objective.show(result.median) or view:bound(result)
    end,
  },
  {
    title = "95% interval",
    class = "soft",
    cell = function(result, view) return view:interval(result.ci) end,
  },
  {
    title = "Whole job",
    cell = function(result, view) return words.whole_job(result, view.summary.points) end,
  },
  {
    title = "Core-hours",
    cell = function(result) return result.projected and field("core_hours", format.number)(result) end,
  },
  {
    title = "Set-up",
    cell = function(result) return field(progress.STARTUP, format.time)(result.metrics) end,
  },
  { title = "Speedup", relative = true, cell = speedup },
  {
    title = "95% interval",
    class = "soft",
    relative = true,
    cell = function(result, view) return view:interval(view.speedup_ci(result), view.ratio) end,
  },
  { title = "Efficiency", relative = true, cell = field("efficiency", words.share) },
  { title = "CPUs used", cell = alone(field("cpus_used", two_decimals)) },
  { title = "Server CPUs", cell = of_side(1, "cpus_used", two_decimals) },
  { title = "Client CPUs", cell = of_side(2, "cpus_used", two_decimals) },
  { title = "Memory", cell = alone(field("max_rss", format.bytes)) },
  { title = "Server memory", cell = of_side(1, "tree_rss", format.bytes) },
  { title = "Client memory", cell = of_side(2, "max_rss", format.bytes) },
  {
    title = "Load achieved",
    cell = field("load", function(load) return ("%.0f%%"):format(load) end),
  },
  {
    title = "Limits",
    class = "words",
    cell = function(result)
      return result.limits
        and (result.within_limits and "kept" or html.fill('<span class="bad">not kept</span>'))
    end,
  },
  { title = "Runs", cell = runs },
  {
    title = "Ruled out by",
    class = "axis words",
    cell = function(result)
      local ruling = result.ruled_out
      return ruling
        and ("its %s: %s"):format(ruling.by, html.shorten(ruling.reason, LONGEST_REASON))
    end,
  },
  { title = "Bottleneck", class = "words", cell = bottleneck },
}

---A tuning and a change of revision have figures of their own, from their pairs. With one point
---under each condition, every speedup is 1.
local function has_speedups(summary)
  return not (summary.tune or summary.change) and #summary.points > #summary.choice
end

---@return {title: string?, class: string?, cell: function}[]
local function all_columns(view)
  local is_tuned = view.summary.tune ~= nil
  local columns = tables.map(is_tuned and {} or view.axes, function(axis)
    local _, numeric = view:values(view.summary.points, axis.name)
    local function cell(result) return view:value(result.params[axis.name], axis) end
    return { title = view.title(axis.name), class = numeric and "axis" or "axis words", cell = cell }
  end)
  local function given_name(result) return result.name and view:value(result.name) end
  table.insert(columns, 1, { title = "Name", class = "axis words", cell = given_name })
  tables.append(
    columns,
    tables.filter(
      COLUMNS,
      function(column) return has_speedups(view.summary) or not column.relative end
    )
  )
  if is_tuned then -- after the result, which a narrow screen would otherwise hide
    local function changes(result) return view:name(result.params) end
    table.insert(columns, 3, { title = "Changes", class = "words changes", cell = changes })
  end
  local has_column = tables.set(progress.metrics(view.plan.progress))
  has_column[view.summary.objective.name] = true
  local metrics = tables.filter(
    view.plan.metrics or {},
    function(name) return not has_column[name] end
  )
  for _, name in ipairs(tables.first(metrics, MOST_METRICS)) do
    local function cell(result) return result.metrics[name] and format.number(result.metrics[name]) end
    columns[#columns + 1] = { title = name, cell = cell }
  end
  return columns
end

local function cell(tag, class, content)
  return html.fill("<$$>$</$>", tag, class and html.fill(' class="$"', class), content, tag)
end

---@param view benchlua.TunedView
local function best_trials(view)
  local all, goal = view.summary.points, view.summary.objective
  local shown = view:notable(all)
  local is_shown = tables.set(shown)
  local others = tables.filter(
    view:measured(),
    function(it) return not (is_shown[it] or view.excluded[it]) end
  )
  local function merit(result)
    return goal.direction == "maximize" and result.median or -result.median
  end
  local best = thin.greatest(others, view.summary.choice[2] and 0 or BEST_TRIALS, merit)
  table.sort(best, function(a, b) return merit(a) > merit(b) end)
  tables.append(shown, best)
  return shown, html.thinned(#shown, #all, "points")
end

---@param view benchlua.View
---@return benchlua.Content
function measurements.render(view)
  local shown, note = view:some(view.summary.points, MOST_ROWS)
  if view.summary.tune then
    shown, note = best_trials(view --[[@as benchlua.TunedView]])
  end
  if #shown == 0 then return false end
  shown = precedence.tried_first(shown)
  local fastest, head, rows = 0, {}, tables.map(shown, function() return {} end)
  for _, result in ipairs(shown) do
    fastest = math.max(fastest, result.speedup or 0)
  end
  for _, column in ipairs(all_columns(view)) do
    if tables.find(shown, function(result) return column.cell(result, view, fastest) end) then
      head[#head + 1] =
        cell("th", column.class, html.shorten(column.title or view.objective.title, LONGEST_TITLE))
      for index, result in ipairs(shown) do
        table.insert(
          rows[index],
          cell("td", column.class, column.cell(result, view, fastest) or "–")
        )
      end
    end
  end
  local marked = #shown > 1 and next(view.chosen) ~= nil
  local classes = {}
  for index, result in ipairs(shown) do
    classes[1 + index] = marked and view.chosen[result] and "chosen" or nil
  end
  local has_bound = tables.find(shown, function(result) return result.bound end)
  local compared = fastest > 0 and has_speedups(view.summary)
  return {
    html.table(#head < 5 and "few", tables.append({ head }, rows), classes),
    html.note(
      (#view:measured() > 0 and "Medians of the runs that succeeded." or "No run has a value.")
        .. (has_bound and " A run that was cut off gives only a bound." or "")
        .. (compared and (" Speedups are against %s."):format(view:against()) or "")
        .. (view.summary.tune and BY_LUCK or "")
        .. (marked and " A marked row is recommended." or "")
    ),
    note,
  }
end

return measurements
