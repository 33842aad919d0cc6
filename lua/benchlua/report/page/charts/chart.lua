-- The parts of a chart. Heights are pixels and widths are percentages, so that a chart fits any
-- window while its text and its marks keep their size.

local html = require "benchlua.report.page.html"
local scale = require "benchlua.report.page.charts.scale"
local tables = require "benchlua.base.tables"
local units = require "benchlua.base.units"

local chart = {}

---How many colours the style sheet has for series: the classes c1 to c6.
chart.COLOURS = 6

---The states of a thread, in the order in which they are stacked. A key is also a class.
chart.STATES = {
  { key = "running", label = "running" },
  { key = "kernel", label = "in the kernel" },
  { key = "queued", label = "waiting for a CPU" },
  { key = "disk", label = "waiting for disk" },
  { key = "futex", label = "waiting for another thread" },
  { key = "asleep", label = "asleep" },
}

---@param share number
---@return string
function chart.percent(share) return ("%.2f"):format(100 * share):gsub("%.?0+$", "") .. "%" end

---@alias benchlua.Key {key: string, label: benchlua.Content} `key` is the class of the swatch

---@param ... (benchlua.Key|false)[]
---@return benchlua.Content
function chart.legend(...)
  local items = {}
  for _, entries in ipairs { ... } do
    for _, entry in ipairs(entries) do
      items[#items + 1] = entry and html.fill('<li><i class="$"></i>$</li>', entry.key, entry.label)
        or nil
    end
  end
  return #items > 0 and html.fill('<ul class="legend">$</ul>', items)
end

---An entry of a legend, if the chart has that mark.
---@param shown any
---@param key string
---@param label string
---@return benchlua.Key|false
function chart.key(shown, key, label) return shown and { key = key, label = label } or false end

---The entries for groups of points, which take the colours in their order.
---@param groups {label: string}[]
---@param unnamed string? for a group with no label, which otherwise has no entry
---@return (benchlua.Key|false)[]
function chart.keys(groups, unnamed)
  return tables.map(groups, function(group, colour)
    local label = group.label ~= "" and group.label or unnamed
    return chart.key(label, "dot c" .. colour, label or "")
  end)
end

---Paragraphs under a chart about each of its curves. Those of many curves are folded away.
---@param curves {label: string}[]
---@param title string
---@param paragraphs_of fun(curve: any): string[]
---@return benchlua.Content
function chart.remarks(curves, title, paragraphs_of)
  local all = tables.map(curves, function(curve)
    local label = curve.label ~= "" and html.fill("<b>$.</b> ", curve.label)
    return tables.map(
      paragraphs_of(curve),
      function(words) return html.fill('<p class="remark">$$</p>', label, words) end
    )
  end)
  return all[3] and html.folded(title, all) or all
end

---A segment narrower than this has no room for its number.
local LABELLED = 0.1

---One bar of several segments. A segment shows its `amount`, or else its share.
---@param parts {key: string, label: string, share: number, amount: string?}[]
---@param name string of the whole, for the tooltips
---@return benchlua.Markup
function chart.stacked(parts, name)
  local left = 0
  local segments = tables.map(parts, function(part)
    if part.share < 0.0005 then return nil end
    local amount = part.amount or ("%.0f%%"):format(100 * part.share)
    local middle = chart.percent(left + part.share / 2)
    left = left + part.share
    return html.fill(
      '<g class="$"><title>$, $: $</title><rect x="$" width="$" height="100%"/>$</g>',
      part.key,
      name,
      part.label,
      amount == "0%" and "under 1%" or amount,
      chart.percent(left - part.share),
      chart.percent(part.share),
      part.share >= LABELLED and html.fill('<text x="$" y="50%">$</text>', middle, amount)
    )
  end)
  return html.fill("<svg>$</svg>", segments)
end

---A horizontal line from end to end of an interval, if there is one.
---@param interval benchlua.Interval?
---@param place fun(value: number): number from 0 to 1
---@param y string
---@return benchlua.Content
function chart.interval(interval, place, y)
  if not interval then return false end
  local from, to = chart.percent(place(interval[1])), chart.percent(place(interval[2]))
  return html.fill('<line class="range" x1="$" x2="$" y1="$" y2="$"/>', from, to, y, y)
end

---Units that follow a number with no space.
local SUFFIXES = { ["%"] = "%", ["×"] = "×", ["1/s"] = "/s" }

---The labels under a horizontal axis.
---@param axis benchlua.Scale
---@param unit string? to follow each number
---@return benchlua.Markup
function chart.ticks(axis, unit)
  local suffix = unit and (SUFFIXES[unit] or (" " .. unit)) or ""
  local labels = tables.map(axis.ticks, function(tick)
    local label = scale.tick(tick) .. (tick ~= 0 and suffix or "")
    return html.fill('<text x="$" y="15">$</text>', chart.percent(axis.at(tick)), label)
  end)
  return html.fill('<svg class="ticks" aria-hidden="true">$</svg>', labels)
end

---The same under rows that share an axis.
---@param axis benchlua.Scale
---@param unit string?
---@return benchlua.Markup
function chart.axis(axis, unit)
  return html.fill('<div class="row">$</div>', chart.ticks(axis, unit))
end

---@param span number seconds, positive
---@return benchlua.Markup ticks as a row
---@return benchlua.Markup attributes for the element of the class "run" around the charts
function chart.time_axis(span)
  local unit, factor = units.suiting("seconds", span)
  if span >= 600 then
    unit, factor = "min", 1 / 60
  end
  local ticks = scale.linear(0, span * factor, 7, true)
  local tick = chart.percent(ticks.at(ticks.ticks[2]))
  return chart.axis(ticks, unit),
    html.fill('data-span="$" data-unit="$" style="--tick:$"', span * factor, unit, tick)
end

---@param title benchlua.Content
---@param unit string?
---@param detail benchlua.Content
---@return benchlua.Markup
function chart.caption(title, unit, detail)
  local in_unit = unit and (" (%s)"):format(unit)
  return html.fill("<figcaption>$$ <small>$</small></figcaption>", title, in_unit, detail)
end

return chart
