-- What each function of one build costs, as a share of a run, and how sure that share is.

local causes = require "benchlua.diagnose.causes"
local scopes = require "benchlua.model.scopes"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local tally = require "benchlua.diagnose.stacks.tally"
local timesheet = require "benchlua.diagnose.timesheet"
local weights = require "benchlua.diagnose.stacks.weights"

local costs = {}

---Until the runs tell better, the machine is taken to slow one function of a run by this share
---more than the others. That guess counts as so many runs.
local WOBBLE, GUESSED_RUNS = 0.05, 3

---@class benchlua.Cost
---@field name string
---@field file string?
---@field share number
---@field variance number of that
---@field stacks table<benchlua.Stack, number> in which it is the author's innermost frame

local function frame_of(stack)
  local frame = stack.authors[1] or stack.frames[1]
  return frame and frame.label ~= "[unknown]" and frame or nil
end

local key_of = tables.memo(function(stack)
  local frame = frame_of(stack)
  return frame and ("%s\0%s"):format(frame.title, frame.file) or false
end)

---As in an account, a thread that waits for another is charged to what that one runs.
local function charged(cause, charge)
  if cause == "held_up" then return {} end -- it repeats the stacks of `imbalance`
  if causes[cause].blames == "runners" then return charge.runs end
  return next(charge.holds) and charge.holds or charge.waits
end

local function seconds_by_stack(sums)
  local seconds = tables.merge(sums.work)
  for cause, charge in pairs(sums.charges) do
    local stacks = charged(cause, charge)
    local scale = (charge.spinning + charge.idle) / weights.total(stacks)
    for stack, amount in pairs(stacks) do
      tables.add(seconds, stack, amount > 0 and scale * amount or 0)
    end
  end
  return seconds
end

---Samples err only where things change between them, so a long phase is known far better than a
---function that comes and goes.
local function sampling_variances(profile, count)
  local variances, last = {}, {}
  for moment in profile:moments() do
    local present, weight = {}, (moment.seconds / profile.seconds / count) ^ 2 / 2
    for _, stack in pairs(moment.stacks) do
      tables.add(present, key_of(stack), 1)
    end
    for key in pairs(tables.merge(present, last)) do
      tables.add(variances, key, weight * ((present[key] or 0) - (last[key] or 0)) ^ 2)
    end
    last = present
  end
  return variances
end

---Shares, and not seconds: a machine that is slower for one run moves none of them.
local one_run = tables.memo(function(profile, run, scope)
  local own = { runs = { run }, profiles = { profile } }
  local sheet = timesheet.of(tables.merge(scope, scopes.of(own.runs)[1], own))
  local count = sheet and sheet.count or scope.asked or 1 -- a run may be too short for a timesheet
  local seconds = seconds_by_stack(sheet and sheet.tally or tally.of(own.profiles, count))
  local total, shares, stacks = weights.total(seconds), {}, {}
  for stack, amount in pairs(total > 0 and seconds or {}) do
    stacks[stack] = amount / total
    tables.add(shares, key_of(stack), amount / total)
  end
  local variances = sampling_variances(profile, count)
  return {
    stacks = stacks,
    shares = shares,
    variances = variances,
    step = 1 / math.max(1, profile.samples),
  }
end)

local function estimate(key, runs)
  local share = stats.mean(runs, function(run) return run.shares[key] or 0 end)
  local spread = stats.mean(runs, function(run) return ((run.shares[key] or 0) - share) ^ 2 end)
  local function variance(run) return run.step ^ 2 + (run.variances[key] or 0) end
  local sampling = assert(stats.mean(runs, variance))
  local guess = sampling + (WOBBLE * share * (1 - share)) ^ 2
  local seen = (GUESSED_RUNS * guess + #runs * spread) / (GUESSED_RUNS + #runs - 1)
  return share, math.max(sampling, seen) / #runs
end

---@param seen benchlua.Sighted
---@return benchlua.Cost[] # none if its stacks tell nothing
function costs.of(seen)
  local scope, by_key = seen.scopes[1], {}
  local runs = tables.map(
    scope.profiles or {},
    function(profile, index) return one_run(profile, seen.sampled[index], scope) end
  )
  for _, run in ipairs(runs) do
    for stack, share in pairs(weights.only(run.stacks, key_of)) do
      local key, frame = key_of(stack), assert(frame_of(stack))
      by_key[key] = by_key[key] or { name = frame.title, file = frame.file, stacks = {} }
      by_key[key].stacks[stack] = share
    end
  end
  return tables.map(tables.keys(by_key), function(key)
    local cost = by_key[key]
    cost.share, cost.variance = estimate(key, runs)
    return cost
  end)
end

return costs
