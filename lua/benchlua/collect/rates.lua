-- Counters as rates, for collectors.

local core = require "benchlua.core"
local tables = require "benchlua.base.tables"

local rates = {}

---Keeps readings, so as to compare each with one that is old enough.
---@param span number the least seconds between the two
---@return fun(reading: any, now: number): any, number # the earlier reading or nil, and its age
function rates.window(span)
  local oldest ---@type table
  local newest ---@type table?
  return function(reading, now)
    local entry = { reading = reading, time = now, next = false }
    if newest then newest.next = entry end
    oldest, newest = oldest or entry, entry
    while oldest.next and oldest.next ~= entry and now - oldest.next.time >= span do
      local passed = oldest --[[@as table]]
      oldest = passed.next --[[@as table]]
      passed.next = false -- or a dead entry would keep all later ones alive
    end
    local age = now - oldest.time
    return age > 0 and age >= span and oldest.reading or nil, age
  end
end

---@class benchlua.Rates
---@field private earlier function
---@field private wraps table<string, integer>
---@field private first table<string, number>?
---@field private last table<string, number>
---@field private began number
---@field private ended number
local Rates = {}
Rates.__index = Rates

local function increases(before, after, wraps, seconds)
  local found = {}
  for key, value in next, after do
    local increase = before[key] and value - before[key]
    if increase and increase < 0 then
      -- A counter that fell has wrapped if it was near its limit; else it was reset.
      local limit = wraps[key]
      increase = limit and -increase > limit // 2 and increase + limit
    end
    found[key] = increase and increase / seconds or nil
  end
  return found
end

---@param counters table<string, number>
---@param now number? when they were read
---@return table<string, any> # their increases a second; none at first, nor for one that fell
function Rates:update(counters, now)
  now = now or core.now()
  if not self.first then
    self.first, self.began = counters, now
  end
  self.last, self.ended = counters, now
  local before, seconds = self.earlier(counters, now)
  return before and increases(before, counters, self.wraps, seconds) or {}
end

---@return table<string, number> increases from the first update to the last
---@return number seconds between them
function Rates:total()
  if not self.first then return {}, 0 end
  return increases(self.first, self.last, self.wraps, 1), self.ended - self.began
end

---Turns counters into rates, by the time that really passed.
---`span` is the least time to take a rate over, for coarse counters; `wraps` gives their limits.
---@param options {span: number?, wraps: table<string, integer>?}?
---@return benchlua.Rates
function rates.new(options)
  options = options or {}
  local self = { earlier = rates.window(options.span or 0), wraps = options.wraps or {} }
  return setmetatable(self, Rates)
end

---@class benchlua.RatesById
---@field private options table?
---@field private ids string[]
---@field private rates table<string, benchlua.Rates>
---@field private time number?
local RatesById = {}
RatesById.__index = RatesById

function RatesById:add(id, counters)
  local own, zeros = rates.new(self.options), {}
  for key in pairs(counters) do
    zeros[key] = 0
  end
  if self.time then own:update(zeros, self.time) end
  self.ids[#self.ids + 1], self.rates[id] = id, own
  table.sort(self.ids)
end

---@param members table<string, table<string, number>> id -> counters; a new id counts from zero
---@return table[] # a row of rates for each, with its `id`
function RatesById:update(members)
  local rows, now = {}, core.now()
  for id, counters in next, members do
    if not self.rates[id] then self:add(id, counters) end
  end
  self.time = now
  for index = 1, #self.ids do
    local id = self.ids[index]
    if members[id] then
      rows[#rows + 1] = self.rates[id]:update(members[id], now)
      rows[#rows].id = id
    end
  end
  return rows
end

---@return table<string, number> increases summed over the members
---@return table<string, benchlua.Rates> members
function RatesById:total()
  local sums = {}
  for _, own in pairs(self.rates) do
    for key, increase in pairs((own:total())) do
      tables.add(sums, key, increase)
    end
  end
  return sums, self.rates
end

---Like `new`, for several series at once: disks, interfaces.
---@param options {span: number?, wraps: table<string, integer>?}?
---@return benchlua.RatesById
function rates.by_id(options)
  return setmetatable({ options = options, ids = {}, rates = {} }, RatesById)
end

return rates
