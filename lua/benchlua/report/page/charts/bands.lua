-- A chart with a lane for each CPU or thread over time. A lane is made of thin bands, which each
-- slice of time divides among the paints.

local html = require "benchlua.report.page.html"
local scale = require "benchlua.report.page.charts.scale"
local tables = require "benchlua.base.tables"

local bands = {}

local BYTES_A_CELL, FEWEST_SLICES, MOST_SLICES = 8, 16, 300

---In thousandths of the width: a shorter time without samples is not worth a mark.
local NOTICEABLE = 10

local LANES = [[
<div class="row lanes"><ol>$</ol><svg height="$" viewBox="0 -0.5 1000 $" preserveAspectRatio="none"
role="img" aria-label="$" data-bands="$" data-lanes="$">$$</svg></div>
]]

---@class benchlua.BandedLane
---@field name string
---@field id string
---@field cells table<integer, integer[]> by slice: the paint of each band
---@field unsampled number[]? from when to when it may have gone on unseen

---@class benchlua.LaneChart
---@field title string
---@field lanes benchlua.BandedLane[]
---@field bands integer
---@field pitch integer pixels from lane to lane
---@field paints {attributes: benchlua.Markup, label: string}[]
---@field veil benchlua.Markup? drawn over the lanes

bands.UNSAMPLED = { key = "unsampled", label = "not sampled" }

---@param states {key: string, label: string}[] a key is a class
---@return {attributes: benchlua.Markup, label: string}[]
function bands.paints(states)
  return tables.map(
    states,
    function(state) return { attributes = html.fill('class="$"', state.key), label = state.label } end
  )
end

---The bands and the pitch that suit so many lanes of states.
---@param count integer
---@return integer bands
---@return integer pitch
function bands.for_states(count)
  local each = count <= 16 and 10 or 4
  return each, (each + 1) * (count <= 48 and 2 or 1)
end

---How many slices of time fit into about `bytes`.
---@param bytes integer
---@param lanes integer
---@param each integer bands of a lane
---@return integer
function bands.affordable(bytes, lanes, each)
  local slices = bytes // (BYTES_A_CELL * lanes * math.min(each, 2))
  return scale.clamp(slices, FEWEST_SLICES, MOST_SLICES) --[[@as integer]]
end

---Deals the bands out to the paints in proportion to their shares, by Sainte-Laguë's rule.
---@param shares number[]
---@param count integer
---@return integer[]
function bands.deal(shares, count)
  local won, dealt = tables.map(shares, function() return 0 end), {}
  for _ = 1, count do
    local best, claim = nil, 0
    for paint = 1, #shares do
      local quotient = shares[paint] / (2 * won[paint] + 1)
      if quotient > claim then
        best, claim = paint, quotient
      end
    end
    if best then won[best] = won[best] + 1 end
  end
  for paint = #won, 1, -1 do
    for _ = 1, won[paint] do
      dealt[#dealt + 1] = paint
    end
  end
  return dealt
end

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

local function stroke(from, to, y) return ("M%d %dh%d"):format(from, y, math.max(1, to - from)) end

---Adds to each paint's list a thick horizontal stroke for each run of its cells in one band.
local function add_strokes(strokes, cells, band, y, lefts)
  local paint, from = nil, 0
  for slice = 1, #lefts do
    local next_paint = cells[slice] and cells[slice][band]
    if next_paint ~= paint then
      if paint then table.insert(strokes[paint], stroke(from, lefts[slice], y)) end
      paint, from = next_paint, lefts[slice]
    end
  end
end

---@param kind benchlua.LaneChart
---@param edges table<integer, number> when each slice ends, from index 0
---@param span number seconds from edge to edge
---@return benchlua.Markup
---@return boolean # whether any time is marked as not sampled
function bands.draw(kind, edges, span)
  local function left(time) return math.floor(1000 * math.min(time, span) / span + 0.5) end
  local lefts = {}
  for slice = 0, #edges do
    lefts[slice + 1] = left(edges[slice])
  end
  local depth = kind.bands > 1 and kind.bands + 1 or 1 -- with a gap between lanes
  local paints = tables.chain(kind.paints, bands.paints { bands.UNSAMPLED })
  local strokes = tables.map(paints, function() return {} end)
  for number, lane in ipairs(kind.lanes) do
    local from, to = table.unpack(tables.map(lane.unsampled or {}, left))
    for band = 1, kind.bands do
      local y = (number - 1) * depth + band - 1
      add_strokes(strokes, lane.cells, band, y, lefts)
      if to and to - from >= NOTICEABLE then table.insert(strokes[#paints], stroke(from, to, y)) end
    end
  end
  local paths = tables.map(paints, function(paint, index)
    local path = table.concat(strokes[index])
    if path == "" then return nil end
    return html.fill('<path $ data-id="$" d="$"/>', paint.attributes, paint.label, path)
  end)
  local names =
    html.join(tables.map(kind.lanes, function(lane) return lane.name .. " " .. lane.id end), "\n")
  local count = #kind.lanes
  local height = count * kind.pitch
  return html.fill(
    LANES,
    labels(kind),
    height,
    count * depth,
    kind.title,
    kind.bands,
    names,
    paths,
    kind.veil
  ),
    #strokes[#paints] > 0
end

return bands
