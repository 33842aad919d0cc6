-- A low line chart for each numeric column of a collector, with a line for each id.

local chart = require "benchlua.report.page.chart"
local html = require "benchlua.report.page.html"
local samples = require "benchlua.report.page.timeline.samples"
local scale = require "benchlua.report.page.scale"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.thin"

local strips = {}

local BYTES_A_SLICE, FEWEST_SLICES, MOST_SLICES = 16, 16, 300

local TOTALS = { all = true, tree = true }

local function line_of(track, column)
  local line = { id = track.id, times = {}, values = {}, low = math.huge, high = -math.huge }
  for index, row in ipairs(track.rows) do
    local value = samples.number(row, column)
    line.times[index], line.values[index] = row.t, value
    if value and value < line.low then line.low = value end
    if value and value > line.high then line.high = value end
  end
  line.size = math.max(line.high, -line.low)
  return line.low <= line.high and line or nil
end

---As many lines as there are colours: those that reach furthest, in their own order.
local function largest(lines)
  local ranked = tables.map(lines, function(_, index) return index end)
  table.sort(ranked, function(a, b)
    if lines[a].size ~= lines[b].size then return lines[a].size > lines[b].size end
    return a < b
  end)
  local kept = table.move(ranked, 1, chart.COLOURS, 1, {})
  table.sort(kept)
  return tables.map(kept, function(index) return lines[index] end)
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

-- The paths hold the values themselves, so that page.js can read them back for its tooltip.
-- They are divided by a power of ten, as browsers draw very small and very large numbers badly.
local function strip(column, span, slices)
  local low, high = 0, 0
  for _, line in ipairs(column.lines) do
    low, high = math.min(low, line.low), math.max(high, line.high)
  end
  local unit, factor = scale.unit(column.unit, math.max(high, -low))
  if unit == "%" and high > 50 then high = math.max(high, 100) end
  local axis = scale.linear(low * factor, high * factor, 5)
  local power = math.floor(math.log(axis.high - axis.low, 10)) - 2
  local paths, legend = {}, {}
  for index, line in ipairs(column.lines) do
    local class, id = "c" .. index, html.shorten(line.id, 24)
    local path, dots = outline(thin.extremes(line, span, slices), span, factor / 10 ^ power)
    local named = id ~= "" and (#column.lines > 1 or not TOTALS[id])
    local name = named and html.fill(' data-id="$"', id)
    paths[index] = {
      path ~= "" and html.fill('<path class="$"$ d="$"/>', class, name, path),
      dots ~= "" and html.fill('<path class="$ lone"$ d="$"/>', class, name, dots),
    }
    legend[#legend + 1] = named and { key = "line " .. class, label = id } or nil
  end
  return html.fill(
    '<div class="row strip"><div><b>$</b> <small>$</small>$</div><div><i>$</i><i>$</i>'
      .. '<svg viewBox="0 $ 10000 $" preserveAspectRatio="none" data-power="$">$</svg></div></div>\n',
    html.shorten(column.name, 60),
    unit and html.shorten(unit, 24),
    chart.legend(legend),
    scale.tick(axis.high),
    scale.tick(axis.low),
    axis.low / 10 ^ power,
    (axis.high - axis.low) / 10 ^ power,
    power,
    paths
  )
end

local function names(columns)
  return html.shorten(
    table.concat(tables.map(columns, function(column) return column.name end), ", "),
    600
  )
end

local function moves(column)
  return tables.find(column.lines, function(line) return line.size > 0 end) ~= nil
end

---@param data benchlua.Samples
---@param span number seconds across the chart
---@param room benchlua.Room
---@return benchlua.Content charts
---@return string[] notes on what is not drawn
function strips.render(data, span, room)
  local columns, worded, notes, crowded = {}, {}, {}, false
  for _, name in ipairs(data.columns) do
    local lines = tables.map(data.tracks, function(track) return line_of(track, name) end)
    local unit = data.units[name]
    local column = { name = name, unit = unit ~= "" and unit or nil, lines = largest(lines) }
    crowded = crowded or #lines > chart.COLOURS
    local has_words = #lines == 0
      and tables.find(data.tracks, function(track)
        return tables.find(track.rows, function(row) return row[name] end)
      end)
    if #lines > 0 or has_words then table.insert(has_words and worded or columns, column) end
  end
  local drawn = tables.filter(columns, moves)
  if #drawn > 0 and #drawn < #columns then
    notes[1] = ("Zero throughout: %s."):format(
      names(tables.filter(columns, function(column) return not moves(column) end))
    )
  elseif #drawn == 0 then
    drawn = columns
  end
  if #drawn > room.strips then
    notes[#notes + 1] = ("Left out for room: %s."):format(
      names(table.move(drawn, room.strips + 1, #drawn, 1, {}))
    )
    drawn = table.move(drawn, 1, room.strips, 1, {})
  end
  if #worded > 0 then notes[#notes + 1] = ("Text, so not drawn: %s."):format(names(worded)) end
  if crowded then
    notes[#notes + 1] = ("Each chart shows its %d largest series, of %d."):format(
      chart.COLOURS,
      #data.tracks
    )
  end

  local lines, longest = 0, 0
  for _, column in ipairs(drawn) do
    for _, line in ipairs(column.lines) do
      lines, longest = lines + 1, math.max(longest, #line.times)
    end
  end
  local slices =
    scale.clamp(room.bytes // (BYTES_A_SLICE * math.max(1, lines)), FEWEST_SLICES, MOST_SLICES)
  if longest > 2 * slices then
    notes[#notes + 1] = ("%d samples are thinned to the lowest and highest of each of %d slices."):format(
      longest,
      slices
    )
  end
  return #drawn > 0 and tables.map(drawn, function(column) return strip(column, span, slices) end),
    notes
end

return strips
