-- Proposes which combinations of knobs to try. The first few are spread out, and each later one is
-- what a model of the trials expects most from. The same trials and seed give the same proposals.

local choice = require "benchlua.strategy.tune.search.choice"
local model = require "benchlua.strategy.tune.search.model"
local random = require "benchlua.base.random"
local scale = require "benchlua.strategy.tune.search.scale"
local space = require "benchlua.strategy.tune.search.space"
local tables = require "benchlua.base.tables"

local search = {}

---@class benchlua.SearchEntry
---@field params benchlua.Params
---@field cost number? lower is better, and it may have either sign
---@field failed boolean? it crashed, timed out, did not build or gave a wrong result
---@field excess number? how far it broke a limit, relative to that; 0 or below is the margin kept

---@class benchlua.SearchOptions
---@field knobs {name: string, values: benchlua.Value[]}[]
---@field seed integer
---@field keeps (fun(params: benchlua.Params): any)? its answers may change between calls

---@class benchlua.KnobSearch
---@field private space benchlua.Space
---@field private seed integer
---@field private keeps (fun(params: benchlua.Params): any)?
local Search = {}
Search.__index = Search

---An excess over a tiny limit can overflow, and the model needs a finite number.
local MOST_EXCESS = 1e9

---@param options benchlua.SearchOptions
---@return benchlua.KnobSearch
function search.new(options)
  local self = { space = space.new(options.knobs), seed = options.seed, keeps = options.keeps }
  return setmetatable(self, Search)
end

---@return benchlua.Observation[]
local function trials_of(all, tried)
  return tables.map(tried, function(entry, order)
    local trial =
      { pick = all:pick(entry.params), order = order, failure = entry.failed and 1 or -1 }
    if entry.failed then return trial end
    trial.cost = entry.cost
    trial.excess = entry.excess and math.max(-MOST_EXCESS, math.min(entry.excess, MOST_EXCESS))
    return trial
  end)
end

local function picks_of(trials)
  return tables.map(trials, function(trial) return trial.pick end)
end

---Chooses what has least in common with `picks`, which may grow between two choices.
local function spreading(choosing, picks)
  function choosing.score(pick)
    local likeness = 0
    for _, other in ipairs(picks) do
      local shared = 0
      for index = 1, #pick do
        if pick[index] == other[index] then shared = shared + 1 end
      end
      likeness = likeness + shared * shared
    end
    return -likeness
  end
  return function() return choice.drawn(choosing, picks) end
end

---Chooses what the model expects most from, beside what it has chosen already.
local function learning(choosing, trials)
  local learned = model.new(choosing.space, trials)
  local anchors = picks_of(learned.ranked[1] and learned.ranked or trials)
  local unknown = picks_of(tables.filter(trials, function(trial) return not trial.cost end))
  function choosing.score(pick) return learned:promise(pick) end
  return function()
    learned:expect_nothing(unknown)
    unknown = { choice.best(choosing, anchors) }
    return unknown[1]
  end
end

---Up to `count` combinations that are kept, differ, and were not tried. There are fewer only when
---no more can be found.
---@param tried benchlua.SearchEntry[] in the order of trying
---@param count integer
---@return benchlua.Params[]
function Search:propose(tried, count)
  local all, keeps, trials = self.space, self.keeps, trials_of(self.space, tried)
  local picks = picks_of(trials)
  local taken = tables.set(tables.map(picks, space.key))
  local function is_open(pick)
    if taken[space.key(pick)] then return false end
    return not keeps or keeps(all:params(pick)) and true or false
  end

  local choosing = { space = all, random = random.new(self.seed, #tried), is_open = is_open }
  local has_reading = tables.find(trials, function(trial) return trial.cost or trial.excess end)
  local choose = #trials >= scale.SPREAD_TRIALS and has_reading and learning(choosing, trials)
    or spreading(choosing, picks)
  local proposed = {}
  while #proposed < count do
    local pick = choose()
    if not pick then break end
    taken[space.key(pick)] = true
    table.insert(picks, pick)
    table.insert(proposed, all:params(pick))
  end
  return proposed
end

---The entries that have a cost and keep the limits, best first. The order is the model's, so that a
---lucky reading does not win.
---@generic Entry: benchlua.SearchEntry
---@param tried Entry[]
---@return Entry[]
function Search:ranked(tried)
  local learned = model.new(self.space, trials_of(self.space, tried))
  return tables.map(learned.ranked, function(trial) return tried[trial.order] end)
end

---@param tried benchlua.SearchEntry[] of which some have a cost
---@return fun(params: benchlua.Params): number # lower for a lower cost, but in no unit
function Search:estimator(tried)
  local learned = model.new(self.space, trials_of(self.space, tried))
  return function(params) return learned:estimate(self.space:pick(params)) end
end

return search
