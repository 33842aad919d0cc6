-- Reads the stacks of a point's sampled runs into profiles, and tells whether they are evidence.

local profile = require "benchlua.diagnose.stacks.profile"
local scopes = require "benchlua.model.scopes"
local tables = require "benchlua.base.tables"

local stacks = {}

---Fewer moments than this, over all the sampled runs of a count, are no evidence.
stacks.FEWEST_MOMENTS = 15

---@alias benchlua.ReadStacks fun(path: string): benchlua.Recording?, string?

---A run's profiles by scope. The summary and the page both need them, and one can take seconds.
local profiles_of = tables.memo(function() return {} end)

local function queueing(record)
  local by_tid = {}
  for _, entry in ipairs(record and record.details and record.details.queued or {}) do
    by_tid[entry.tid] = entry.seconds
  end
  return by_tid
end

local function make(run, scope, results, read)
  local recordings = {}
  for _, name in ipairs(scopes.collectors(scope, run, "stacks")) do
    local stem = ("%s%s/%s"):format(run.purpose and "explain/" or "", run.dir, name)
    local recording, problem = read(("%s/%s.jsonl"):format(results.dir, stem))
    if not recording then return nil, run.collectors[name].error or problem end
    -- A node on which nothing ran would only make the moments rarer.
    recordings[#recordings + 1] = recording.threads[1]
      and {
        recording = recording,
        node = name:match "^(.*)/",
        queued = queueing(run.collectors[name:gsub("stacks$", "threads")]),
        by_ptrace = (run.collectors[name].details or {}).source == "ptrace",
        folded = stem .. ".folded",
      }
  end
  if not recordings[1] then return nil, "no thread was seen" end
  return profile.new(recordings, results.experiment.plan.runtimes)
end

---@param run benchlua.Run a sampled one
---@param scope benchlua.RecordedScope
---@param results benchlua.Results
---@param read benchlua.ReadStacks
---@return benchlua.Profile?
---@return string? problem
function stacks.profile(run, scope, results, read)
  local made, key = profiles_of(run), scope.prefix
  made[key] = made[key] or { make(run, scope, results, read) }
  return made[key][1], made[key][2]
end

---@return string? note on the stacks that it lacks
---@return string? source of those that it has
local function denial(run, scope)
  for _, name in ipairs(scopes.collectors(scope, run, "stacks")) do
    local record = run.collectors[name]
    if record.notes and record.notes[1] then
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

---@param runs benchlua.Run[] sampled runs of one point
---@param scope benchlua.RecordedScope
---@param results benchlua.Results
---@param read benchlua.ReadStacks
---@return benchlua.Profile[]? # nil unless they are evidence
---@return string? problem what is missing, and why
function stacks.of(runs, scope, results, read)
  if not runs[1] then return nil end
  local profiles, moments, denied, source = {}, 0, denial(runs[1], scope)
  for index, run in ipairs(runs) do
    local found, problem = stacks.profile(run, scope, results, read)
    if not found then return nil, denied or ("the stacks cannot be used: " .. problem) end
    profiles[index], moments = found, moments + found.samples
  end
  -- Without their stacks, threads that spin would pass for working. If the user only left out
  -- --ptrace, the note says so, and the stacks of the blocked threads are still worth having.
  if denied and source ~= "blocked" and not tables.find(profiles, has_frames) then
    return nil, denied
  end
  if moments < stacks.FEWEST_MOMENTS then
    return nil, "a run is too short to sample its stacks: give it more work"
  end
  return profiles, denied
end

return stacks
