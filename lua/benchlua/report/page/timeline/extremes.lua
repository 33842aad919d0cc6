-- Thins rows as they come to the lowest and the highest sample of each slice of time, so that
-- spikes and dips survive. A slice with no value at all stays a gap.

local extremes = {}

---@class benchlua.Line
---@field times number[] ascending, from 0
---@field values (number|false)[] false where there is no value
---@field since number when the time begins that its first sample covers

local function keep(line, time, value)
  local index = #line.times + 1
  line.times[index], line.values[index] = time, value
end

---Of several rows at time 0, which are from before the workload's start, the last is kept.
---@param positions integer[] the columns to follow
---@param width number the seconds of a slice; 0 keeps every sample
---@return benchlua.Listener
---@return fun(): benchlua.Line[] finish gives a line for each of `positions`
function extremes.new(positions, width)
  local count, lines, lows, highs, low_times, high_times = #positions, {}, {}, {}, {}, {}
  local opened, edge, since = nil, 0.0, nil
  for index = 1, count do
    lines[index] = { times = {}, values = {} }
  end

  local function close()
    for index, line in ipairs(lines) do
      local low, high, low_time, high_time =
        lows[index], highs[index], low_times[index], high_times[index]
      if low > high then
        keep(line, opened, false)
      elseif low_time <= high_time then
        keep(line, low_time, low)
        if low_time < high_time or low < high then keep(line, high_time, high) end
      else
        keep(line, high_time, high)
        keep(line, low_time, low)
      end
    end
  end

  local function open(time)
    if opened and time > 0 then close() end
    opened, edge = time, time > 0 and width > 0 and (time // width + 1) * width or time
    for index = 1, count do
      lows[index], highs[index] = math.huge, -math.huge
    end
  end

  local function add(time, from, numbers)
    if time >= edge then
      since = since or from
      open(time)
    end
    for index = 1, count do
      local value = numbers[positions[index]]
      if value then
        if value < lows[index] then
          lows[index], low_times[index] = value, time
        end
        if value >= highs[index] then
          highs[index], high_times[index] = value, time
        end
      end
    end
  end

  local function finish()
    if opened then close() end
    for _, line in ipairs(lines) do
      line.since = since or 0
    end
    return lines
  end

  return add, finish
end

return extremes
