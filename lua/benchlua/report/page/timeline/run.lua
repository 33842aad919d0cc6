-- One run: what each of its collectors saw, on one time axis, and links to its files.

local chart = require "benchlua.report.page.charts.chart"
local files = require "benchlua.base.files"
local html = require "benchlua.report.page.html"
local scale = require "benchlua.report.page.charts.scale"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.charts.thin"

local run_view = {}

local MOST_NODES, MOST_STRIPS, MOST_LINKS = 4, 400, 40

---The collectors' keys by what they observed: the cluster's nodes, and then what ran here.
---The client's collectors are those that the server has too.
local function places_of(view, result, run)
  local server, client = { name = "The server", keys = {} }, { name = "The client", keys = {} }
  local machine = { topology = view.results.experiment.machine.topology, keys = {} }
  local nodes, lags = {}, {}
  for _, node in ipairs(result.nodes or {}) do
    lags[node.name] = node.lag
  end
  for _, key in ipairs(tables.keys(run.collectors)) do
    local name, place = key:match "^(.*)/", machine
    if run.server and run.collectors["server/" .. key:match "[^/]*$"] then
      place = name and server or client
    elseif name then
      if name ~= (nodes[#nodes] or {}).name then
        nodes[#nodes + 1] = { name = name, lag = lags[name], keys = {} }
      end
      place = nodes[#nodes]
    end
    table.insert(place.keys, key)
  end
  machine.name = nodes[1] and "The machine that benchlua ran on"
    or run.server and "The whole machine"
  return nodes, tables.filter({ server, client, machine }, function(place) return place.keys[1] end)
end

local function time_span(run, places)
  local span = run.wall or 0
  for _, place in ipairs(places) do
    for _, source in ipairs(place.sources) do
      span = math.max(span, source.data and source.data.last or 0)
    end
  end
  return math.max(span, 1e-6)
end

local function links(results, run)
  local folder = run.dir and results.dir .. "/" .. run.dir
  local names = tables.filter(
    folder and files.list(folder) or {},
    function(name) return not files.is_folder(folder .. "/" .. name) end
  )
  if #names == 0 then return false end
  local shown = tables.map(
    tables.first(names, MOST_LINKS),
    function(name) return html.file(run.dir .. "/" .. name, name) end
  )
  local more = #names > MOST_LINKS and (", and %d more"):format(#names - MOST_LINKS)
  local template = '<p class="note files">In $: $$</p>'
  return html.fill(template, html.file(run.dir .. "/"), html.join(shown, ", "), more)
end

local function charts(view, result, run, bytes)
  -- Loaded late: an experiment with no collectors may be over in less time than this takes.
  local collectors = require "benchlua.report.page.timeline.collectors"
  local all_nodes, here = places_of(view, result, run)
  local nodes = thin.greatest(all_nodes, MOST_NODES, function(node) return node.lag and 1 or 0 end)
  local everywhere, count = tables.chain(here, nodes), 0
  for _, place in ipairs(everywhere) do
    place.sources = collectors.load(view.results, run, place.keys)
    count = count + #place.keys
  end
  local span = time_span(run, everywhere)
  local axis, attributes = chart.time_axis(span)
  local canvas = {
    span = span,
    axis = axis,
    lane_bytes = bytes // (3 * math.max(1, #nodes)),
    strip_bytes = bytes // math.max(2, count),
    strips = scale.clamp(MOST_STRIPS // count, 1, 100),
  }
  local function column(place)
    local lag = place.lag and html.fill(' <small class="bad">lags: $</small>', place.lag)
    return html.fill(
      '<div class="collectors">$$</div>',
      place.name and html.fill("<h3>$$</h3>", html.shorten(place.name, 40), lag),
      collectors.render(place.sources, tables.merge(canvas, { topology = place.topology }))
    )
  end
  return html.fill('<div class="run" $>$</div>', attributes, {
    #nodes > 0 and html.fill('<div class="pair">$</div>', tables.map(nodes, column)),
    #nodes < #all_nodes and html.note("%d of %d nodes are shown.", #nodes, #all_nodes),
    tables.map(here, column),
  })
end

---@param view benchlua.View
---@param result benchlua.Point
---@param run benchlua.Run
---@param bytes integer a target for the size
---@return benchlua.Content
function run_view.render(view, result, run, bytes)
  local drawn = next(run.collectors) and charts(view, result, run, bytes)
    or html.note "No collector ran, so there is nothing to draw."
  return { drawn, links(view.results, run) }
end

return run_view
