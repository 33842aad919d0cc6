-- The charts of one machine's collectors: the lanes first, then every series.

local files = require "benchlua.base.files"
local html = require "benchlua.report.page.html"
local lanes = require "benchlua.report.page.timeline.lanes"
local modules = require "benchlua.base.modules"
local new_notes = require("benchlua.report.page.charts.notes").new
local samples = require "benchlua.report.page.timeline.samples"
local strips = require "benchlua.report.page.timeline.strips"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local collectors = {}

---What the charts of one run share.
---@class benchlua.Canvas
---@field span number seconds from edge to edge
---@field axis benchlua.Markup the ticks
---@field lane_bytes integer a target for the size of one chart of lanes
---@field strip_bytes integer and for one collector's strips
---@field strips integer the most of one collector
---@field topology benchlua.Topology? of the machine whose charts these are, if it is known

---@class benchlua.Source
---@field name string
---@field built_in boolean
---@field notes benchlua.Notes
---@field link benchlua.Markup?
---@field data benchlua.ScannedSeries?

local MOST_NOTES = 5

local LANED = {
  cpu = { title = "Each CPU", prepare = lanes.cpus },
  threads = { title = "Each thread", prepare = lanes.threads },
}

local function load_source(results, run, key)
  local record, name, notes = run.collectors[key], key:match "[^/]*$", new_notes()
  local source = { name = name, built_in = modules.collector(name) ~= nil, notes = notes }
  if record.error then notes:add("It failed: %s", record.error) end
  for _, note in ipairs(tables.first(record.notes or {}, MOST_NOTES)) do
    notes:add("Note: %s", note)
  end
  if record.samples == 0 or not run.dir then
    local output = ("%s/%s.out"):format(run.dir, key) -- as bench.statcmd leaves it
    source.link = files.tail(results.dir .. "/" .. output, 1)[1]
      and html.file(output, name .. ".out")
    notes:add(source.link and "It wrote text, and no samples to draw" or "It took no samples")
    return source
  end
  local data, problem = samples.scan(results, run, key)
  if not data then
    notes:add("No chart: %s", problem)
    return source
  end
  data.is_blank_before = name == "threads" -- its look before the start only sets its clocks
  if data.skipped > 0 then
    notes:add("Left out as damaged or out of order: %s", text.count(data.skipped, "row"))
  end
  source.data, source.link = data, html.file(("%s/%s.csv"):format(run.dir, key), name .. ".csv")
  return source
end

---In the plan's order, but a user's own before the built-in ones: they were asked for by name.
---@param results benchlua.Results
---@param run benchlua.Run
---@param keys string[] of `run.collectors`, all of one node
---@return benchlua.Source[]
function collectors.load(results, run, keys)
  local places = {}
  for place, name in ipairs(results.experiment.plan.collectors or {}) do
    places[name] = place
  end
  local sources = tables.map(keys, function(key) return load_source(results, run, key) end)
  table.sort(sources, function(a, b)
    if a.built_in ~= b.built_in then return b.built_in end
    local first, second = places[a.name] or 0, places[b.name] or 0
    return first < second or first == second and a.name < b.name
  end)
  return sources
end

local function block(title, link, charts, canvas, notes)
  if not charts then
    return html.fill(
      '<div class="row empty"><div><b>$</b> <small>$</small></div>$</div>\n',
      title,
      link,
      notes:markup() or html.note "No values."
    )
  end
  local template = "<details open><summary>$ <small>$</small></summary>$$$</details>\n"
  return html.fill(template, title, link, charts, canvas.axis, notes:markup())
end

---A collector's block of lanes, if it has one, and its block of strips.
local function blocks_of(source, canvas)
  local data, laned, notes = source.data, LANED[source.name], new_notes()
  local title = html.shorten(source.name, 60)
  if not data then return false, block(title, source.link, false, canvas, source.notes) end
  local prepared, rest = laned and laned.prepare(data, canvas, notes), data.tracks
  if prepared then
    rest = tables.filter(rest, function(track) return not lanes.is_lane(track) end)
    rest[#rest + 1] = prepared.busiest
  end
  local draw_strips = strips.prepare(source, rest, canvas)
  samples.replay(data, prepared and prepared.on_moment)
  local lanes_block = prepared and block(laned.title, source.link, prepared.draw(), canvas, notes)
  return lanes_block or false,
    block(title, source.link, draw_strips and draw_strips(), canvas, source.notes)
end

---@param sources benchlua.Source[]
---@param canvas benchlua.Canvas
---@return benchlua.Content
function collectors.render(sources, canvas)
  local laned, others = {}, {}
  for index, source in ipairs(sources) do
    laned[source.name], others[index] = blocks_of(source, canvas)
  end
  return { laned.cpu or false, laned.threads or false, others }
end

return collectors
