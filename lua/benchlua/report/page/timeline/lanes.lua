-- Charts with a lane for each CPU or thread: how busy it was, or in which states, over time.

local chart = require "benchlua.report.page.chart"
local html = require "benchlua.report.page.html"
local samples = require "benchlua.report.page.timeline.samples"
local scale = require "benchlua.report.page.scale"
local slices = require "benchlua.report.page.timeline.slices"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.thin"

local lanes = {}

local MOST_CPUS, MOST_THREADS = 256, 144
local BYTES_A_CELL, FEWEST_SLICES, MOST_SLICES = 8, 16, 300

local LANES = [[
<div class="row lanes"><ol>$</ol><svg height="$" viewBox="0 -0.5 1000 $" preserveAspectRatio="none"
role="img" aria-label="$" data-bands="$" data-lanes="$">$</svg></div>
]]

---@class benchlua.LaneChart
---@field title string
---@field lanes {name: string, id: string, tracks: benchlua.Track[]}[]
---@field columns string[]
---@field bands integer the thin stripes that make up a lane
---@field pitch integer pixels from lane to lane
---@field paints {attributes: benchlua.Markup, label: string}[]
---@field paint fun(means: number[]): integer[] the paint of each band of a cell

local function labels(kind)
  local stride = 1
  while stride * kind.pitch < 14 do
    stride = 2 * stride
  end
  return tables.map(kind.lanes, function(lane, index)
    if (index - 1) % stride ~= 0 then return nil end
    local top = (index - 0.5) * kind.pitch
    return html.fill('<li style="top:$px"><span>$</span> $</li>', top, lane.name, lane.id)
  end)
end

---Adds to each paint's list a thick horizontal stroke for each run of its cells in one band.
local function add_strokes(strokes, cells, band, y, lefts)
  local paint, from = nil, 0
  for slice = 1, #lefts do
    local next_paint = cells[slice] and cells[slice][band]
    if next_paint ~= paint then
      local width = math.max(1, lefts[slice] - from)
      if paint then table.insert(strokes[paint], ("M%d %dh%d"):format(from, y, width)) end
      paint, from = next_paint, lefts[slice]
    end
  end
end

---@param kind benchlua.LaneChart
local function draw(kind, data, canvas, notes)
  local count, bands = #kind.lanes, kind.bands
  local affordable = canvas.lane_bytes // (BYTES_A_CELL * count * math.min(bands, 2))
  local time =
    slices.cut(data.times, canvas.span, scale.clamp(affordable, FEWEST_SLICES, MOST_SLICES))
  if #time.edges < #data.times then
    notes:add("%d samples are averaged into %d cells", #data.times, #time.edges)
  end
  local lefts = {}
  for slice = 0, #time.edges do
    lefts[slice + 1] = math.floor(1000 * time.edges[slice] / canvas.span + 0.5)
  end
  local depth = bands > 1 and bands + 1 or 1 -- with a gap between lanes
  local strokes = tables.map(kind.paints, function() return {} end)
  for number, lane in ipairs(kind.lanes) do
    local cells = {}
    for slice, means in pairs(time:means(lane.tracks, kind.columns)) do
      cells[slice] = kind.paint(means)
    end
    for band = 1, bands do
      add_strokes(strokes, cells, band, (number - 1) * depth + band - 1, lefts)
    end
  end
  local paths = tables.map(kind.paints, function(paint, index)
    local path = table.concat(strokes[index])
    if path == "" then return nil end
    return html.fill('<path $ data-id="$" d="$"/>', paint.attributes, paint.label, path)
  end)
  local names =
    html.join(tables.map(kind.lanes, function(lane) return lane.name .. " " .. lane.id end), "\n")
  local height = count * kind.pitch
  return html.fill(LANES, labels(kind), height, count * depth, kind.title, bands, names, paths)
end

---Whether a track is of one CPU or thread, and not of them all.
---@param track benchlua.Track
---@return boolean
function lanes.is_lane(track) return track.id:find "^%d+$" ~= nil end

local function lanes_with(data, column)
  local function measured(row) return row.t > 0 and samples.number(row, column) end
  return tables.filter(
    data.tracks,
    function(track) return lanes.is_lane(track) and tables.find(track.rows, measured) end
  )
end

local HEAT = {}
for level = 0, 10 do
  HEAT[level + 1] = {
    attributes = html.fill('class="busy" style="--heat:$%"', 10 * level),
    label = ("about %d%% busy"):format(10 * level),
  }
end

---Adds a column to the id "all", in which a spike of one CPU outlasts the heat map's averaging.
local function add_busiest(data, tracks)
  local all, peaks = tables.find(data.tracks, function(track) return track.id == "all" end), {}
  if not all or #tracks < 2 then return end
  for _, track in ipairs(tracks) do
    for _, row in ipairs(track.rows) do
      local busy = samples.number(row, "busy")
      if busy and busy > (peaks[row.t] or -1) then peaks[row.t] = busy end
    end
  end
  for _, row in ipairs(all.rows) do
    row["busiest CPU"] = peaks[row.t]
  end
  table.insert(data.columns, 1, "busiest CPU")
  data.units["busiest CPU"] = "%"
end

---The CPU × time heat map.
---@param data benchlua.Samples
---@param canvas benchlua.Canvas
---@param notes benchlua.Notes
---@return benchlua.Content # nothing, unless there is a `busy` column for numbered ids
function lanes.cpus(data, canvas, notes)
  local tracks = lanes_with(data, "busy")
  if #tracks == 0 then return false end
  add_busiest(data, tracks)
  table.sort(tracks, function(a, b) return #a.id < #b.id or #a.id == #b.id and a.id < b.id end)
  local together, groups = (#tracks - 1) // MOST_CPUS + 1, {}
  if together > 1 then notes:add("A lane is the mean of %d CPUs", together) end
  for first = 1, #tracks, together do
    local group = table.move(tracks, first, math.min(#tracks, first + together - 1), 1, {})
    local ids = group[1].id .. (#group > 1 and "–" .. group[#group].id or "")
    groups[#groups + 1] = { name = "CPU", id = html.shorten(ids, 16), tracks = group }
  end
  local kind = {
    title = "How busy each CPU was",
    lanes = groups,
    columns = { "busy" },
    bands = 1,
    pitch = scale.clamp(400 // #groups, 2, 20),
    paints = HEAT,
    paint = function(means) return { math.floor(means[1] / 10 + 0.5) + 1 } end,
  }
  local legend = chart.legend { { key = "ramp", label = "0 to 100% busy, with any task" } }
  return { legend, draw(kind, data, canvas, notes) }
end

---The samples do not tell one thread's time in the kernel from the rest of its running.
local STATES = tables.filter(chart.STATES, function(state) return state.key ~= "kernel" end)

local STATE_PAINTS = tables.map(
  STATES,
  function(state) return { attributes = html.fill('class="$"', state.key), label = state.label } end
)

---Deals the bands out to the states in proportion to their shares, by Sainte-Laguë's rule.
local function deal(shares, bands)
  local won, dealt = { 0, 0, 0, 0, 0 }, {}
  for _ = 1, bands do
    local best, claim = nil, 0
    for state = 1, #shares do
      local quotient = shares[state] / (2 * won[state] + 1)
      if quotient > claim then
        best, claim = state, quotient
      end
    end
    if best then won[best] = won[best] + 1 end
  end
  for state = #won, 1, -1 do
    for _ = 1, won[state] do
      dealt[#dealt + 1] = state
    end
  end
  return dealt
end

local function work(track)
  local sum = 0
  for _, row in ipairs(track.rows) do
    sum = sum + (samples.number(row, "running") or 0) + (samples.number(row, "queued") or 0)
  end
  return sum
end

---The thread × time state chart.
---@param data benchlua.Samples
---@param canvas benchlua.Canvas
---@param notes benchlua.Notes
---@return benchlua.Content # nothing, unless there is a `running` column for numbered ids
function lanes.threads(data, canvas, notes)
  local all = lanes_with(data, "running")
  if #all == 0 then return false end
  local tracks = thin.greatest(all, MOST_THREADS, work)
  if #tracks < #all then notes:add("The %d busiest of %d threads are shown", #tracks, #all) end
  local bands = #tracks <= 16 and 10 or 4
  local kind = {
    title = "The states of each thread",
    lanes = tables.map(tracks, function(track)
      local name = html.shorten(track.rows[#track.rows].name or "thread", 16)
      return { name = name, id = html.shorten(track.id, 10), tracks = { track } }
    end),
    columns = tables.map(STATES, function(state) return state.key end),
    bands = bands,
    pitch = (bands + 1) * (#tracks <= 48 and 2 or 1),
    paints = STATE_PAINTS,
    paint = function(means) return deal(means, bands) end,
  }
  return { chart.legend(STATES), draw(kind, data, canvas, notes) }
end

return lanes
