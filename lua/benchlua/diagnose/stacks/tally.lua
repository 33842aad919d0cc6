-- Adds up the blame of all the moments of a point's sampled runs.

local blame = require "benchlua.diagnose.stacks.blame"
local code = require "benchlua.diagnose.stacks.code"
local tables = require "benchlua.base.tables"

local tally = {}

---To bound the time, moments are skipped beyond this many samples of threads. At least the second
---number of moments is kept of each run.
local MOST_SAMPLES, LEAST_MOMENTS = 300000, 500

---A thread is late if it queued for longer than another by this share of the run.
local LATE = 0.15

---@class benchlua.Tally
---@field seconds number
---@field variances table<string, number> of each cause's seconds, as they are only sampled
---@field running number seconds of threads that ran, at work or spinning
---@field spinning_in_kernel number
---@field work table<benchlua.Stack, number>
---@field charges table<string, benchlua.Charge> by cause
---@field code benchlua.Code

local function each_moment(profiles, visit)
  for _, profile in ipairs(profiles) do
    local samples = profile.samples * #profile.threads
    local stride, index = samples * #profiles // MOST_SAMPLES + 1, 0
    stride = math.min(stride, profile.samples // LEAST_MOMENTS + 1)
    for moment in profile:moments() do
      index = index + 1
      if index % stride == 0 and next(moment.stacks) then visit(profile, moment) end
    end
  end
end

---Regular samples err only where things change between them, so the variance comes from successive
---differences. It is small for a long phase, and binomial for waits that come and go at random.
local function charge_moments(sums, profiles, count)
  local last, span = {}, 1
  each_moment(profiles, function(profile, moment)
    local booked, seconds = blame.moment(sums, profile, moment, count), moment.seconds
    for cause in pairs(seconds > 0 and sums.charges or {}) do
      local change = (booked[cause] or 0) - (last[cause] or 0) * seconds / span
      tables.add(sums.variances, cause, change ^ 2 / 2)
    end
    last, span = booked, seconds > 0 and seconds or span
  end)
end

---A thread that is kept from its CPU more than the others is late, however even its work is.
---Waiting for it becomes the charge `held_up`.
local function excuse_latecomers(sums, profiles, count)
  local charge, excused = sums.charges.imbalance, 0
  if not charge then return end
  for _, profile in ipairs(profiles) do
    local workers = tables.filter(profile.threads, function(thread) return thread.is_worker end)
    local least = math.huge
    for _, thread in ipairs(workers) do
      least = math.min(least, thread.queued or 0)
    end
    for _, thread in ipairs(workers) do
      local delay = (thread.queued or 0) - least
      local caused = delay >= LATE * profile.seconds and delay * (count - 1) or 0
      excused = excused
        + math.min(
          charge.runners[thread] or 0,
          caused * sums.seconds / (#profiles * profile.seconds)
        )
    end
  end
  if excused == 0 then return end
  local share = excused / (charge.spinning + charge.idle)
  sums.charges.held_up =
    tables.merge(charge, { spinning = share * charge.spinning, idle = share * charge.idle })
  charge.spinning, charge.idle = (1 - share) * charge.spinning, (1 - share) * charge.idle
end

---@param profiles benchlua.Profile[] runs of one point
---@param count number the threads that were asked for
---@return benchlua.Tally
function tally.of(profiles, count)
  local sums = {
    seconds = 0,
    variances = {},
    running = 0,
    spinning_in_kernel = 0,
    work = {},
    charges = {},
    code = code.new(),
  }
  each_moment(profiles, function(profile, moment) sums.code:observe(profile, moment.stacks) end)
  charge_moments(sums, profiles, count)
  excuse_latecomers(sums, profiles, count)
  return sums
end

return tally
