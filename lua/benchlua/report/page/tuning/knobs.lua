-- What each knob adds to the recommended setting, and what the trials gave with each of its values.

local chart = require "benchlua.report.page.charts.chart"
local effects = require "benchlua.report.page.charts.effects"
local heat = require "benchlua.report.page.charts.heat"
local html = require "benchlua.report.page.html"
local objective = require "benchlua.model.objective"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.charts.thin"

local knobs = {}

local MOST_KNOBS, MOST_VALUES, LONGEST_NAME, LONGEST_VALUE = 40, 8, 40, 24

local ALL_RUNS = "These are medians of all the runs of a combination. The answer has only those of "
  .. "its fresh pairs, so it may differ a little."

local function axis_of(view, name)
  return tables.find(view.axes, function(axis) return axis.name == name end)
end

---@return benchlua.EffectRow[]
local function effects_of(view, winner)
  local rows = tables.map(tables.first(winner.knobs, MOST_KNOBS), function(knob)
    local axis = axis_of(view, knob.name)
    local name = html.fill(
      "$ $ <small>was $</small>",
      html.shorten(knob.name, LONGEST_NAME),
      view:setting(knob.value, axis),
      view:setting(knob.was, axis)
    )
    local words = knob.needed and "needed by the others, or by a limit" or "not measured alone"
    return {
      name = name,
      value = knob.effect or knob.difference,
      ci = knob.effect_ci,
      words = words,
    }
  end)
  local all =
    { name = "All together", value = winner.gain or winner.difference, ci = winner.gain_ci }
  return rows[2] and tables.append({ all }, rows) or rows
end

local function gains_of(view, winner)
  local detail = "how much better the recommended setting is than with that knob put back"
  return effects.figure(view, effects_of(view, winner), {
    origin = winner.gain and 1 or 0,
    show = winner.gain and view.ratio or view.objective.show,
    caption = chart.caption("What each change gains", nil, detail),
    keys = { "median of fresh pairs", "its 95% interval" },
  })
end

---@return table<benchlua.Value, benchlua.Point|false> # false if no trial with it counts
local function best_by_value(view, points, name)
  local best = {}
  for _, result in ipairs(points) do
    local value = result.params[name]
    local known, is_valid = best[value] or false, result.median and not view.excluded[result]
    local is_better = is_valid
      and (not known or objective.loss(view.summary.objective, result.median, known.median) < 0)
    best[value] = is_better and result or known
  end
  return best
end

---A value is not to blame for the few trials that it was in, unless the summary says so.
local function no_result(winner, name, value)
  local function blames(group) return group.knob == name and group.value == value end
  return tables.find(winner.ruled_out, blames) and html.fill '<span class="bad">ruled out</span>'
    or "–"
end

local function values_row(view, winner, points, name, shade)
  local axis, best = axis_of(view, name), best_by_value(view, points, name)
  local chosen, baseline = (winner.params or {})[name], winner.baseline[name]
  local tried = tables.filter(axis.values, function(value) return best[value] ~= nil end)
  local kept = tables.set(thin.evenly(tried, MOST_VALUES))
  local cells = tables.map(tried, function(value)
    local result = best[value]
    if not (kept[value] or value == chosen or value == baseline) then return nil end
    return html.fill(
      '<li class="$" style="--heat:$" title="$">$<small>$</small></li>',
      value == chosen and "chosen" or value == baseline and "baseline" or "",
      chart.percent(result and shade(result.median) or 0),
      view:setting(value, axis),
      html.shorten(view:setting(value, axis), LONGEST_VALUE),
      result and view.objective.show(result.median) or no_result(winner, name, value)
    )
  end)
  local count = #cells < #axis.values
    and html.fill(" <small>$ of $ values</small>", #cells, #axis.values)
  return html.fill(
    '<div class="row"><b>$$</b><ul>$</ul></div>\n',
    html.shorten(name, LONGEST_NAME),
    count,
    cells
  )
end

local function values(view, winner)
  local points = tables.map(winner.points, function(index) return view.summary.points[index] end)
  local valid = tables.filter(points, function(it) return it.median and not view.excluded[it] end)
  if not (points[2] and valid[1]) then return false end
  local names, bests = tables.first(view.summary.tune, MOST_KNOBS), {}
  for _, name in ipairs(names) do
    for _, result in pairs(best_by_value(view, valid, name)) do
      bests[#bests + 1] = result
    end
  end
  local shade = heat.merit(view, bests)
  local detail = "only a hint: the other knobs varied too, and most trials ran once"
  return html.fill('<figure class="marks values">$</figure>', {
    chart.caption("The best trial with each value", nil, detail),
    chart.legend {
      chart.key(winner.params, "chosen", "recommended"),
      chart.key(winner.knobs[1] or not winner.params, "baseline", "baseline"),
      chart.key(true, "better", "a stronger colour is better"),
    },
    tables.map(names, function(name) return values_row(view, winner, points, name, shade) end),
    #names < #view.summary.tune
      and html.note("%d of %d knobs are shown.", #names, #view.summary.tune),
    winner.pairs and html.note(ALL_RUNS) or false,
  })
end

---@param view benchlua.TunedView
---@param winner benchlua.Winner
---@return benchlua.Content
function knobs.render(view, winner)
  local gains, hints = gains_of(view, winner), values(view, winner)
  return (gains or hints) and { gains, hints }
end

return knobs
