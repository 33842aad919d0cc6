-- Charts with a lane for each CPU or thread: how busy it was, or in which states, over time.

local chart = require "benchlua.report.page.chart"
local html = require "benchlua.report.page.html"
local samples = require "benchlua.report.page.timeline.samples"
local scale = require "benchlua.report.page.scale"
local tables = require "benchlua.base.tables"

local lanes = {}

local MOST_CPUS, MOST_THREADS = 256, 160
local BYTES_A_CELL, FEWEST_SLICES, MOST_SLICES = 10, 16, 300

---The sampler cannot tell one thread's time in the kernel from the rest of its running.
local STATES = tables.filter(chart.STATES, function(state) return state.key ~= "kernel" end)
local STATE_KEYS = tables.map(STATES, function(state) return state.key end)

---Slices end where samples do, so that none is cut in two.
---@return number[] edges from index 0
---@return table<number, integer> slice_ending for each time, the slice that holds what came before
local function slice_time(times, span, limit)
  local edges, slice_ending, width = { [0] = 0 }, { [0] = 0 }, #times > limit and span / limit or 0
  for _, time in ipairs(times) do
    local last = #edges
    if last == 0 or width == 0 or time // width ~= edges[last] // width then last = last + 1 end
    edges[last], slice_ending[time] = time, last
  end
  return edges, slice_ending
end

---The mean of each of `columns` in each slice. A row covers the time since the row before it;
---a track's first, since the collector's sample before it.
local function means(tracks, columns, slicing)
  local edges, sums = slicing.edges, {}
  for _, track in ipairs(tracks) do
    local from = slicing.before[track.rows[1].t] or 0
    for _, row in ipairs(track.rows) do
      local slice = samples.number(row, columns[1]) and slicing.ending[row.t] or 0
      while slice > 0 and edges[slice] > from do
        local weight = math.min(row.t, edges[slice]) - math.max(from, edges[slice - 1])
        local sum = sums[slice] or { weight = 0 }
        for index, column in ipairs(columns) do
          sum[index] = (sum[index] or 0)
            + weight * scale.clamp(samples.number(row, column) or 0, 0, 100)
        end
        sum.weight = sum.weight + weight
        sums[slice], slice = sum.weight > 0 and sum or nil, slice - 1
      end
      from = row.t
    end
  end
  for _, sum in pairs(sums) do
    for index = 1, #columns do
      sum[index] = sum[index] / sum.weight
    end
  end
  return sums
end

---Deals `bands` out to the states, in proportion to their shares.
local function deal(shares, bands)
  local won, dealt = { 0, 0, 0, 0, 0 }, {}
  for _ = 1, bands do
    local best = 1
    for state = 2, #shares do
      if shares[state] / (2 * won[state] + 1) > shares[best] / (2 * won[best] + 1) then
        best = state
      end
    end
    if shares[best] == 0 then return dealt end
    won[best] = won[best] + 1
  end
  for state = #won, 1, -1 do
    for _ = 1, won[state] do
      dealt[#dealt + 1] = state
    end
  end
  return dealt
end

local function lane_labels(labels, pitch)
  local stride = 1
  while stride * pitch < 14 do
    stride = 2 * stride
  end
  return tables.map(labels, function(label, index)
    if (index - 1) % stride ~= 0 then return nil end
    return html.fill('<li style="top:$px">$</li>', (index - 0.5) * pitch, label)
  end)
end

-- Each paint is one path of thick horizontal strokes, a stroke for each run of equal cells.
-- `kind` has lanes (label, tracks), columns, bands, paints (class, label), and cells(means).
local function draw(kind, data, span, room)
  local count, bands = #kind.lanes, kind.bands
  local limit = scale.clamp(
    room.bytes // (BYTES_A_CELL * count * math.min(bands, 2)),
    FEWEST_SLICES,
    MOST_SLICES
  )
  local edges, ending = slice_time(data.times, span, limit)
  local slicing = { edges = edges, ending = ending, before = {} }
  for index, time in ipairs(data.times) do
    slicing.before[time] = data.times[index - 1]
  end
  local function left(slice) return math.floor(1000 * edges[slice] / span + 0.5) end
  local strokes = tables.map(kind.paints, function() return {} end)
  local depth = bands > 1 and bands + 1 or 1 -- with a gap between lanes
  for number, lane in ipairs(kind.lanes) do
    local cells = {}
    for slice, mean in pairs(means(lane.tracks, kind.columns, slicing)) do
      cells[slice] = kind.cells(mean)
    end
    for band = 1, bands do
      local paint, from = nil, 0
      for slice = 1, #edges + 1 do
        local next_paint = cells[slice] and cells[slice][band]
        if next_paint ~= paint then
          local to, y = left(slice - 1), (number - 1) * depth + band - 1
          if paint then
            table.insert(strokes[paint], ("M%d %dh%d"):format(from, y, math.max(1, to - from)))
          end
          paint, from = next_paint, to
        end
      end
    end
  end
  local paths = tables.map(kind.paints, function(paint, index)
    if #strokes[index] == 0 then return nil end
    return html.fill(
      '<path $ data-id="$" d="$"/>',
      paint.attribute,
      paint.label,
      table.concat(strokes[index])
    )
  end)
  local labels = tables.map(kind.lanes, function(lane) return lane.label end)
  local pitch = scale.clamp(400 // count, 2, bands > 1 and depth * (24 // depth) or 18)
  local markup = html.fill(
    '<div class="row lanes"><ol>$</ol><svg height="$" viewBox="0 -0.5 1000 $" preserveAspectRatio="none"'
      .. ' role="img" aria-label="$" data-bands="$" data-lanes="$">$</svg></div>\n',
    lane_labels(labels, pitch),
    count * pitch,
    count * depth,
    kind.title,
    bands,
    html.join(labels, "\n"),
    paths
  )
  local merged = #edges < #data.times
  return markup,
    merged and ("A cell is the mean over one of %d slices of time."):format(#edges) or nil
end

local function numbered(data, column)
  return tables.filter(data.tracks, function(track)
    return track.id:find "^%d+$"
      and tables.find(
        track.rows,
        function(row) return row.t > 0 and samples.number(row, column) end
      )
  end)
end

local HEAT = {}
for level = 0, 10 do
  HEAT[level + 1] = {
    attribute = html.fill('class="busy" style="--heat:$%"', 10 * level),
    label = ("about %d%% busy"):format(10 * level),
  }
end

---The CPU × time heat map, if `data` has a `busy` column for numbered ids.
---@param data benchlua.Samples
---@param span number seconds across the chart
---@param room benchlua.Room
---@return benchlua.Content chart
---@return string[] notes
function lanes.cpus(data, span, room)
  local tracks = numbered(data, "busy")
  if #tracks == 0 then return false, {} end
  table.sort(tracks, function(a, b) return #a.id < #b.id or #a.id == #b.id and a.id < b.id end)
  local together, groups = (#tracks - 1) // MOST_CPUS + 1, {}
  for first = 1, #tracks, together do
    local group = table.move(tracks, first, math.min(#tracks, first + together - 1), 1, {})
    local ids = group[1].id .. (#group > 1 and "–" .. group[#group].id or "")
    groups[#groups + 1] = { label = "CPU " .. html.shorten(ids, 16), tracks = group }
  end
  local markup, note = draw({
    title = "How busy each CPU was",
    lanes = groups,
    columns = { "busy" },
    bands = 1,
    paints = HEAT,
    cells = function(mean) return { math.floor(mean[1] / 10 + 0.5) + 1 } end,
  }, data, span, room)
  local notes = { note }
  if together > 1 then notes[#notes + 1] = ("A lane is the mean of %d CPUs."):format(together) end
  return { chart.legend { { key = "ramp", label = "0 to 100% busy, with any task" } }, markup },
    notes
end

local function busiest(tracks, limit)
  local work, order = {}, {}
  for index, track in ipairs(tracks) do
    work[track], order[track] = 0, index
    for _, row in ipairs(track.rows) do
      work[track] = work[track]
        + (samples.number(row, "running") or 0)
        + (samples.number(row, "queued") or 0)
    end
  end
  local ranked = tables.append({}, tracks)
  table.sort(
    ranked,
    function(a, b) return work[a] > work[b] or work[a] == work[b] and order[a] < order[b] end
  )
  local kept = tables.set(table.move(ranked, 1, limit, 1, {}))
  return tables.filter(tracks, function(track) return kept[track] end)
end

local STATE_PAINTS = tables.map(
  STATES,
  function(state) return { attribute = html.fill('class="$"', state.key), label = state.label } end
)

---The thread × time state chart, if `data` has the states' columns for numbered ids.
---@param data benchlua.Samples
---@param span number seconds across the chart
---@param room benchlua.Room
---@return benchlua.Content chart
---@return string[] notes
function lanes.threads(data, span, room)
  local all = numbered(data, "running")
  if #all == 0 then return false, {} end
  local tracks = busiest(all, MOST_THREADS)
  local bands = #tracks <= 16 and 10 or #tracks <= 64 and 4 or 2
  local markup, note = draw({
    title = "The states of each thread",
    lanes = tables.map(tracks, function(track)
      local name = html.shorten(track.rows[#track.rows].name or "", 16)
      return { label = name .. " " .. html.shorten(track.id, 10), tracks = { track } }
    end),
    columns = STATE_KEYS,
    bands = bands,
    paints = STATE_PAINTS,
    cells = function(mean) return deal(mean, bands) end,
  }, data, span, room)
  local notes = { note }
  if #tracks < #all then
    notes[#notes + 1] = ("The %d busiest of %d threads are shown."):format(#tracks, #all)
  end
  return { chart.legend(STATES), markup }, notes
end

return lanes
