-- Finds the open combination with the highest score, by looking at a bounded number of them. A
-- combination is *open* if `where` keeps it and it was not tried.

local space = require "benchlua.strategy.tune.search.space"
local tables = require "benchlua.base.tables"

local choice = {}

---How many open picks are scored, of those drawn from everywhere and of those near good trials.
local DRAWS, VARIATIONS = 100, 100

---For each open pick that is wanted, so many are drawn at most.
local TRIES_EACH = 20

---So many of the best picks are then improved, one knob at a time, for at most so many steps.
local CLIMBS, STEPS = 3, 10

---No climb goes on beyond so many scored picks, which bounds the time however long the knobs are.
local MOST_SCORED = 1200

---When nothing open has turned up, so many more are looked at. A smaller space is seen whole.
local LAST_RESORT = 300000

---@class benchlua.Choosing
---@field space benchlua.Space
---@field random benchlua.Random
---@field is_open fun(pick: benchlua.Pick): boolean it is kept, and was not tried
---@field score fun(pick: benchlua.Pick): number

---@class benchlua.Candidates: benchlua.Choosing
---@field scores table<string, number|false> false for a closed pick
---@field open {pick: benchlua.Pick, score: number}[]
local Candidates = {}
Candidates.__index = Candidates

function Candidates:consider(pick)
  local key = space.key(pick)
  if self.scores[key] == nil then
    self.scores[key] = self.is_open(pick) and self.score(pick)
    if self.scores[key] then table.insert(self.open, { pick = pick, score = self.scores[key] }) end
  end
  return self.scores[key]
end

function Candidates:gather(count, make)
  local enough = #self.open + count
  for _ = 1, math.min(count * TRIES_EACH, self.space.size) do
    self:consider(make())
    if #self.open == enough then break end
  end
end

function Candidates:climb(pick, score)
  for _ = 1, STEPS do
    local from = pick
    for _, neighbor in ipairs(self.space:neighbors(from)) do
      local other = self:consider(neighbor)
      if other and other > score then
        pick, score = neighbor, other
      end
    end
    if pick == from or #self.open >= MOST_SCORED then break end
  end
end

---Takes the best one out of the list.
function Candidates:take()
  local best = 1
  for index, candidate in ipairs(self.open) do
    if candidate.score > self.open[best].score then best = index end
  end
  return table.remove(self.open, best)
end

---One of the anchors with some knobs changed. The powers favour the first anchors and few changes.
local function near(choosing, anchors)
  local random = choosing.random
  local anchor = anchors[1 + math.floor(#anchors * random:uniform() ^ 4)]
  return choosing.space:vary(anchor, 1 + math.floor(#anchor * random:uniform() ^ 2), random)
end

local function any_open(choosing, anchors)
  local all, random = choosing.space, choosing.random
  local pick = all:draw(random)
  for step = 1, math.min(all.size, LAST_RESORT) do
    if choosing.is_open(pick) then return pick end
    pick = all.size <= LAST_RESORT and all:after(pick)
      or step % 2 == 0 and anchors[1] and near(choosing, anchors)
      or all:draw(random)
  end
end

local function candidates_for(choosing)
  return setmetatable(tables.merge(choosing, { scores = {}, open = {} }), Candidates)
end

---The best of a few draws. Unlike `choice.best`, it does not climb to the ends of the ranges.
---@param choosing benchlua.Choosing
---@param anchors benchlua.Pick[] near which more is likely to be kept
---@return benchlua.Pick? # nil if nothing open was found
function choice.drawn(choosing, anchors)
  local candidates = candidates_for(choosing)
  candidates:gather(DRAWS, function() return choosing.space:draw(choosing.random) end)
  return candidates.open[1] and candidates:take().pick or any_open(choosing, anchors)
end

---@param choosing benchlua.Choosing
---@param anchors benchlua.Pick[] the trials, best first; not empty
---@return benchlua.Pick? # nil if nothing open was found
function choice.best(choosing, anchors)
  local candidates = candidates_for(choosing)
  candidates:gather(DRAWS, function() return choosing.space:draw(choosing.random) end)
  candidates:gather(VARIATIONS, function() return near(choosing, anchors) end)
  for _, neighbor in ipairs(choosing.space:neighbors(anchors[1])) do
    candidates:consider(neighbor)
  end
  local starts = {}
  for index = 1, CLIMBS do
    starts[index] = candidates:take()
  end
  for _, start in ipairs(starts) do
    table.insert(candidates.open, start)
    candidates:climb(start.pick, start.score)
  end
  return candidates.open[1] and candidates:take().pick or any_open(choosing, anchors)
end

return choice
