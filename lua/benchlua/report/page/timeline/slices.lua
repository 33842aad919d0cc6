-- Cuts a run's time into slices as its samples come, and averages percentages over each.

local slices = {}

---@class benchlua.Slices
---@field edges table<integer, number> when each slice ends, from index 0
---@field firsts number[] the time of each slice's first sample
---@field private width number seconds; 0 gives every sample a slice of its own
local Slices = {}
Slices.__index = Slices

---About `limit` slices at most. They end where samples do, so that none is cut in two.
---@param moments integer how many times there will be
---@param span number
---@param limit integer
---@return benchlua.Slices
function slices.new(moments, span, limit)
  local width = moments > limit and span / limit or 0
  return setmetatable({ edges = { [0] = 0.0 }, firsts = {}, width = width }, Slices)
end

---@param time number later than any before it
function Slices:reach(time)
  local last, width = #self.firsts, self.width
  if width == 0 or last == 0 or time // width ~= self.edges[last] // width then
    last = last + 1
    self.firsts[last] = time
  end
  self.edges[last] = time
end

---A row covers the time since the row before it, and counts if it has the first of `positions`.
---@param positions (integer|false)[] the columns; false for one that the collector lacks
---@return benchlua.Listener
---@return fun(): table<integer, number[]> finish gives each slice with a row its columns' means
function Slices:averager(positions)
  local edges, firsts, count, sums = self.edges, self.firsts, #positions, {}

  local function add(time, from, numbers)
    local slice = numbers[positions[1]] and #firsts or 0
    while slice > 0 and edges[slice] > from do
      local start, finish = edges[slice - 1], edges[slice]
      local weight = (time < finish and time or finish) - (from > start and from or start)
      if weight > 0 then
        local sum = sums[slice] or { weight = 0 }
        for index = 1, count do
          local value = numbers[positions[index]] or 0
          sum[index] = (sum[index] or 0)
            + weight * (value < 0 and 0 or value > 100 and 100 or value)
        end
        sums[slice], sum.weight = sum, sum.weight + weight
      end
      slice = slice - 1
    end
  end

  local function finish()
    for _, sum in pairs(sums) do
      for index = 1, count do
        sum[index] = sum[index] / sum.weight
      end
    end
    return sums
  end

  return add, finish
end

---When the collector looked next after `time`, unless that was within the same slice.
---@param time number of a sample
---@return number? # infinite if it never did
function Slices:next_look(time)
  for slice = #self.firsts, 1, -1 do
    if self.edges[slice] == time then return self.firsts[slice + 1] or math.huge end
  end
end

return slices
