-- A test of pairs that stays valid however often it is asked, as more pairs come in.
--
-- The order within a pair is left to chance. So if the new side is truly worse by some shift, each
-- pair is as likely to lie above that shift as below it, whatever the machine does, and no way of
-- betting on one of the two can expect to gain. The chance that bets which begin with 1 ever reach
-- 1 / tail is at most `tail` (Ville's inequality). If they do, the true shift is another.

local paired = require "benchlua.measure.paired"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local sequential = {}

---A pair counts half if other tasks took this much more of the CPUs during one of its runs.
local UNEVEN_LOAD = 0.05

---It also counts half if its two runs together are this much worse than the best pair so far.
local SLOW_MACHINE = 0.2

---This bet stakes all on every pair. With a third of the money, it ends the test soonest where the
---pairs all agree.
local BOLD = { money = 1 / 3, share = 1, scale = 0, weight = "equal" }

---Each bet stakes a `share` of what it has, times the pair's `weight` of that name. One with a
---`scale` stakes less on a pair that is nearer to the shift than that. None of these tells which
---side was worse, so the bets stay fair. tests/bench/pairs.lua shows their power.
local BETS = { BOLD }
for _, weight in ipairs { "equal", "even", "calm" } do
  for _, share in ipairs { 0.45, 0.8 } do
    for _, scale in ipairs { 0, 0.03 } do
      table.insert(
        BETS,
        { money = (1 - BOLD.money) / 12, share = share, scale = scale, weight = weight }
      )
    end
  end
end

---So many halvings find an end of the interval to nine digits.
local HALVINGS = 30

---A cost is the logarithm of a value, with the sign that makes more worse. If not all values are
---positive, it is the value in units of the old median. A shift is the new cost less the old one.
---@class benchlua.PairedTest
---@field shifts number[] one for each pair
---@field unevenness number[] the difference in other tasks' share of the CPUs between its two runs
---@field shift number? the median of the shifts, in which uneven pairs count less
---@field unit number? absent for logarithms
---@field package sign number
---@field package weights table<"equal"|"even"|"calm", number>[]
---@field package tail number
local Test = {}
Test.__index = Test

---@private
---@param side 1|-1
function Test:rules_out(shift, side)
  local money = 0
  for _, bet in ipairs(BETS) do
    local growth = 0
    for index, own in ipairs(self.shifts) do
      local gap, stake = side * (own - shift), bet.share * self.weights[index][bet.weight]
      if gap ~= 0 then
        growth = growth + math.log(1 + stake * gap / math.max(math.abs(gap), bet.scale))
      end
    end
    money = money + bet.money * math.exp(growth)
  end
  return money * self.tail >= 1
end

---@param shift number
---@return boolean # whether the true shift is clearly larger
function Test:is_above(shift) return (self.shift or shift) > shift and self:rules_out(shift, 1) end

---@param shift number
---@return boolean
function Test:is_below(shift) return (self.shift or shift) < shift and self:rules_out(shift, -1) end

---@param loss number the share by which the new side is worse
---@return number shift
function Test:shift_of(loss)
  return self.unit and loss or self.sign * math.log(math.max(1 + self.sign * loss, 1e-9))
end

---@param shift number? by default the median
---@return number # the share by which the new side is worse
function Test:loss(shift)
  shift = shift or self.shift
  return self.unit and shift or self.sign * (math.exp(self.sign * shift) - 1)
end

---Whether more pairs would change no answer: the loss is on one side of the limit. With no limit,
---it is beyond the precision, or known to within that.
---@param limit number?
---@param precision number
---@return boolean
function Test:is_clear(limit, precision)
  if not self.shift then return false end
  local margin = self:shift_of(limit or precision)
  if self:is_above(margin) or self:is_below(limit and margin or -margin) then return true end
  return not limit and self:is_above(self.shift - margin) and self:is_below(self.shift + margin)
end

---@private
function Test:edge(side)
  local sorted = stats.sorted(self.shifts)
  local outer, inner = (side == 1 and sorted[1] or sorted[#sorted]) - side, self.shift
  if not self:rules_out(outer, side) then return nil end
  for _ = 1, HALVINGS do
    local middle = (outer + inner) / 2
    if self:rules_out(middle, side) then
      outer = middle
    else
      inner = middle
    end
  end
  return outer
end

---@return number # new ÷ old; or with a `unit`, new - old
---@return benchlua.Interval? # it holds the truth at every look; nil with too few pairs
---@return benchlua.Interval? # the same, of the loss
function Test:estimate()
  local function shown(shift)
    return self.unit and self.sign * shift * self.unit or math.exp(self.sign * shift)
  end
  local low, high = self:edge(1), self:edge(-1)
  if not (low and high) then return shown(self.shift) end
  return shown(self.shift),
    stats.sorted { shown(low), shown(high) },
    { self:loss(low), self:loss(high) }
end

---@param tail number
---@return integer # the pairs that always give an interval
function sequential.fewest(tail) return math.ceil(math.log(1 / (tail * BOLD.money), 2)) end

local function other_load(run)
  local metrics = run.metrics or {}
  return (metrics["cpu.others"] or 0) / math.max(1, metrics["cpu.allowed"] or 1)
end

---Each value stands at the middle of its weight, so equal weights give the usual median.
local function weighted_median(values, weight_of)
  local order = tables.map(values, function(_, index) return index end)
  table.sort(order, function(a, b) return values[a] < values[b] end)
  local place, last, last_place = -tables.sum(order, weight_of) / 2, nil, 0
  for _, index in ipairs(order) do
    local value, middle = values[index], place + weight_of(index) / 2
    if middle >= 0 then
      return last and value - (value - last) * middle / (middle - last_place) or value
    end
    place, last, last_place = place + weight_of(index), value, middle
  end
end

---@param goal benchlua.Objective
---@param old_runs benchlua.Run[]
---@param new_runs benchlua.Run[] each is paired with the old one of its round
---@param tail number the chance that each end of the interval may have of ever being passed
---@return benchlua.PairedTest
function sequential.of(goal, old_runs, new_runs, tail)
  local couples, olds, least = paired.values(goal, new_runs, old_runs), {}, math.huge
  for index, pair in ipairs(couples) do
    olds[index], least = pair[2], math.min(least, pair[1], pair[2])
  end
  local self = { tail = tail, shifts = {}, unevenness = {}, weights = {} }
  local size = least <= 0 and math.abs(stats.median(olds) or 0) or nil
  self.sign, self.unit = goal.direction == "maximize" and -1 or 1, size == 0 and 1 or size
  local function cost(value) return self.sign * (self.unit and value / self.unit or math.log(value)) end
  local best = math.huge
  for index, pair in ipairs(couples) do
    local new, old = cost(pair[1]), cost(pair[2])
    local unevenness = math.abs(other_load(pair.runs[1]) - other_load(pair.runs[2]))
    best = math.min(best, (old + new) / 2)
    local uneven, slow = unevenness / UNEVEN_LOAD, ((old + new) / 2 - best) / SLOW_MACHINE
    self.shifts[index], self.unevenness[index] = new - old, unevenness
    self.weights[index] =
      { equal = 1, even = 1 / (1 + uneven ^ 2), calm = 1 / (1 + uneven ^ 2 + slow ^ 2) }
  end
  self.shift = weighted_median(self.shifts, function(index) return self.weights[index].even end)
  return setmetatable(self, Test)
end

return sequential
