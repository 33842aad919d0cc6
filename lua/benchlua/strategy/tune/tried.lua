-- The combinations that were tried under one set of conditions, and what their runs have shown.

local conduct = require "benchlua.model.conduct"
local constraints = require "benchlua.model.constraints"
local objective = require "benchlua.model.objective"
local paired = require "benchlua.measure.paired"
local point = require "benchlua.model.point"
local rivals = require "benchlua.model.rivals"
local stats = require "benchlua.base.stats"
local status = require "benchlua.model.status"
local suspicion = require "benchlua.model.suspicion"
local tables = require "benchlua.base.tables"
local tuning = require "benchlua.measure.tuning"

local tried = {}

---Only so many of the latest runs tell how long the next will take, as the machine may change.
local RECENT = 3

---@class benchlua.Combination
---@field params benchlua.Params
---@field conduct benchlua.Conduct
---@field whole_runs benchlua.Run[]
---@field sorted number[] the objective's values
---@field median number?
---@field wall number? of a usual run
---@field excess number? the share by which it breaks its limits; below 0 if it keeps them
---@field objection benchlua.Objection?

---@class benchlua.TriedSet
---@field all benchlua.Combination[] in the order of their first runs
---@field searched integer how many of them the search has chosen, with the baseline
---@field package plan benchlua.StoredPlan
---@field package by_key table<string, benchlua.Combination>
---@field package failed_builds table<string, true>
---@field package set_up number seconds, for all of them
local Tried = {}
Tried.__index = Tried

---A run that lacks a limit's metric counts as 100% over it.
local function excess_of(plan, run)
  local worst
  for _, limit in ipairs(constraints.of(plan)) do
    local value = objective.of(limit, run)
    local over = value and (limit.direction == "at_most" and 1 or -1) * (value - limit.limit)
    local share = over and over / (limit.limit ~= 0 and math.abs(limit.limit) or 1) or 1
    worst = math.max(worst or share, share)
  end
  return worst
end

local function add_whole_run(plan, own, run)
  table.insert(own.whole_runs, run)
  local function value_of(each) return objective.of(plan.objective, each) end
  own.sorted = stats.sorted(tables.map(own.whole_runs, value_of))
  own.median = stats.median(own.sorted)
  -- The lower median, as the first of two runs may have met cold caches.
  local latest = tables.last(own.whole_runs, RECENT)
  local walls = stats.sorted(tables.map(latest, function(each) return each.wall end))
  own.wall = walls[(#walls + 1) // 2]
  local excess = run.status == "ok" and excess_of(plan, run)
  if excess then own.excess = math.max(own.excess or excess, excess) end
end

---@param run benchlua.Run
function Tried:add(run)
  local plan, own = self.plan, self:at(run.params)
  if not own then
    own =
      { params = run.params, conduct = conduct.new(plan, run.params), whole_runs = {}, sorted = {} }
    self.by_key[own.conduct.key] = own
    table.insert(self.all, own)
    if run.stage == "search" or run.stage == "baseline" then self.searched = self.searched + 1 end
  end
  own.conduct:add(run)
  if status.is_whole(run) then add_whole_run(plan, own, run) end
  if run.ruled_out == "build" then
    self.failed_builds[point.key_on(run.params, plan.build_axes)] = true
  end
  self.set_up, own.objection = self.set_up + (run.set_up or 0), tuning.objection(plan, own)
end

---Looks for results that are too good to be true, which only others can show.
function Tried:review()
  suspicion.judge(self.plan, tables.map(self.all, function(own) return own.conduct end))
  for _, own in ipairs(self.all) do
    own.objection = tuning.objection(self.plan, own)
  end
end

---@param params benchlua.Params
---@return benchlua.Combination?
function Tried:at(params) return self.by_key[point.key(params)] end

---@param params benchlua.Params
---@return boolean # whether its build is known to fail
function Tried:cannot_build(params)
  return next(self.failed_builds) ~= nil
    and self.failed_builds[point.key_on(params, self.plan.build_axes)] == true
end

---@param among benchlua.Combination[]? all
---@return benchlua.Combination? # the one with the best median, of those that could be recommended
function Tried:best(among)
  local best
  for _, own in ipairs(among or self.all) do
    local is_better = not own.objection
      and (not best or paired.lead(self.plan.objective, own.median, best.median) > 0)
    if is_better then best = own end
  end
  return best
end

---@return number # a run's standard deviation, as a share
function Tried:noise()
  return rivals.noise(tables.filter(self.all, function(own) return own.sorted[2] end))
end

---@return number # the seconds that a new combination takes for its build, on average
function Tried:building() return self.set_up / math.max(1, #self.all) end

---@param plan benchlua.StoredPlan
---@return benchlua.TriedSet
function tried.new(plan)
  local self = { plan = plan, all = {}, by_key = {}, failed_builds = {}, searched = 0, set_up = 0 }
  return setmetatable(self, Tried)
end

return tried
