-- A low line chart for each numeric column of a collector, with a line for each id.

local chart = require "benchlua.report.page.chart"
local html = require "benchlua.report.page.html"
local samples = require "benchlua.report.page.timeline.samples"
local scale = require "benchlua.report.page.scale"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.thin"

local strips = {}

local BYTES_A_SLICE, FEWEST_SLICES, MOST_SLICES = 20, 16, 300

---Ids that need no legend.
local TOTALS = { [""] = true, all = true, tree = true }

---Units of a share of time. With no value at the start, such a column is a rate too.
local SHARES = { ["%"] = true, CPUs = true }

local STRIP = [[
<div class="row strip"><div><b>$</b> <small>$</small>$</div><div><i>$</i><i>$</i>
<svg viewBox="0 $ 10000 $" preserveAspectRatio="none" data-power="$">$</svg></div></div>
]]

---@return any # nil if the column has no number
local function line_of(track, number, column)
  local times, values, low, high = {}, {}, math.huge, -math.huge
  for index, row in ipairs(track.rows) do
    local value = samples.number(row, column)
    times[index], values[index] = row.t, value
    if value and value < low then low = value end
    if value and value > high then high = value end
  end
  if low > high then return nil end
  local size = math.max(high, -low)
  return {
    track = track,
    number = number,
    times = times,
    values = values,
    low = low,
    high = high,
    size = size,
  }
end

local function is_rate(line, unit)
  return unit:find "/s$" or SHARES[unit] and not (line.times[1] == 0 and line.values[1])
end

---A rate holds for all the time since the sample before it.
local function as_steps(line)
  local times, values = {}, {}
  for index, value in ipairs(line.values) do
    times[2 * index - 1], times[2 * index] =
      line.times[index - 1] or line.track.since, line.times[index]
    values[2 * index - 1], values[2 * index] = value, value
  end
  return { times = times, values = values }
end

---Runs of equal values keep only their ends, and a value between two gaps becomes a dot.
local function outline(line, span, factor)
  local values, path, dots = line.values, {}, {}
  for index, value in ipairs(values) do
    local before, after = values[index - 1], values[index + 1]
    if value and not (value == before and value == after) then
      local at = ("%.0f %.4g"):format(10000 * line.times[index] / span, value * factor)
      if before or after then
        path[#path + 1] = (before and " " or "M") .. at
      else
        dots[#dots + 1] = "M" .. at .. "h0"
      end
    end
  end
  return table.concat(path), table.concat(dots)
end

local function vertical(column)
  local low, high = 0, 0
  for _, line in ipairs(column.lines) do
    low, high = math.min(low, line.low), math.max(high, line.high)
  end
  local unit, factor = scale.unit(column.unit, math.max(high, -low))
  if unit == "%" and high > 50 then high = math.max(high, 100) end
  return scale.linear(low * factor, high * factor, 5), unit, factor
end

-- The paths hold the values themselves, so that page.js can read them back for its tooltip.
-- They are divided by a power of ten, as browsers draw very small and very large numbers badly.
local function strip(column, span, slices)
  local axis, unit, factor = vertical(column)
  local power = math.floor(math.log(axis.high - axis.low, 10)) - 2
  local paths, legend = {}, {}
  for index, line in ipairs(column.lines) do
    local stepped = #line.times <= slices and is_rate(line, column.unit)
    local drawn = stepped and as_steps(line) or thin.extremes(line, span, slices)
    local path, dots = outline(drawn, span, factor / 10 ^ power)
    -- While the colours last, an id keeps its own from chart to chart.
    local class, name = "c" .. (column.crowded and index or line.number), nil
    if #column.lines > 1 or not TOTALS[line.track.id] then
      local id = html.shorten(line.track.id, 24)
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
    chart.legend(legend),
    scale.tick(axis.high),
    scale.tick(axis.low),
    axis.low / 10 ^ power,
    (axis.high - axis.low) / 10 ^ power,
    power,
    paths
  )
end

local function has_cells(data, name)
  local function in_row(row) return row[name] end
  return tables.find(data.tracks, function(track) return tables.find(track.rows, in_row) end)
end

local function mention(notes, what, columns)
  local names = tables.map(columns, function(column) return column.name end)
  if #names > 0 then notes:add("%s: %s", what, table.concat(names, ", ")) end
end

local function columns_to_draw(source, limit)
  local data, notes = source.data, source.notes
  local moving, zero, worded, most = {}, {}, {}, 0
  for _, name in ipairs(data.columns) do
    local lines = tables.map(
      data.tracks,
      function(track, number) return line_of(track, number, name) end
    )
    local column = {
      name = name,
      unit = data.units[name] or "",
      lines = thin.greatest(lines, chart.COLOURS, function(line) return line.size end),
      crowded = #data.tracks > chart.COLOURS,
    }
    most = math.max(most, #lines)
    if #lines > 0 then
      table.insert(
        tables.find(lines, function(line) return line.size > 0 end) and moving or zero,
        column
      )
    elseif has_cells(data, name) then
      table.insert(worded, column)
    end
  end
  if #moving == 0 and not source.built_in then -- so that its author sees it work
    moving, zero = zero, {}
  end
  mention(notes, "Zero throughout", zero)
  mention(notes, "Text, so not drawn", worded)
  mention(notes, "Left out for room", table.move(moving, limit + 1, #moving, 1, {}))
  if most > chart.COLOURS and #moving > 0 then
    notes:add("A chart shows the %d largest of %d series", chart.COLOURS, most)
  end
  return thin.first(moving, limit)
end

---@param source benchlua.Source with data
---@param canvas benchlua.Canvas
---@return benchlua.Content
function strips.render(source, canvas)
  local columns, lines, longest = columns_to_draw(source, canvas.strips), 0, 0
  if #columns == 0 then return false end
  for _, column in ipairs(columns) do
    for _, line in ipairs(column.lines) do
      lines, longest = lines + 1, math.max(longest, #line.times)
    end
  end
  local affordable = canvas.strip_bytes // (BYTES_A_SLICE * lines)
  local slices = scale.clamp(affordable, FEWEST_SLICES, MOST_SLICES)
  if longest > 2 * slices then
    source.notes:add("%d samples are thinned to the extremes of %d slices of time", longest, slices)
  end
  return tables.map(columns, function(column) return strip(column, canvas.span, slices) end)
end

return strips
