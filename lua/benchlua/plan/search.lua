-- Finds the best count without trying all: a survey of the whole range, a few steps that try new
-- counts around the knee, and then the finalists. Each combination of the other axes has its own.

local json = require "benchlua.base.json"
local objective = require "benchlua.model.objective"
local point = require "benchlua.model.point"
local tables = require "benchlua.base.tables"

local search = {}

---The most steps after the survey, and the most counts that they try in all.
local REFINEMENTS, MOST_NEW = 3, 4

---Two counts whose ratio is under this have nothing between them that is worth a try.
local NARROW = 1.25

---@class benchlua.SearchRecord one combination of the other axes, as state.json holds it
---@field params benchlua.Params the other axes
---@field steps integer[][] the new counts of each step, the survey first
---@field finalists integer[]? absent if the budget ended the search before them

---@class benchlua.Search
---@field records benchlua.SearchRecord[]
---@field private experiment benchlua.Experiment
---@field private axis benchlua.Axis
---@field private median_of fun(params: benchlua.Params): number?
---@field private step integer
local Search = {}
Search.__index = Search

---@param plan benchlua.StoredPlan
---@return benchlua.Axis?
function search.axis(plan)
  return tables.find(plan.axes, function(axis) return axis.search end)
end

local function ascending(counts)
  counts = tables.keys(tables.set(counts))
  table.sort(counts)
  return json.list(counts)
end

---The ends of the range, the powers of two, and the counts at which the machine runs out.
local function survey(range, machine)
  local counts = { range.min, range.max, #machine.cpus, machine.cores }
  counts[#counts + 1] = machine.quota and math.ceil(machine.quota)
  for exponent = 0, 62 do
    counts[#counts + 1] = 1 << exponent
  end
  return ascending(tables.filter(counts, function(n) return n >= range.min and n <= range.max end))
end

---@param experiment benchlua.Experiment whose plan has a search axis
---@param median_of fun(params: benchlua.Params): number? of the runs so far, unless most failed
---@return benchlua.Search
function search.new(experiment, median_of)
  local axis = assert(search.axis(experiment.plan))
  local others = tables.filter(experiment.plan.axes, function(other) return other ~= axis end)
  local function blank(params) return { params = params, steps = json.list {} } end
  local records = tables.map(point.combinations(others), blank)
  local fields =
    { experiment = experiment, axis = axis, median_of = median_of, records = records, step = 0 }
  return setmetatable(fields, Search)
end

---@private
function Search:params(record, count)
  return tables.merge(record.params, { [self.axis.name] = count })
end

---The counts tried so far in order, each as { index, count, median }, and the two that lead.
---@private
function Search:standing(record)
  local counts = {}
  for _, step in ipairs(record.steps) do
    tables.append(counts, step)
  end
  local tried = tables.map(ascending(counts), function(count, index)
    local median = self.median_of(self:params(record, count))
    return { index = index, count = count, median = median }
  end)
  local measured = tables.filter(tried, function(entry) return entry.median end)
  return tried, objective.choose(self.experiment.plan.objective, measured)
end

---The gain from one count to another, and its slope, both in logarithms: a slope of 1 is ideal.
local function gain(goal, from, to)
  if not (from and to and (from.median or 0) > 0 and (to.median or 0) > 0) then return nil end
  local gained = math.log(to.median / from.median) * (goal.direction == "maximize" and 1 or -1)
  return gained, gained / math.log(to.count / from.count)
end

---What the gap after tried[index] can hide. A curve that only bends downward stays below the
---slopes that lead into the gap from either side. With no slope to go by, anything may be there.
---@return number earliest the least count that could be as good as `best`
---@return number peak the count at which those slopes meet
---@return number headroom the most that it could gain on `best`
local function prospect(goal, tried, index, best)
  local low, high = tried[index], tried[index + 1]
  local low_gain, high_gain = gain(goal, best, low), gain(goal, best, high)
  local width = math.log(high.count / low.count)
  if not (low_gain and high_gain) then
    return low.count, low.count * math.exp(width / 2), math.huge
  end
  local rise = select(2, gain(goal, tried[index - 1], low)) or 1
  -- Nothing lies beyond the range: a curve that has stopped rising may be falling steeply.
  local turned = high_gain < low_gain + objective.TOLERANCE
  local fall = select(2, gain(goal, high, tried[index + 2])) or turned and -1 or 0
  local climb = rise > 0 and math.max(0, -objective.TOLERANCE - low_gain) / rise or 0
  local meet = rise > fall and (high_gain - fall * width - low_gain) / (rise - fall) or width / 2
  -- A count right beside a measured one would only measure the noise.
  meet = math.max(0.2 * width, math.min(meet, 0.8 * width))
  local headroom = math.min(low_gain + rise * meet, high_gain - fall * (width - meet))
  return low.count * math.exp(climb), low.count * math.exp(meet), headroom
end

---A count worth trying in the gap after tried[index]: where a peak could hide beside the best, or
---where a clearly smaller count than the recommended one might do as well.
local function probe(goal, tried, index, best, recommended)
  local low, high = tried[index], tried[index + 1]
  if high.count - low.count < 2 or high.count < NARROW * low.count then return nil end
  local earliest, peak, headroom = prospect(goal, tried, index, best)
  local count
  if (low == best or high == best) and headroom > objective.TOLERANCE then
    count = peak
  elseif high == recommended and high.count >= NARROW * earliest then
    count = math.max(math.sqrt(1.0 * low.count * high.count), earliest)
  end
  return count and math.max(low.count + 1, math.min(math.floor(count + 0.5), high.count - 1))
end

---@private
function Search:refine(record)
  local tried, best, recommended = self:standing(record)
  local left, counts = MOST_NEW - (#tried - #record.steps[1]), json.list {}
  for index = 1, best and #tried - 1 or 0 do
    local count = probe(self.experiment.plan.objective, tried, index, best, recommended)
    if #counts < left then counts[#counts + 1] = count end
  end
  return counts
end

---The points of the next step; none when the search has narrowed down all it can.
---@return benchlua.Params[]
function Search:next_step()
  self.step = self.step + 1
  local points = {}
  for _, record in ipairs(self.step <= 1 + REFINEMENTS and self.records or {}) do
    local counts = self.step == 1 and survey(self.axis.search, self.experiment.machine)
      or self:refine(record)
    if counts[1] then table.insert(record.steps, counts) end
    for _, count in ipairs(counts) do
      points[#points + 1] = self:params(record, count)
    end
  end
  return points
end

---The best count, the recommended one with its neighbors, and the smallest, for the speedup.
---@return benchlua.Params[]
function Search:finalists()
  local points = {}
  for _, record in ipairs(self.records) do
    local tried, best, recommended = self:standing(record)
    local counts = {}
    for _, entry in ipairs(tried) do
      if
        entry.median
        and (#counts == 0 or entry == best or math.abs(entry.index - recommended.index) <= 1)
      then
        counts[#counts + 1] = entry.count
        points[#points + 1] = self:params(record, entry.count)
      end
    end
    record.finalists = json.list(counts)
  end
  return points
end

---A guess at what is to come, for the progress line.
---@return integer new_points of later steps
---@return integer finalists
function Search:outlook()
  return #self.records * math.max(0, REFINEMENTS - self.step), #self.records * 4
end

return search
