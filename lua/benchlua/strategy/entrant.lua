-- One point in a race, and what its runs have shown so far.

local conduct = require "benchlua.model.conduct"
local constraints = require "benchlua.model.constraints"
local objective = require "benchlua.model.objective"
local stats = require "benchlua.base.stats"
local status = require "benchlua.model.status"
local tables = require "benchlua.base.tables"

local entrant = {}

---A point is given up after this many runs in a row with no result.
local HOPELESS = 10

---@class benchlua.Entrant
---@field params benchlua.Params
---@field key string
---@field race benchlua.Race
---@field count number of workers; 1 with no count axis
---@field sorted number[] the objective's values
---@field median number? absent unless most runs went well
---@field conduct benchlua.Conduct
---@field bound number? the longest that a run went on before it was cut off
---@field runs integer those that came to their own end
---@field seconds number their wall time
---@field first_round integer? absent until it has been tried
---@field breaks_limit boolean? of `at_most` or `at_least`, so it cannot win
---@field may_keep_limits boolean? it has too few runs to tell that it keeps them
---@field private goal benchlua.Objective
---@field private limited {constraint: benchlua.Constraint, sorted: number[]}[]
---@field private ok_runs integer
---@field private misses integer runs since the last result
local Entrant = {}
Entrant.__index = Entrant

---A point may have many thousands of runs, so its values are not sorted anew after each.
local function insert_sorted(list, value)
  local low, high = 1, #list + 1
  while low < high do
    local middle = (low + high) // 2
    if list[middle] <= value then
      low = middle + 1
    else
      high = middle
    end
  end
  table.insert(list, low, value)
end

---@private
function Entrant:judge_limits(run)
  self.breaks_limit, self.may_keep_limits, self.ok_runs = false, true, self.ok_runs + 1
  for _, metric in ipairs(self.limited) do
    local value = objective.of(metric.constraint --[[@as table]], run)
    if value then insert_sorted(metric.sorted, value) end
    local reading = constraints.read(metric.constraint, metric.sorted, self.ok_runs)
    self.breaks_limit = self.breaks_limit or not reading.kept
    self.may_keep_limits = self.may_keep_limits and (reading.kept or reading.in_doubt)
  end
end

---The runs of other points can make this one suspect, so the race calls this too.
function Entrant:update_median()
  local counts = self.sorted[1] and self.conduct:is_dependable()
  self.median = counts and stats.quantile(self.sorted, 0.5) or nil
end

---@param run benchlua.Run
function Entrant:add(run)
  self.conduct:add(run)
  self.first_round = self.first_round or run.round
  if not status.is_whole(run) then
    self.bound = math.max(self.bound or 0, run.bound)
    return
  end
  local value = objective.of(self.goal, run)
  if value then insert_sorted(self.sorted, value) end
  if run.status == "ok" then self:judge_limits(run) end
  self.misses = value and 0 or self.misses + 1
  self.runs, self.seconds = self.runs + 1, self.seconds + (run.wall or 0)
  self:update_median()
end

---@return number? # the mean wall time of a whole run
function Entrant:wall() return self.runs > 0 and self.seconds / self.runs or nil end

---@return boolean
function Entrant:is_hopeless() return self.misses >= HOPELESS end

---Half the interval's width, as a share of the median; infinite while there is no interval.
---@param comparisons integer
---@return number
function Entrant:half_width(comparisons)
  local interval = stats.interval(self.sorted, comparisons)
  if not interval then return math.huge end
  local half = (interval[2] - interval[1]) / 2
  return half > 0 and half / math.abs(stats.quantile(self.sorted, 0.5)) or 0
end

---@param plan benchlua.StoredPlan
---@param params benchlua.Params
---@param race benchlua.Race
---@return benchlua.Entrant
function entrant.new(plan, params, race)
  local self = { params = params, race = race, conduct = conduct.new(plan, params) }
  self.key, self.count = self.conduct.key, self.conduct.count
  local function blank(constraint) return { constraint = constraint, sorted = {} } end
  self.goal, self.sorted, self.limited = plan.objective, {}, tables.map(constraints.of(plan), blank)
  self.runs, self.seconds, self.ok_runs, self.misses = 0, 0, 0, 0
  return setmetatable(self, Entrant)
end

return entrant
