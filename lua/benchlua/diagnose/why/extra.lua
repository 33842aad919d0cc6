-- What the extra runs in explain/ tell of one point: its profiles, and its controls.

local point = require "benchlua.model.point"
local profile = require "benchlua.diagnose.profile"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local extra = {}

extra.NO_STACKS = "No stacks were sampled. `benchlua explain DIR` does that, and names the code."

---Fewer moments than this, over all the sampled runs of a count, are no evidence.
local FEWEST_MOMENTS = 15

---The runs of the latest time that this point was explained.
---@param results benchlua.Results
---@param params benchlua.Params
---@return benchlua.ExtraRun[]
function extra.runs(results, params)
  local key = point.key(params)
  local own = tables.filter(
    results.extra or {},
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

---@return string? sentence on the stacks that it lacks
---@return string? source of those that it has
local function denial(run, side)
  for _, name in ipairs(tables.keys(run.collectors)) do
    local record = run.collectors[name]
    if profile.is_of(name, side) and record.notes and record.notes[1] then
      local is_refused = (run.metrics[name .. ".denied"] or 0) > 0
      return record.notes[1], not is_refused and record.details and record.details.source or nil
    end
  end
end

local function has_frames(sampled)
  for moment in sampled:moments() do
    for id, stack in pairs(moment.stacks) do
      if stack.frames[1] and stack.state == "running" and sampled.threads[id].is_worker then
        return true
      end
    end
  end
end

---@param results benchlua.Results
---@param runs benchlua.ExtraRun[] sampled runs of one point
---@param side ("server"|"client")?
---@return benchlua.Profile[]? # nil unless they are evidence
---@return string? problem what is missing, and why
function extra.profiles(results, runs, side)
  if not runs[1] then return nil end
  local profiles, moments, denied, source = {}, 0, denial(runs[1], side)
  for index, run in ipairs(runs) do
    local made, problem = profile.of(results, run.run, side)
    if not made then return nil, denied or ("the stacks cannot be used: " .. problem) end
    profiles[index], moments = made, moments + made.samples
  end
  -- Without their stacks, threads that spin would pass for working. Where the user has left out
  -- --ptrace, the sentence says so, and the waits of the others are still worth having.
  if denied and source ~= "blocked" and not tables.find(profiles, has_frames) then
    return nil, denied
  end
  if moments < FEWEST_MOMENTS then
    return nil, "a run is too short to sample its stacks: give it more work"
  end
  return profiles, denied
end

---What went wrong with the extra runs, as a sentence.
---@param runs benchlua.ExtraRun[]
---@param problem string? from `extra.profiles`
---@return string?
function extra.trouble(runs, problem)
  local disturbed = tables.find(runs, extra.is_disturbed)
  if disturbed then
    local last = runs[#runs]
    local is_mended = last.status == "ok" and not extra.is_disturbed(last)
    return ("Sampling disturbed the run in explain/%s, so it is no evidence. %s"):format(
      disturbed.dir,
      is_mended and "A plain run followed, so the files that stay are whole."
        or "The files that it wrote may not be whole."
    )
  end
  if problem then return text.sentence(problem) end
  local failed = tables.find(runs, function(run) return run.status ~= "ok" end)
  return failed
    and ("An extra run failed (%s); see explain/%s."):format(
      failed.error or failed.status,
      failed.dir
    )
end

---CPU time for one unit of work. A maximized objective tells the work.
local function cost(run, goal)
  local time = run.user and run.sys and run.user + run.sys
  if goal.direction ~= "maximize" or not time then return time end
  local rate = run.metrics[goal.name]
  return rate and rate > 0 and run.wall > 0 and time / run.wall / rate or nil
end

---@param runs benchlua.ExtraRun[]
---@param goal benchlua.Objective
---@return {cpu: number, memory: number}? # CPU time beside each load, over that alone
function extra.controls(runs, goal)
  local function median(purpose)
    return stats.median(
      tables.map(extra.select(runs, purpose), function(run) return cost(run, goal) end)
    )
  end
  local alone, cpu, memory = median "alone", median "cpu", median "memory"
  return alone and alone > 0 and cpu and memory and { cpu = cpu / alone, memory = memory / alone }
    or nil
end

---How the CPU time of one point varies on this machine, with nothing added beside it.
---@param runs benchlua.ExtraRun[]
---@param measurement benchlua.Measurement
---@param goal benchlua.Objective
---@return number low all but a tenth of its runs lie above this share of the timed runs' median
---@return number high and below this
function extra.spread(runs, measurement, goal)
  local function costs(list)
    return stats.sorted(tables.map(list, function(run) return cost(run, goal) end))
  end
  local equals = tables.append(extra.select(runs, "alone", measurement.params), measurement.ok_runs)
  local all = costs(tables.append(equals, extra.select(runs, "stacks", measurement.params)))
  local median = stats.median(costs(measurement.ok_runs))
  if not median or all[1] <= 0 then return 1, 1 end
  return stats.quantile(all, 0.1) / median, stats.quantile(all, 0.9) / median
end

return extra
