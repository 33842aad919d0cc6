-- One run: what each of its collectors saw, on one time axis, and links to its files.

local chart = require "benchlua.report.page.chart"
local files = require "benchlua.base.files"
local format = require "benchlua.base.format"
local html = require "benchlua.report.page.html"
local lanes = require "benchlua.report.page.timeline.lanes"
local samples = require "benchlua.report.page.timeline.samples"
local scale = require "benchlua.report.page.scale"
local shares = require "benchlua.report.page.shares"
local strips = require "benchlua.report.page.timeline.strips"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local run_view = {}

---@class benchlua.Room what one chart of lanes, or one collector's strips, may take up
---@field bytes integer a target
---@field strips integer

local MOST_NODES, MOST_STRIPS, MOST_LINKS, MOST_NOTES = 4, 200, 40, 5

---The collectors that get a chart of lanes. They come first.
local LANED = {
  cpu = { rank = 1, title = "CPUs", draw = lanes.cpus },
  threads = { rank = 2, title = "Threads", draw = lanes.threads },
}

local function split_key(key)
  local node, name = key:match "^(.*)/([^/]*)$"
  return node or "", name or key
end

---The collectors' keys by node; "" is the machine that benchlua ran on.
local function keys_by_node(run, at)
  local nodes, by_name = {}, {}
  for _, key in ipairs(tables.keys(run.collectors)) do
    local name = split_key(key)
    if not by_name[name] then
      local summary = tables.find(at.nodes or {}, function(node) return node.name == name end)
      by_name[name] = { name = name, lag = summary and summary.lag, keys = {} }
      nodes[#nodes + 1] = name ~= "" and by_name[name] or nil
    end
    table.insert(by_name[name].keys, key)
  end
  return by_name[""] or { keys = {} }, nodes
end

local function load(view, run, key)
  local record, _, name = run.collectors[key], split_key(key)
  local source =
    { key = key, name = name, notes = table.move(record.notes or {}, 1, MOST_NOTES, 1, {}) }
  if record.error then table.insert(source.notes, 1, "It failed: " .. record.error) end
  if record.samples == 0 or not run.dir then
    table.insert(source.notes, "It took no samples.")
  else
    source.data, source.problem = samples.read(view.results, run, key)
  end
  return source
end

local function by_rank(a, b)
  local first, second = (LANED[a.name] or {}).rank or 3, (LANED[b.name] or {}).rank or 3
  return first < second or first == second and a.key < b.key
end

local function draw(source, span, room)
  local data, laned, notes = source.data, LANED[source.name], {}
  local lane_chart, strip_charts, strip_notes
  if laned then
    lane_chart, notes = laned.draw(data, span, { bytes = room.lane_bytes })
  end
  if lane_chart then
    local totals = tables.filter(data.tracks, function(track) return not track.id:find "^%d+$" end)
    data = tables.merge(data, { tracks = totals })
  end
  strip_charts, strip_notes = strips.render(data, span, room)
  if data.skipped > 0 then
    table.insert(notes, ("Left out, as out of order: %s."):format(text.count(data.skipped, "row")))
  end
  return (lane_chart or strip_charts) and { lane_chart or false, strip_charts },
    tables.append(notes, strip_notes)
end

local function sentence(words)
  words = html
    .shorten(words, 700)
    :gsub("^%l%l+ ", function(word) return word:gsub("^.", string.upper) end)
  return words:find "[.!?]$" and words or words .. "."
end

local function collector(run, source, axis, room)
  local charts, notes = false, {}
  if source.data then
    charts, notes = draw(source, axis.span, room)
  elseif source.problem then
    notes[1] = "No chart: " .. source.problem
  end
  notes = tables.map(tables.append(source.notes, notes), sentence)
  return html.fill(
    "<details open><summary>$ <small>$</small></summary>$$$</details>\n",
    (LANED[source.name] or {}).title or html.shorten(source.name, 60),
    source.data and html.file(("%s/%s.csv"):format(run.dir, source.key), source.name .. ".csv"),
    charts,
    charts and axis.markup,
    html.note(notes[1] and table.concat(notes, " "))
  )
end

local function time_axis(run, nodes)
  local span = run.wall or 0
  for _, node in ipairs(nodes) do
    for _, source in ipairs(node.sources) do
      span = math.max(span, source.data and source.data.times[#source.data.times] or 0)
    end
  end
  span = math.max(span, 1e-6)
  local unit, factor = format.time_unit(span)
  if span >= 600 then
    unit, factor = "min", 1 / 60
  end
  local ticks = scale.linear(0, span * factor, 8, true)
  return {
    span = span,
    markup = html.fill('<div class="row">$</div>', chart.ticks(ticks, unit)),
    attributes = html.fill(
      'data-span="$" data-unit="$" style="--tick:$"',
      span * factor,
      unit,
      chart.percent(ticks.at(ticks.ticks[2]))
    ),
  }
end

local function links(results, run)
  local folder = run.dir and results.dir .. "/" .. run.dir
  local names = tables.filter(
    folder and files.list(folder) or {},
    function(name) return not files.is_folder(folder .. "/" .. name) end
  )
  if #names == 0 then return false end
  local shown = tables.map(
    table.move(names, 1, MOST_LINKS, 1, {}),
    function(name) return html.file(run.dir .. "/" .. name, name) end
  )
  shown[#shown + 1] = #names > MOST_LINKS and ("and %d more"):format(#names - MOST_LINKS) or nil
  return html.fill(
    '<p class="note files">In $: $</p>',
    html.file(run.dir .. "/"),
    html.join(shown, ", ")
  )
end

---@param view benchlua.View
---@param at benchlua.Point
---@param run benchlua.Run
---@param bytes integer a target for the size
---@return benchlua.Markup
function run_view.render(view, at, run, bytes)
  local here, all_nodes = keys_by_node(run, at)
  local nodes = shares.some_nodes(all_nodes, MOST_NODES)
  local everywhere, count = { here, table.unpack(nodes) }, 0
  for _, node in ipairs(everywhere) do
    node.sources = tables.map(node.keys, function(key) return load(view, run, key) end)
    table.sort(node.sources, by_rank)
    count = count + #node.keys
  end
  local axis = time_axis(run, everywhere)
  local room = {
    bytes = bytes // (2 * math.max(1, count)),
    lane_bytes = bytes // (4 * math.max(1, #nodes)),
    strips = math.max(1, MOST_STRIPS // math.max(1, count), #nodes > 0 and count <= 40 and 12 or 0),
  }
  local function collectors(node)
    return tables.map(node.sources, function(source) return collector(run, source, axis, room) end)
  end
  local columns = tables.map(nodes, function(node)
    local lag = node.lag and html.fill(' <span class="bad" title="$">lags</span>', node.lag)
    return html.fill(
      '<div class="collectors"><h3>$$</h3>$</div>',
      html.shorten(node.name, 40),
      lag,
      collectors(node)
    )
  end)
  return html.fill('<div class="run" $>$</div>', axis.attributes, {
    #columns > 0 and html.fill('<div class="pair">$</div>', columns),
    #nodes < #all_nodes and html.note("%d of %d nodes are shown.", #nodes, #all_nodes),
    #here.keys > 0 and html.fill('<div class="collectors">$</div>', collectors(here)),
    count == 0 and html.note "No collector ran, so there is nothing to draw.",
    links(view.results, run),
  })
end

return run_view
