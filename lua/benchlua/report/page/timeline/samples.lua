-- A collector's rows, checked and sorted into one track for each id.

local reader = require "benchlua.results.reader"

local samples = {}

---Beyond this, a number is damage and not a measurement; below it, no sum overflows.
local LARGEST = 1e100

---@class benchlua.Track
---@field id string "" for rows without one
---@field rows table[] by ascending time
---@field since number the time of the collector's last sample before these, or 0

---@class benchlua.Samples
---@field columns string[]
---@field units table<string, string>
---@field tracks benchlua.Track[] in the order of first appearance
---@field times number[] every positive `t`, ascending, each once
---@field skipped integer rows whose time is absurd, or runs backwards

---@param row table<string, number|string>
---@param column string
---@return number|false
function samples.number(row, column)
  local value = row[column]
  return type(value) == "number" and value < LARGEST and value > -LARGEST and value + 0.0
end

---Of the rows from before the workload's start, only the last of each id is kept, at time 0.
---@param results benchlua.Results
---@param run benchlua.Run
---@param key string
---@return benchlua.Samples?
---@return string? problem
function samples.read(results, run, key)
  local series, problem = reader.series(results, run, key)
  if not series then
    -- The page must not change when its folder moves.
    local _, prefix = tostring(problem):find(results.dir .. "/", 1, true)
    return nil, tostring(problem):sub((prefix or 0) + 1)
  end
  local tracks, by_id, times, seen, skipped = {}, {}, {}, { [0] = true }, 0
  for _, row in ipairs(series.rows) do
    local id, time = row.id or "", samples.number(row, "t")
    local track = by_id[id] or { id = id, rows = {}, since = 0 }
    local last = track.rows[#track.rows]
    time = time and math.max(0, time)
    if not time or last and time < last.t then
      skipped = skipped + 1
    else
      if not last then
        by_id[id], tracks[#tracks + 1] = track, track
      end
      if not seen[time] then
        seen[time], times[#times + 1] = true, time
      end
      row.t, track.rows[time == 0 and 1 or #track.rows + 1] = time, row
    end
  end
  if #tracks == 0 then return nil, key .. ".csv holds no readable sample" end
  table.sort(times)
  local before = {}
  for index, time in ipairs(times) do
    before[time] = times[index - 1]
  end
  for _, track in ipairs(tracks) do
    track.since = before[track.rows[1].t] or 0
  end
  return {
    columns = series.columns,
    units = series.units,
    tracks = tracks,
    times = times,
    skipped = skipped,
  }
end

return samples
