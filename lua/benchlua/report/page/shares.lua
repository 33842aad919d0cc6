-- Where the threads' time went: a stacked bar for each point, and for each of its nodes.

local chart = require "benchlua.report.page.chart"
local format = require "benchlua.base.format"
local html = require "benchlua.report.page.html"
local scale = require "benchlua.report.page.scale"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.thin"

local shares = {}

local MOST_POINTS, MOST_NODES = 48, 8

---A segment narrower than this has no room for its number.
local LABELLED = 0.12

local function bar(time)
  local segments, left = {}, 0
  for _, state in ipairs(chart.STATES) do
    local share = time[state.key] or 0
    if share >= 0.0005 then
      local amount = format.percent(share)
      segments[#segments + 1] = html.fill(
        '<g class="$"><title>$: $</title><rect x="$" width="$" height="100%"/>$</g>',
        state.key,
        state.label,
        amount,
        chart.percent(left),
        chart.percent(share),
        share >= LABELLED
          and html.fill('<text x="$" y="14">$</text>', chart.percent(left + share / 2), amount)
      )
    end
    left = left + share
  end
  return html.fill("<svg>$</svg>", segments)
end

local function node_row(node)
  local lag = node.lag and html.fill('<p class="caveat">Lags: $</p>', node.lag)
  return html.fill(
    '<div class="row bar node"><b>$ <small>$</small></b>$$</div>\n',
    html.shorten(node.name, 40),
    node.cpus_used and ("%.1f CPUs"):format(node.cpus_used),
    node.time and bar(node.time) or html.note "no samples",
    lag
  )
end

local function rows(view, at)
  local nodes = at.nodes or {}
  local shown = thin.greatest(nodes, MOST_NODES, function(node) return node.lag and 1 or 0 end)
  return {
    html.fill(
      '<div class="row bar$"><b>$ <small>$</small></b>$</div>\n',
      view.chosen[at] and " chosen",
      view:name(at.params),
      at.bottleneck and at.bottleneck.kind,
      at.time and bar(at.time)
    ),
    tables.map(shown, node_row),
    #shown < #nodes and html.note("%d of %d nodes are shown.", #shown, #nodes),
  }
end

---@param view benchlua.View
---@return benchlua.Content
function shares.render(view)
  local known = tables.filter(view.summary.points, function(at) return at.time or at.nodes end)
  if #known == 0 then return false end
  local shown, note = view:some(known, MOST_POINTS)
  return html.fill(
    '<figure class="marks">$$<div class="row">$</div></figure>$',
    chart.legend(chart.STATES),
    tables.map(shown, function(at) return rows(view, at) end),
    chart.ticks(scale.linear(0, 100, 5), "%"),
    note
  )
end

return shares
