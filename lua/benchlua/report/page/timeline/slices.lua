-- Cuts a run's time into slices, and averages a collector's percentages over each.

local samples = require "benchlua.report.page.timeline.samples"

local slices = {}

---@class benchlua.Slices
---@field edges table<integer, number> when each slice ends, from index 0
---@field private holding table<number, integer> for each sample's time, the slice just before it
local Slices = {}
Slices.__index = Slices

---About `limit` slices at most. They end where samples do, so that none is cut in two.
---@param times number[] ascending and positive
---@param span number
---@param limit integer
---@return benchlua.Slices
function slices.cut(times, span, limit)
  local edges, holding, width = { [0] = 0 }, { [0] = 0 }, span / limit
  for _, time in ipairs(times) do
    local last = #edges
    local joins = #times > limit and last > 0 and time // width == edges[last] // width
    last = joins and last or last + 1
    edges[last], holding[time] = time, last
  end
  return setmetatable({ edges = edges, holding = holding }, Slices)
end

---A row covers the time since the row before it, and counts if it has the first of `columns`.
---@param tracks benchlua.Track[]
---@param columns string[]
---@return table<integer, number[]> # for each slice with a row, the mean of each column
function Slices:means(tracks, columns)
  local edges, sums, weights = self.edges, {}, {}
  for _, track in ipairs(tracks) do
    local from = track.since
    for _, row in ipairs(track.rows) do
      local slice = row.t > from and samples.number(row, columns[1]) and self.holding[row.t] or 0
      while slice > 0 and edges[slice] > from do
        local weight = math.min(row.t, edges[slice]) - math.max(from, edges[slice - 1])
        local sum = sums[slice] or {}
        for index = 1, #columns do
          local value = samples.number(row, columns[index]) or 0
          sum[index] = (sum[index] or 0)
            + weight * (value < 0 and 0 or value > 100 and 100 or value)
        end
        sums[slice], weights[slice] = sum, (weights[slice] or 0) + weight
        slice = slice - 1
      end
      from = row.t
    end
  end
  for slice, sum in pairs(sums) do
    for index = 1, #columns do
      sum[index] = sum[index] / weights[slice]
    end
  end
  return sums
end

return slices
