-- Picks the sampled runs and the control runs that are evidence for one point.

local point = require "benchlua.model.point"
local progress = require "benchlua.model.progress"
local scopes = require "benchlua.model.scopes"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local extra = {}

---At most this many timed runs' stacks are read, which is as many as an explanation would sample.
local MOST_SAMPLED = 8

---A sampled run did other work than the timed ones if it takes this many times as long or as short.
---It gets these seconds more for starting the sampler.
local UNLIKE, STARTING = 1.6, 0.1

---The runs of the latest time that this point was explained.
---@param results benchlua.Results
---@param params benchlua.Params
---@return benchlua.ExtraRun[]
function extra.runs(results, params)
  local key = point.key(params)
  local own = tables.filter(
    tables.map(results.extra or {}, progress.evidence),
    function(run) return run.status ~= "interrupted" and point.key(run.explains) == key end
  )
  return tables.filter(own, function(run) return run.round == own[#own].round end)
end

---Whether the program may have noticed that it was sampled.
---@param run benchlua.Run
---@return boolean
function extra.is_disturbed(run)
  for name, value in pairs(run.metrics) do
    if name:find "stacks%.disturbed$" and value > 0 then return true end
  end
  return false
end

---@param runs benchlua.ExtraRun[]
---@param purpose string
---@param params benchlua.Params?
---@return benchlua.ExtraRun[] # those that went well
function extra.select(runs, purpose, params)
  return tables.filter(runs, function(run)
    local is_there = not params or point.key(run.params) == point.key(params)
    return run.status == "ok"
      and run.purpose == purpose
      and is_there
      and not extra.is_disturbed(run)
  end)
end

---@param run benchlua.Run a sampled one
---@param measurement benchlua.Measurement
---@return boolean # whether it took about as long as the timed ones, and so did the same
function extra.is_alike(run, measurement)
  local timed = stats.median_of(measurement.ok_runs, "wall")
  return not (run.wall and timed)
    or timed / UNLIKE <= run.wall and run.wall <= UNLIKE * timed + STARTING
end

---The runs that have a point's stacks. These are extra runs, unless it has none. A point with no
---count may then have stacks from its timed runs, and a long job has them from its later window.
---@param runs benchlua.ExtraRun[]
---@param measurement benchlua.Measurement
---@return benchlua.Run[]
function extra.sampled(runs, measurement)
  if runs[1] or measurement.count and not measurement.ok_runs[1].progress then
    return extra.select(runs, "stacks", measurement.params)
  end
  local scope = scopes.of(measurement.ok_runs)[1]
  local function has_stacks(run)
    return scopes.collectors(scope, run, "stacks")[1] and not extra.is_disturbed(run)
  end
  return tables.first(tables.filter(measurement.ok_runs, has_stacks), MOST_SAMPLED)
end

return extra
