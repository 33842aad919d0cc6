-- A lane for each CPU or thread of a run: how busy it was, or in which states, over time.

local bands = require "benchlua.report.page.charts.bands"
local chart = require "benchlua.report.page.charts.chart"
local cpu_groups = require "benchlua.report.page.timeline.cpu_groups"
local csv = require "benchlua.base.csv"
local html = require "benchlua.report.page.html"
local samples = require "benchlua.report.page.timeline.samples"
local scale = require "benchlua.report.page.charts.scale"
local slices = require "benchlua.report.page.timeline.slices"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.charts.thin"

local lanes = {}

local MOST_CPUS = 256

---A chart that has chosen its tracks. It can be drawn once they have been replayed.
---@class benchlua.Lanes
---@field on_moment fun(time: number)
---@field draw fun(): benchlua.Content
---@field busiest benchlua.Track? a made-up track, with a row for each moment

---Whether a track is of one CPU or thread, and not of them all.
---@param track benchlua.Track
---@return boolean
function lanes.is_lane(track) return track.id:find "^%d+$" ~= nil end

local function lanes_with(data, column)
  local position = data.positions[column]
  return tables.filter(
    position and data.tracks or {},
    function(track) return lanes.is_lane(track) and track.last > 0 and track.sizes[position] >= 0 end
  )
end

---`kind` is a benchlua.LaneChart whose lanes have `tracks` in place of cells, with the `columns` to
---average, a function to `paint` their means, and a `legend`. Its `groups` are drawn apart.
---@return benchlua.Lanes
local function prepare(kind, data, canvas, notes)
  local limit = bands.affordable(canvas.lane_bytes, #kind.lanes, kind.bands)
  local time = slices.new(data.moments, canvas.span, limit)
  local positions = tables.map(
    kind.columns,
    function(column) return data.positions[column] or false end
  )
  for _, lane in ipairs(kind.lanes) do
    local listener
    listener, lane.means = time:averager(positions)
    for _, track in ipairs(lane.tracks) do
      samples.follow(track, listener)
    end
  end
  local function draw()
    if #time.edges < data.moments then
      notes:add("%d samples are averaged into %d cells", data.moments, #time.edges)
    end
    for _, lane in ipairs(kind.lanes) do
      lane.cells = {}
      for slice, means in pairs(lane.means()) do
        lane.cells[slice] = kind.paint(means)
      end
      local last = lane.tracks[1].last
      lane.unsampled = { last, time:next_look(last) }
    end
    local drawn, unsampled = {}, false
    for index, group in ipairs(kind.groups or { {} }) do
      local lanes_drawn, has_gap = bands.draw(tables.merge(kind, group), time.edges, canvas.span)
      local heading = group.heading and html.fill('<p class="note group">$</p>', group.heading)
      drawn[index], unsampled = { heading or false, lanes_drawn }, unsampled or has_gap
    end
    return { chart.legend(kind.legend, { unsampled and bands.UNSAMPLED }), drawn }
  end
  return { on_moment = function(now) time:reach(now) end, draw = draw }
end

local HEAT = {}
for level = 0, 10 do
  HEAT[level + 1] = {
    attributes = html.fill('class="busy" style="--heat:$%"', 10 * level),
    label = ("about %d%% busy"):format(10 * level),
  }
end

---Adds the column "busiest CPU", in which a spike of one CPU outlasts the heat map's averaging.
---It belongs to a made-up track, whose listeners are called when a moment is complete.
local function add_busiest(data, tracks, prepared)
  local busy, position, row, since, now = data.positions.busy, data.width + 1, {}, 0.0, 0.0
  local busiest = { id = "all", count = data.moments, sizes = { [position] = 0 } }
  local function observe(time, _, numbers)
    local value = time > 0 and time == now and numbers[busy]
    if value and value > (row[position] or -1) then row[position] = value end
  end
  for _, track in ipairs(tracks) do
    samples.follow(track, observe)
    busiest.sizes[position] = math.max(busiest.sizes[position], track.sizes[busy])
  end
  local function complete(next_time)
    for _, listener in ipairs(now > 0 and busiest.listeners or {}) do
      listener(now, since, row, {})
    end
    since, now, row[position] = now, next_time, false
  end
  table.insert(data.columns, 1, "busiest CPU")
  data.positions["busiest CPU"], data.units["busiest CPU"] = position, "%"
  return {
    busiest = busiest,
    on_moment = function(time)
      complete(time)
      prepared.on_moment(time)
    end,
    draw = function()
      complete(0.0)
      return prepared.draw()
    end,
  }
end

local function cpu_lanes(tracks, together)
  local found = {}
  for first = 1, #tracks, together do
    local members = table.move(tracks, first, math.min(#tracks, first + together - 1), 1, {})
    local ids = html.shorten(cpu_groups.ids(members), 16)
    found[#found + 1] = { name = "CPU", id = ids, tracks = members }
  end
  return found
end

---The CPU × time heat map.
---@param data benchlua.ScannedSeries
---@param canvas benchlua.Canvas
---@param notes benchlua.Notes
---@return benchlua.Lanes? # nothing, unless there is a `busy` column for numbered ids
function lanes.cpus(data, canvas, notes)
  local tracks = lanes_with(data, "busy")
  if #tracks == 0 then return nil end
  table.sort(tracks, function(a, b) return #a.id < #b.id or #a.id == #b.id and a.id < b.id end)
  if data.forgot then notes:add("There are too many CPUs to show them all") end
  local together, all = (#tracks - 1) // MOST_CPUS + 1, {}
  if together > 1 then notes:add("A lane is the mean of %d CPUs", together) end
  local groups = tables.map(cpu_groups.of(tracks, canvas.topology), function(group)
    local own = cpu_lanes(group.tracks, together)
    tables.append(all, own)
    local title = "How busy each CPU was" .. (group.heading and ". " .. group.heading or "")
    return { title = title, heading = group.heading, lanes = own }
  end)
  local prepared = prepare({
    lanes = all,
    groups = groups,
    columns = { "busy" },
    bands = 1,
    pitch = scale.clamp(400 // #all, 2, 20),
    paints = HEAT,
    paint = function(means) return { math.floor(means[1] / 10 + 0.5) + 1 } end,
    legend = { { key = "ramp", label = "0 to 100% busy, with any task" } },
  }, data, canvas, notes)
  return #tracks > 1 and add_busiest(data, tracks, prepared) or prepared
end

---The samples do not tell one thread's time in the kernel from the rest of its running.
local STATES = tables.filter(chart.STATES, function(state) return state.key ~= "kernel" end)

---A thread may rename itself, so its lane gets the name of its last row.
local function thread_lane(track, position)
  local lane = { name = "thread", id = html.shorten(track.id, 10), tracks = { track } }
  samples.follow(track, function(time, _, numbers, texts)
    if time < track.last then return end
    local name = numbers[position] and ("%.14g"):format(numbers[position])
      or csv.text(texts[position])
    if name ~= "" then lane.name = html.shorten(name, 16) end
  end)
  return lane
end

---The thread × time state chart.
---@param data benchlua.ScannedSeries
---@param canvas benchlua.Canvas
---@param notes benchlua.Notes
---@return benchlua.Lanes? # nothing, unless there is a `running` column for numbered ids
function lanes.threads(data, canvas, notes)
  local all = lanes_with(data, "running")
  if #all == 0 then return nil end
  local tracks = thin.greatest(all, samples.BUSIEST, function(track) return track.work end)
  if #tracks < #all or data.forgot then
    notes:add("The %d busiest of %s threads are shown", #tracks, samples.how_many(data, #all))
  end
  notes:add "Here a thread that spins counts as running, though it does no work"
  local each, pitch = bands.for_states(#tracks)
  return prepare({
    title = "The states of each thread",
    lanes = tables.map(tracks, function(track) return thread_lane(track, data.positions.name) end),
    columns = tables.map(STATES, function(state) return state.key end),
    bands = each,
    pitch = pitch,
    paints = bands.paints(STATES),
    paint = function(means) return bands.deal(means, each) end,
    legend = STATES,
  }, data, canvas, notes)
end

return lanes
