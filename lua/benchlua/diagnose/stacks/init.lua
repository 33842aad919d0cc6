-- The profiles of a scope: what the sampled runs of one point tell, if they are evidence.

local profile = require "benchlua.diagnose.stacks.profile"
local scopes = require "benchlua.model.scopes"
local tables = require "benchlua.base.tables"

local stacks = {}

---Fewer moments than this, over all the sampled runs of a count, are no evidence.
stacks.FEWEST_MOMENTS = 15

---@alias benchlua.ReadStacks fun(path: string): benchlua.Recording?, string?

---By run and scope. The summary and the page both want them, and a large one takes seconds.
local made = setmetatable({}, { __mode = "k" })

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
  made[run] = made[run] or {}
  made[run][scope.prefix] = made[run][scope.prefix] or { make(run, scope, results, read) }
  return made[run][scope.prefix][1], made[run][scope.prefix][2]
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
  -- Without their stacks, threads that spin would pass for working. Where the user has left out
  -- --ptrace, the note says so, and the waits of the others are still worth having.
  if denied and source ~= "blocked" and not tables.find(profiles, has_frames) then
    return nil, denied
  end
  if moments < stacks.FEWEST_MOMENTS then
    return nil, "a run is too short to sample its stacks: give it more work"
  end
  return profiles, denied
end

return stacks
