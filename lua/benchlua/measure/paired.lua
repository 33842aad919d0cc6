-- Compares two points by the runs that share a round. Those ran close together and in random order,
-- so a drifting machine favours neither. The interval is that of the pairs' median, and assumes no
-- distribution of the noise.

local objective = require "benchlua.model.objective"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local paired = {}

---A confirmation may be doubled once, so its interval allows for being judged twice.
local LOOKS = 2

---Each interval needs `stats.FEWEST` pairs.
---@class benchlua.Paired
---@field pairs integer
---@field leads number[] of each pair, in the order of the runs
---@field lead number? their median
---@field lead_ci benchlua.Interval?
---@field gain number? how many times better, where all values are positive
---@field gain_ci benchlua.Interval?
---@field difference number? by how much better, in the objective's unit, where they are not
---@field difference_ci benchlua.Interval?

local function difference(goal, value, reference)
  return goal.direction == "maximize" and value - reference or reference - value
end

---Roughly the share by which `value` is better. Swapping the two changes only its sign.
---@param goal benchlua.Objective
---@param value number
---@param reference number
---@return number # the logarithm of their ratio, if both are positive
function paired.lead(goal, value, reference)
  if value == reference then return 0 end
  if value > 0 and reference > 0 then
    return difference(goal, math.log(value), math.log(reference))
  end
  return difference(goal, value, reference) / math.max(math.abs(value), math.abs(reference))
end

---@param goal benchlua.Objective
---@param runs benchlua.Run[] of one point
---@param reference_runs benchlua.Run[] of another
---@return {[1]: number, [2]: number, runs: benchlua.Run[]}[] # the value and the reference
function paired.values(goal, runs, reference_runs)
  local references = {}
  for _, run in ipairs(reference_runs) do
    references[run.round] = run
  end
  return tables.map(runs, function(run)
    local other = references[run.round]
    local value, reference = objective.of(goal, run), other and objective.of(goal, other)
    return value and reference and { value, reference, runs = { run, other } }
  end)
end

local function median_and_interval(values)
  return stats.median(values), stats.interval(stats.sorted(values), LOOKS)
end

---@param goal benchlua.Objective
---@param runs benchlua.Run[] of one point
---@param reference_runs benchlua.Run[] of another
---@return benchlua.Paired
function paired.compare(goal, runs, reference_runs)
  local value_pairs = paired.values(goal, runs, reference_runs)
  local function each(measure)
    return tables.map(value_pairs, function(pair) return measure(goal, pair[1], pair[2]) end)
  end
  local found = { pairs = #value_pairs, leads = each(paired.lead) }
  found.lead, found.lead_ci = median_and_interval(found.leads)
  if tables.find(value_pairs, function(pair) return math.min(pair[1], pair[2]) <= 0 end) then
    found.difference, found.difference_ci = median_and_interval(each(difference))
  elseif found.lead then
    found.gain = math.exp(found.lead)
    found.gain_ci = found.lead_ci and { math.exp(found.lead_ci[1]), math.exp(found.lead_ci[2]) }
  end
  return found
end

return paired
