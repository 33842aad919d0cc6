-- Finds the best count without trying all: a survey of the whole range, a few steps that try new
-- counts around the knee, and then the finalists. Each combination of the other axes has its own.

local json = require "benchlua.base.json"
local objective = require "benchlua.base.objective"
local point = require "benchlua.base.point"
local tables = require "benchlua.base.tables"

local search = {}

---Steps after the survey.
local REFINEMENTS = 3

---Two counts whose ratio is under this have nothing between them that is worth a try.
local NARROW = 1.2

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
---@param median_of fun(params: benchlua.Params): number? of the runs so far
---@return benchlua.Search
function search.new(experiment, median_of)
  local axis = assert(search.axis(experiment.plan))
  local others = tables.filter(experiment.plan.axes, function(other) return other ~= axis end)
  local records = tables.map(
    point.combinations(others),
    function(params) return { params = params, steps = json.list {} } end
  )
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
  local tried = tables.map(
    ascending(counts),
    function(count, index)
      return { index = index, count = count, median = self.median_of(self:params(record, count)) }
    end
  )
  local measured = tables.filter(tried, function(entry) return entry.median end)
  return tried, objective.choose(self.experiment.plan.objective, measured)
end

---The gain from one count to another, and its slope, both in logarithms: a slope of 1 is ideal.
local function gain(goal, from, to)
  if not (from and to and (from.median or 0) > 0 and (to.median or 0) > 0) then return nil end
  local gained = math.log(to.median / from.median) * (goal.direction == "maximize" and 1 or -1)
  return gained, gained / math.log(to.count / from.count)
end

---The most that a count between tried[index] and the next could gain on `best`, if the curve only
---bends downward: it stays below the slopes that lead into the gap from either side.
local function headroom(goal, tried, index, best)
  local low, high = tried[index], tried[index + 1]
  local low_gain, high_gain = gain(goal, best, low), gain(goal, best, high)
  if not (low_gain and high_gain) then return math.huge end
  local rise = select(2, gain(goal, tried[index - 1], low)) or 1
  local fall = select(2, gain(goal, high, tried[index + 2])) or 0
  local half = math.log(high.count / low.count) / 2
  return math.min(low_gain + rise * half, high_gain - fall * half)
end

---New counts: one below the recommended, which might do as well with less, and one on each side
---of the best where a peak could hide.
---@private
function Search:refine(record)
  local goal = self.experiment.plan.objective
  local tried, best, recommended = self:standing(record)
  local counts = {}
  for index = 1, best and #tried - 1 or 0 do
    local low, high = tried[index], tried[index + 1]
    local wide = high.count - low.count > 1 and high.count > NARROW * low.count
    local at_peak = low == best or high == best
    if
      wide
      and (
        high == recommended
        or at_peak and headroom(goal, tried, index, best) > objective.TOLERANCE
      )
    then
      local middle = math.floor(math.sqrt(1.0 * low.count * high.count) + 0.5)
      counts[#counts + 1] = math.max(low.count + 1, math.min(middle, high.count - 1))
    end
  end
  return json.list(counts)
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
