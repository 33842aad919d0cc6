-- The profile of a sampled run that a summary names.

local progress = require "benchlua.model.progress"
local scopes = require "benchlua.model.scopes"
local stacks = require "benchlua.diagnose.stacks"
local stored = require "benchlua.store.stacks"
local tables = require "benchlua.base.tables"

local sampled = {}

---@param drawn benchlua.Drawn
---@param results benchlua.Results
---@return benchlua.Profile?
---@return string? problem
function sampled.profile(drawn, results)
  local runs = drawn.timed and results.runs or results.extra
  local run = assert(tables.find(runs, function(each) return each.run == drawn.run end))
  local scope = tables.find(scopes.of { run }, function(each) return each.name == drawn.side end)
  return stacks.profile(progress.evidence(run), assert(scope), results, stored.read)
end

return sampled
