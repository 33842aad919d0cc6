-- A flame graph of working and waiting time, as nested boxes. flame.js adds zoom and search.

local calls = require "benchlua.report.page.why.calls"
local chart = require "benchlua.report.page.charts.chart"
local format = require "benchlua.base.format"
local html = require "benchlua.report.page.html"
local palette = require "benchlua.report.page.why.palette"
local tables = require "benchlua.base.tables"

local flame = {}

local LONGEST_NAME, LONGEST_FILE, NARROWEST, MOST_LINKS = 120, 40, 0.001, 4

local FLAME = [[
<figure class="flame">
<div class="tools" hidden><input type="search" placeholder="Find a function or file" aria-label="Find a function or file">
<output></output><button type="button">Zoom out</button>
<p class="note">Click a box to zoom in. In the graph, the arrow keys move, Enter zooms in, Escape zooms out, and / finds.</p></div>
$<div class="frames" tabindex="0" role="application" aria-label="Flame graph">$</div>$
</figure>]]

local BOX = '<div style="width:$$"$$><b style="--waits:$" title="$">$$</b>$</div>'

local CARD = '<div class="card" id="$" tabindex="0">$$</div>'

---A place that the page links to.
---@class benchlua.Target
---@field place benchlua.Place
---@field id string
---@field card benchlua.Content shown when its link is followed
---@field is_blamed boolean it is marked from the start

---A box is drawn if it has more time than this, so that there are at most `limit`.
local function threshold(root, all, limit)
  local times = tables.map(all, function(call) return call.time end)
  table.sort(times)
  return math.max(NARROWEST * root.time, times[#times - limit] or 0)
end

---However narrow it is, the widest box of each target is drawn too.
---@return table<benchlua.Call, true>
---@return table<benchlua.Target, true> # those that have a box
local function choose(all, least, targets)
  local drawn = tables.set(tables.filter(all, function(call) return call.time > least end))
  local found = tables.filter(targets, function(target)
    local own = tables.filter(
      all,
      function(call) return call.places[target.place] and call.time > 0 end
    )
    local call = tables.least(own, function(each) return -each.time end)
    while call do
      drawn[call], call = true, call.caller
    end
    return own[1]
  end)
  return drawn, tables.set(found)
end

---The callees that get a box, those that wait least first.
local function callees(call, drawn)
  local keys = tables.filter(
    tables.keys(call.callees),
    function(key) return drawn[call.callees[key]] end
  )
  table.sort(keys, function(a, b)
    local first, second = call.callees[a], call.callees[b]
    local lead = second.waiting / second.time - first.waiting / first.time
    if lead ~= 0 then return lead > 0 end
    return first.time > second.time or first.time == second.time and a < b
  end)
  return tables.map(keys, function(key) return call.callees[key] end)
end

local function facts_of(call, line, total)
  return html.join({
    line or false,
    ("%s, %s of all"):format(format.time(call.time / 1e9), format.percent(call.time / total)),
    call.waiting > 0 and format.percent(call.waiting / call.time) .. " of it waiting" or false,
    call.library and "in " .. html.shorten(call.library, LONGEST_FILE) or false,
  }, " · ")
end

---A box's waiting part is at its right. So a gap, which is the function's own time, goes before the
---callees that wait, and puts them under that part. A target has the line that the page names,
---and any other box the one with most of its time.
local function box(call, gap, graph)
  local below, whole = callees(call, graph.drawn), (call.caller or call).time
  -- A little less, as the widths are rounded.
  local spare = 0.999 * call.time - tables.sum(below, function(it) return it.time end)
  local waiter = spare > 0 and tables.find(below, function(callee) return callee.waiting > 0 end)
  local own = tables.filter(graph.targets, function(target) return call.places[target.place] end)
  local ids = tables.map(own, function(target) return target.id end)
  local line = own[1] and calls.line_of(own[1].place) or palette.ranked(call.lines)[1]
  line = line and html.shorten(line, LONGEST_FILE)
  return html.fill(
    BOX,
    chart.percent(call.time / whole),
    gap and ";margin-left:" .. chart.percent(gap / whole),
    ids[1] and html.fill(' data-places="$"', table.concat(ids, " ")),
    own[1] and own[1].is_blamed and html.fill ' class="blamed"',
    chart.percent(call.waiting / call.time),
    facts_of(call, line, graph.total),
    html.shorten(call.label, LONGEST_NAME),
    line and html.fill("<small> $</small>", line),
    tables.map(below, function(callee) return box(callee, callee == waiter and spare, graph) end)
  )
end

local function footnote(profile, left_out)
  local links = tables.map(
    tables.first(profile.folded, MOST_LINKS),
    function(path) return html.file(path) end
  )
  return html.fill(
    '<p class="note">$For flamegraph.pl or speedscope, every stack is in $.</p>',
    left_out and ("Boxes of up to %s of the time are left out. "):format(format.percent(left_out)),
    html.join(links, ", ")
  )
end

---@param profile benchlua.Profile
---@param limit integer the most boxes
---@param targets benchlua.Target[] only the first may be blamed
---@return benchlua.Content
function flame.render(profile, limit, targets)
  local blamed = targets[1] and targets[1].is_blamed and targets[1].place or nil
  local root, all =
    calls.tree(profile, tables.map(targets, function(it) return it.place end), blamed)
  if root.time == 0 then return false end
  local least = threshold(root, all, limit)
  local drawn, has_box = choose(all, least, targets)
  local legend = chart.legend {
    chart.key(true, "works", "working"),
    chart.key(true, "waits", "waiting, whether it spins or sleeps"),
    blamed and chart.key(has_box[targets[1]], "blamed", html.shorten(blamed.name, LONGEST_FILE))
      or false,
  }
  local cards = tables.map(targets, function(target)
    local lack = not has_box[target] and html.note "This one run has no box of it."
    return html.fill(CARD, target.id, target.card, lack)
  end)
  local boxes = box(root, false, { drawn = drawn, targets = targets, total = root.time })
  local is_thinned = tables.find(all, function(call) return not drawn[call] end)
  return {
    html.fill(FLAME, legend, boxes, cards),
    footnote(profile, is_thinned and least / root.time),
  }
end

return flame
