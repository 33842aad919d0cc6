-- Finds the best count without trying all. It begins with a part of the survey, a coarse grid of
-- counts. It then tries the survey's points around those that do well, and last halves the gaps
-- that may hide a better answer. It can miss a narrow peak between two ordinary counts.

local gaps = require "benchlua.strategy.search.gaps"
local grid = require "benchlua.model.grid"
local json = require "benchlua.base.json"
local point = require "benchlua.model.point"
local stats = require "benchlua.base.stats"
local survey = require "benchlua.strategy.search.survey"
local tables = require "benchlua.base.tables"

local search = {}

---The search spreads from this many points at most, if they are within this share of the best.
local SEEDS, PROMISING = 3, 0.15

---The most counts to try along one line, besides the survey's.
local MOST_NEW = 10

---A new count is tried if it may beat the best by this share, or be as good with this many times
---fewer workers than the winner.
local LEAST_GAIN, FEWER = 0.03, 1.12

---The places at which a gap's promise is judged, as shares of the way through it.
local PROBES = { 0.25, 0.5, 0.75, 0.9 }

---A gap is divided at the roundest count within this part of it.
local MIDDLE = { from = 0.35, to = 0.65 }

---@class benchlua.SearchRecord one combination of the other axes, as state.json holds it
---@field params benchlua.Params the other axes
---@field steps integer[][] the new counts of each round that had any
---@field finalists integer[]? the counts that have a result; absent if the search was cut short

---@class benchlua.Search
---@field first benchlua.Params[] the points that it begins with
---@field private plan benchlua.StoredPlan
---@field package axes benchlua.Axis[] those that are searched
---@field private survey benchlua.Survey
---@field package sign integer 1 if higher values are better, else -1
local Search = {}
Search.__index = Search

---Whether two points are a step apart: in one choice that is no count, or by a factor of two at
---most in each count and in their product.
---@private
function Search:is_near(a, b)
  local function within_two(x, y) return x <= 2 * y and y <= 2 * x end
  local is_count = tables.set(grid.count_axes(self.plan))
  local is_choice = tables.set(self.plan.choose or {})
  local counts, choices = 0, 0
  for name, value in pairs(a) do
    if value ~= b[name] then
      if is_count[name] and within_two(value, b[name]) then
        counts = counts + 1
      elseif is_choice[name] then
        choices = choices + 1
      else
        return false
      end
    end
  end
  if choices > 0 then return choices == 1 and counts == 0 end
  return within_two(grid.count(self.plan, a), grid.count(self.plan, b))
end

---The logarithm of throughput. A value that is not above zero has none.
---@private
function Search:level(params, value)
  if not value or value <= 0 then return nil end
  return self.sign * math.log(value / grid.work(self.plan, params))
end

---The points of the survey around the winner and the best few.
---@private
function Search:spread(race)
  local function level(entrant) return self:level(entrant.params, entrant.median) or -math.huge end
  local top = level(race.standing.best)
  local good = tables.filter(
    race.standing.points,
    function(it) return level(it) > top - PROMISING end
  )
  table.sort(good, function(a, b)
    if level(a) ~= level(b) then return level(a) > level(b) end
    return a.key < b.key
  end)
  local seeds = tables.append({ race.winner, race.standing.best }, tables.first(good, SEEDS))
  return tables.filter(self.survey.points, function(params)
    return tables.find(seeds, function(seed) return self:is_near(seed.params, params) end)
  end)
end

---Whether some count in a gap may be clearly better than the best, or take the winner's place with
---clearly fewer workers.
---@private
function Search:is_promising(gap, at, standing)
  local winner, best = standing.winner, standing.best
  local own, top = self:level(winner.params, winner.median), self:level(best.params, best.median)
  if not (own and top) then -- without levels, only the gaps beside the winner are tried
    local function is_winner(mark) return point.key(at(mark.count)) == winner.key end
    return is_winner(gap.low) or is_winner(gap.high)
  end
  return tables.find(PROBES, function(share)
    local params, level = at(gap:count_at(share)), gap:ceiling(gap:count_at(share))
    if not level then return false end
    local is_fewer = FEWER * grid.count(self.plan, params) <= winner.count
    local is_better = level > (self.plan.min_efficiency and own or top) + LEAST_GAIN
    local value = math.exp(self.sign * level) * grid.work(self.plan, params)
    return (is_fewer or is_better) and standing:would_change(params, value)
  end)
end

---The roundest count near the middle of a gap, since programs tend to do best at those. One that
---fills whole parts of the machine comes first, and then one that can be halved most often.
---@private
function Search:middle(gap, at)
  local first = math.max(gap.low.count + 1, math.floor(gap:count_at(MIDDLE.from) + 0.5))
  local last = math.min(gap.high.count - 1, math.floor(gap:count_at(MIDDLE.to) + 0.5))
  local found, top = nil, 0
  for count = math.min(first, gap.high.count - 1), math.max(last, gap.low.count + 1) do
    local workers = grid.count(self.plan, at(count))
    local function is_filled(edge) return edge > 2 and workers % edge == 0 end
    local roundness = (count & -count) * (tables.find(self.survey.edges, is_filled) and count or 1)
    local score = roundness - math.abs(count - gap:count_at(0.5)) / gap.high.count
    if score > top and self.survey.allows(at(count)) then
      found, top = at(count), score
    end
  end
  return found
end

---New points between those on the line through a point along an axis.
---@private
function Search:refine(race, through, name)
  local line, marks, room = point.key(through.params, name), {}, MOST_NEW
  local function at(count) return tables.merge(through.params, { [name] = count }) end
  for _, entrant in ipairs(race.entrants) do
    if entrant.first_round and point.key(entrant.params, name) == line then
      local level = self:level(entrant.params, not entrant.breaks_limit and entrant.median)
      marks[#marks + 1] = { count = entrant.params[name], level = level }
      room = room - (self.survey.has[entrant.key] and 0 or 1)
    end
  end
  table.sort(marks, function(a, b) return a.count < b.count end)
  local found = tables.map(
    gaps.between(marks),
    function(gap) return self:is_promising(gap, at, race.standing) and self:middle(gap, at) or nil end
  )
  return tables.first(found, room)
end

---The points that a race should try next.
---@param race benchlua.Race
---@return benchlua.Params[]
function Search:propose(race)
  local known = tables.set(tables.map(race.entrants, function(entrant) return entrant.key end))
  local function is_new(params) return not known[point.key(params)] end
  -- If all measured points break a limit, nothing tells where to look, so the whole survey runs.
  if not race.standing then
    return tables.filter(race.measured[1] and self.survey.points or {}, is_new)
  end
  local points = tables.filter(self:spread(race), is_new)
  if points[1] then return points end
  local best = race.standing.best
  for _, axis in ipairs(self.axes) do
    tables.append(points, self:refine(race, race.winner, axis.name))
    if point.key(best.params, axis.name) ~= point.key(race.winner.params, axis.name) then
      tables.append(points, self:refine(race, best, axis.name))
    end
  end
  return points
end

---What state.json says of the search, for each line along its first axis.
---@param entrants benchlua.Entrant[] those that were tried, in that order
---@param is_over boolean?
---@return benchlua.SearchRecord[]
function Search:records(entrants, is_over)
  local name = self.axes[1].name
  local function counts_of(group)
    return stats.sorted(tables.map(group, function(it) return it.params[name] end))
  end
  local function record_of(line)
    local rounds = tables.groups(line, function(it) return it.first_round end)
    local measured = tables.filter(line, function(it) return it.median end)
    local record = { params = tables.merge(line[1].params), steps = tables.map(rounds, counts_of) }
    record.params[name], record.finalists = nil, is_over and json.list(counts_of(measured)) or nil
    return record
  end
  local lines = tables.groups(entrants, function(it) return point.key(it.params, name) end)
  return json.list(tables.map(lines, record_of))
end

---The search begins with the whole line through each condition's smallest count, which gives the
---curve. Of every other line it takes the point that is most likely to be fast. It also takes any
---count that the user asked for.
---@package
function Search:first_points(machine)
  local plan, name, smallest, fullest = self.plan, self.axes[1].name, {}, {}
  local function count(params) return grid.count(plan, params) end
  local function keep_least(least, key, params, measure)
    if not least[key] or measure(params) < measure(least[key]) then least[key] = params end
  end
  local function distance(params) return survey.distance(count(params), machine) end
  for _, params in ipairs(self.survey.points) do
    keep_least(smallest, grid.condition(plan, params), params, count)
    keep_least(fullest, point.key(params, name), params, distance)
  end
  return tables.filter(self.survey.points, function(params)
    local line = point.key(params, name)
    local function asks_for(axis) return tables.has(axis.values, params[axis.name]) end
    return fullest[line] == params
      or line == point.key(smallest[grid.condition(plan, params)], name)
      or tables.find(self.axes, asks_for)
  end)
end

---@param experiment benchlua.Experiment whose plan has a search axis
---@return benchlua.Search
function search.new(experiment)
  local plan = experiment.plan
  local self = setmetatable({ plan = plan, survey = survey.of(plan, experiment.machine) }, Search)
  self.axes = tables.filter(plan.axes, function(axis) return axis.search end)
  self.sign = plan.objective.direction == "maximize" and 1 or -1
  self.first = self:first_points(experiment.machine)
  return self
end

return search
