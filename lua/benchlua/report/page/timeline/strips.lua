-- A low line chart for each numeric column of a collector, with a line for each id.

local chart = require "benchlua.report.page.charts.chart"
local extremes = require "benchlua.report.page.timeline.extremes"
local html = require "benchlua.report.page.html"
local samples = require "benchlua.report.page.timeline.samples"
local scale = require "benchlua.report.page.charts.scale"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.charts.thin"

local strips = {}

local BYTES_A_SLICE, FEWEST_SLICES, MOST_SLICES = 20, 16, 300

---Ids that need no legend.
local TOTALS = { [""] = true, all = true, tree = true }

---Units of a share of time. With no value at the start, such a column is a rate too.
local SHARES = { ["%"] = true, CPUs = true }

---Values that differ by less than this share of their size would look flat on an axis from zero.
local CLOSE = 0.05

local STRIP = [[
<div class="row strip"><div><b>$</b> <small>$</small>$</div><div>$
<svg viewBox="0 $ 10000 $" preserveAspectRatio="none" role="img" aria-label="$" data-power="$"$>$</svg></div></div>
]]

local function is_rate(line, unit)
  return unit:find "/s$" or SHARES[unit] and not (line.times[1] == 0 and line.values[1])
end

---A rate holds for all the time since the sample before it.
local function as_steps(line)
  local times, values = {}, {}
  for index, value in ipairs(line.values) do
    times[2 * index - 1], times[2 * index] = line.times[index - 1] or line.since, line.times[index]
    values[2 * index - 1], values[2 * index] = value, value
  end
  return { times = times, values = values }
end

---Runs of equal values keep only their ends, and a value between two gaps becomes a dot.
local function outline(line, span, base, factor)
  local values, path, dots = line.values, {}, {}
  for index, value in ipairs(values) do
    local before, after = values[index - 1], values[index + 1]
    if value and not (value == before and value == after) then
      local at = ("%.0f %.4g"):format(10000 * line.times[index] / span, (value - base) * factor)
      if before or after then
        path[#path + 1] = (before and " " or "M") .. at
      else
        dots[#dots + 1] = "M" .. at .. "h0"
      end
    end
  end
  return table.concat(path), table.concat(dots)
end

---The axis begins at zero, unless that would hide all change. Then it is `close`: it counts from
---`base`, and its long labels go under the name.
local function vertical(column)
  local low, high = scale.extent(tables.map(column.lines, function(line) return line.values end))
  low, high = low or 0, high or 0
  local size = math.max(high, -low)
  local unit, factor = scale.unit(column.unit, size)
  local spread = (high - low) * factor
  if spread > 1e-200 and high - low < CLOSE * size and not SHARES[column.unit] then
    local decimals = math.max(0, 1 - math.floor(math.log(spread, 10)))
    local function label(value) return scale.exact(value * factor, decimals) end
    local close = html.fill("<p>$ to $, magnified</p>", label(low), label(high))
    return { low = 0, high = spread, base = low, close = close }, unit, factor
  end
  high = math.max(high, unit == "%" and high > 50 and 100 or 0)
  return scale.linear(math.min(0, low) * factor, high * factor, 5), unit, factor
end

-- The paths hold the values themselves, so that series.js can read them back for its tooltip.
-- They are divided by a power of ten, as browsers draw very small and very large numbers badly.
local function strip(column, span, slices)
  local axis, unit, factor = vertical(column)
  local power = math.floor(math.log(axis.high - axis.low, 10)) - 2
  local paths, legend = {}, {}
  for index, line in ipairs(column.lines) do
    local stepped = not line.thinned and #line.times <= slices and is_rate(line, column.unit)
    local drawn = stepped and as_steps(line) or line
    local path, dots = outline(drawn, span, axis.base or 0, factor / 10 ^ power)
    -- While the colours last, an id keeps its own from chart to chart.
    local class, name = "c" .. (column.crowded and index or line.number), nil
    if #column.lines > 1 or not TOTALS[line.track.id] then
      local id = html.shorten(samples.name(line.track), 24)
      name, legend[#legend + 1] =
        html.fill(' data-id="$"', id), { key = "line " .. class, label = id }
    end
    paths[index] = {
      path ~= "" and html.fill('<path class="$"$ d="$"/>', class, name, path),
      dots ~= "" and html.fill('<path class="$ lone"$ d="$"/>', class, name, dots),
    }
  end
  return html.fill(
    STRIP,
    html.shorten(column.name, 60),
    html.shorten(unit, 24),
    { axis.close or false, chart.legend(legend) },
    not axis.close and html.fill("<i>$</i><i>$</i>", scale.tick(axis.high), scale.tick(axis.low)),
    axis.low / 10 ^ power,
    (axis.high - axis.low) / 10 ^ power,
    html.shorten(column.name, 60) .. " over time",
    power,
    axis.base and html.fill(' data-base="$"', ("%.16g"):format(axis.base * factor)),
    paths
  )
end

local function mention(notes, what, columns)
  local names = tables.map(columns, function(column) return column.name end)
  if #names > 0 then notes:add("%s: %s", what, table.concat(names, ", ")) end
end

local function columns_to_draw(source, tracks, limit)
  local data, notes = source.data, source.notes
  local moving, zero, worded, most, numbers = {}, {}, {}, 0, {}
  for _, track in ipairs(tracks) do
    numbers[#numbers + 1] = not numbers[track.id] and track.id or nil
    numbers[track.id] = numbers[track.id] or #numbers
  end
  for _, name in ipairs(data.columns) do
    local position = data.positions[name]
    local function size(track) return track.sizes[position] or -1 end
    local with_values = tables.filter(tracks, function(track) return size(track) >= 0 end)
    local lines = tables.map(
      thin.greatest(with_values, chart.COLOURS, size),
      function(track)
        return { track = track, position = position, number = numbers[track.id], size = size(track) }
      end
    )
    local column = {
      name = name,
      unit = data.units[name] or "",
      lines = lines,
      crowded = #numbers > chart.COLOURS,
    }
    most = math.max(most, #with_values)
    if #lines > 0 then
      table.insert(
        tables.find(lines, function(line) return line.size > 0 end) and moving or zero,
        column
      )
    elseif data.worded[position] then
      table.insert(worded, column)
    end
  end
  if #moving == 0 and not source.built_in then -- so that its author sees it work
    moving, zero = zero, {}
  end
  mention(notes, "Zero throughout", zero)
  mention(notes, "Text, so not drawn", worded)
  mention(notes, "Left out for room", tables.after(moving, limit))
  if most > chart.COLOURS and #moving > 0 then
    notes:add(
      "A chart shows the %d largest of %s series",
      chart.COLOURS,
      samples.how_many(data, most)
    )
  end
  return tables.first(moving, limit)
end

---Has the replay fill `lines`, which are all of `track`. Returns the function that completes them.
local function follow(track, lines, width)
  local listener, finish =
    extremes.new(tables.map(lines, function(line) return line.position end), width)
  samples.follow(track, listener)
  return function()
    for index, kept in ipairs(finish()) do
      local line = lines[index]
      line.times, line.values, line.since, line.thinned =
        kept.times, kept.values, kept.since, width > 0
    end
  end
end

---Chooses the lines. The function that it returns draws them, once they have been replayed.
---@param source benchlua.Source with data
---@param tracks benchlua.Track[]
---@param canvas benchlua.Canvas
---@return (fun(): benchlua.Content)?
function strips.prepare(source, tracks, canvas)
  local columns = columns_to_draw(source, tracks, canvas.strips)
  if #columns == 0 then return nil end
  local by_track, count, longest, finishers = {}, 0, 0, {}
  for _, column in ipairs(columns) do
    for _, line in ipairs(column.lines) do
      by_track[line.track] = tables.append(by_track[line.track] or {}, { line })
      count, longest = count + 1, math.max(longest, line.track.count)
    end
  end
  local slices =
    scale.clamp(canvas.strip_bytes // (BYTES_A_SLICE * count), FEWEST_SLICES, MOST_SLICES)
  if longest > 2 * slices then
    source.notes:add("%d samples are thinned to the extremes of %d slices of time", longest, slices)
  end
  for track, lines in pairs(by_track) do
    -- A track that the scan forgot for a while has more rows than it counted.
    local thinned = track.count > 2 * slices or source.data.forgot
    finishers[#finishers + 1] = follow(track, lines, thinned and canvas.span / slices or 0)
  end
  return function()
    for _, finish in ipairs(finishers) do
      finish()
    end
    return tables.map(columns, function(column) return strip(column, canvas.span, slices) end)
  end
end

return strips
