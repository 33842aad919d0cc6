-- Reads a collector's rows twice, and keeps none. The scan finds out what there is to draw.
-- The charts then choose their ids, and the replay hands them those rows, which they thin at once.

local chart = require "benchlua.report.page.charts.chart"
local csv = require "benchlua.base.csv"
local series = require "benchlua.store.series"
local tables = require "benchlua.base.tables"
local thin = require "benchlua.report.page.charts.thin"

local samples = {}

---The scan remembers this many ids, or fewer of a collector with many columns.
local MOST_IDS, MOST_CELLS = 10000, 300000

---How many of the threads that worked most are sure to be remembered.
samples.BUSIEST = 144

---Gets a row, which covers the time since `from`.
---@alias benchlua.Listener fun(time: number, from: number, numbers: table, texts: table)

---The rows of one id.
---@class benchlua.Track
---@field id string as in the file; "" for rows without one
---@field count integer
---@field last number the time of its last row
---@field sizes number[] by position: the largest magnitude, or -1 if that column has no number
---@field work number the sum of its `running` and `queued`
---@field listeners benchlua.Listener[]?
---@field reached number? how far the replay is

---@class benchlua.ScannedSeries: benchlua.Series
---@field tracks benchlua.Track[] in the order of first appearance
---@field worded table<integer, true> the positions of the columns that hold any text
---@field moments integer how many positive times there are
---@field last number the latest of them
---@field skipped integer rows that are unreadable, or whose time runs backwards
---@field is_blank_before boolean? rows from before the start say nothing, though they hold zeros
---@field forgot boolean? there were too many ids, and the smaller ones are not among the tracks

---At most `limit` tracks: the busiest, and those with the largest values of each column.
local function worth_keeping(data, limit)
  local kept, count = {}, 0
  local function keep(most, weigh)
    for _, track in ipairs(count < limit and thin.greatest(data.tracks, most, weigh) or {}) do
      if count < limit and not kept[track] then
        kept[track], count = true, count + 1
      end
    end
  end
  if data.positions.running then keep(samples.BUSIEST, function(track) return track.work end) end
  for _, column in ipairs(data.columns) do
    local position = data.positions[column]
    keep(chart.COLOURS, function(track) return track.sizes[position] end)
  end
  return tables.filter(data.tracks, function(track) return kept[track] end)
end

local function by_id(tracks)
  local found = {}
  for _, track in ipairs(tracks) do
    found[track.id] = track
  end
  return found
end

---@param data benchlua.ScannedSeries
local function scan(data)
  local width, worded, known, blank = data.width, data.worded, {}, {}
  local running, queued = data.positions.running, data.positions.queued
  local room = math.min(MOST_IDS, MOST_CELLS // width)
  for position = 1, width do
    blank[position] = -1.0
  end

  local function new_track(id)
    if #data.tracks == room then
      data.tracks, data.forgot = worth_keeping(data, room // 2), true
      known = by_id(data.tracks)
    end
    local track = { id = id, count = 0, last = 0.0, work = 0.0, sizes = { table.unpack(blank) } }
    known[id], data.tracks[#data.tracks + 1] = track, track
    return track
  end

  local damaged = series.each(data, function(time, id, numbers, texts)
    local track = known[id] or new_track(id)
    if time < track.last and track.last > 0 then
      data.skipped = data.skipped + 1
      return
    end
    if time > data.last then
      data.last, data.moments = time, data.moments + 1
    end
    if time > 0 then
      track.last, track.count = time, track.count + 1
    end
    if running then track.work = track.work + (numbers[running] or 0) + (numbers[queued] or 0) end
    local sizes = track.sizes
    for position = 2, width do
      local value = numbers[position]
      if value then
        if value < 0 then value = -value end
        if value > sizes[position] then sizes[position] = value end
      elseif texts[position] then
        worded[position] = true
      end
    end
  end)
  data.skipped = data.skipped + damaged
end

---@param results benchlua.Results
---@param run benchlua.Run
---@param key string
---@return benchlua.ScannedSeries?
---@return string? problem
function samples.scan(results, run, key)
  local opened, problem = series.open(results, run, key)
  if not opened then
    -- The page must not change when its folder moves.
    local _, prefix = tostring(problem):find(results.dir .. "/", 1, true)
    return nil, tostring(problem):sub((prefix or 0) + 1)
  end
  local data =
    tables.merge(opened, { tracks = {}, worded = {}, moments = 0, last = 0.0, skipped = 0 })
  scan(data)
  if #data.tracks == 0 then return nil, key .. ".csv holds no readable sample" end
  return data
end

---@param track benchlua.Track
---@return string
function samples.name(track) return csv.text(track.id) end

---"1,000", or "over 10,000" if the scan lost count.
---@param data benchlua.ScannedSeries
---@param count integer
---@return string
function samples.how_many(data, count)
  return data.forgot and "over " .. math.min(MOST_IDS, MOST_CELLS // data.width) or tostring(count)
end

---@param track benchlua.Track
---@param listener benchlua.Listener
function samples.follow(track, listener)
  track.listeners = tables.append(track.listeners or {}, { listener })
end

---Rows from before the workload's start come with the time 0.
---@param data benchlua.ScannedSeries
---@param on_moment fun(time: number)? called before the first row of each later time
function samples.replay(data, on_moment)
  local followed = by_id(tables.filter(data.tracks, function(track) return track.listeners end))
  if not next(followed) then return end
  local before, now = 0.0, 0.0
  series.each(data, function(time, id, numbers, texts)
    if time > now then
      before, now = now, time
      if on_moment then on_moment(time) end
    elseif time <= 0 then
      if data.is_blank_before then return end
      time = 0.0
    end
    local track = followed[id]
    if not track then return end
    local from = track.reached or time == now and before or 0.0
    if time < from then return end
    track.reached = time
    local listeners = track.listeners
    for index = 1, #listeners do
      listeners[index](time, from, numbers, texts)
    end
  end)
end

return samples
