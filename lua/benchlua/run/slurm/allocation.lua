-- How long the allocation that benchlua runs in will last.

local client = require "benchlua.run.slurm.client"
local screen = require "benchlua.base.screen"

local allocation = {}

---Stopping a run, `cleanup` and the report get MARGIN seconds, or MARGIN_SHARE of the time if that
---is less.
local MARGIN, MARGIN_SHARE = 60, 0.15

---@param span string as squeue prints it: [[days-]hours:]minutes:seconds
---@return integer? seconds nil for "UNLIMITED" and the like
function allocation.parse_span(span)
  local days, clock = span:match "^%s*(%d+)%-([%d:]+)%s*$"
  clock = clock or span:match "^%s*([%d:]+)%s*$"
  local seconds = 0
  for part in (clock or ""):gmatch "%d+" do
    seconds = 60 * seconds + tonumber(part)
  end
  return clock and seconds + 86400 * (tonumber(days) or 0)
end

---From version 23.02, Slurm gives a job its end time in a variable. An older one must be asked.
local function until_the_end(job)
  local ends = tonumber(os.getenv "SLURM_JOB_END_TIME" or "")
  if ends then return ends - os.time() end
  local said, problem = client.time_left(job)
  if said then return allocation.parse_span(said) end
  screen.warn("the allocation's end is not known, so it does not cap the budget: " .. problem)
end

---@return number? # the seconds that runs may take; nil with no allocation, or no limit
function allocation.seconds_left()
  local job = os.getenv "SLURM_JOB_ID"
  local left = job and until_the_end(job)
  return left and math.max(0, left - math.min(MARGIN, MARGIN_SHARE * left))
end

return allocation
