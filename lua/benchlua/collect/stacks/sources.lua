-- Where the stacks of running threads come from on this machine.

local core = require "benchlua.core"
local refusal = require "benchlua.collect.stacks.refusal"

local sources = {}

---"blocked" has only the stacks of blocked threads, and "states" has none.
---@alias benchlua.StackSource "perf"|"ptrace"|"blocked"|"states"

---@param options benchlua.SamplerOptions
---@return benchlua.StackSource
---@return string? sentence on the stacks that it lacks
function sources.choose(options)
  if options.perf ~= false and not core.sampler_obstacle "perf" then return "perf" end
  local obstacle = refusal.obstacle(options.ptrace == false)
  if obstacle then return "states", obstacle end
  if options.ptrace == false then return "blocked", refusal.UNASKED end
  return "ptrace"
end

return sources
