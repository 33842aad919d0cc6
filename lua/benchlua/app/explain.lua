-- Makes the extra runs that explain a curve or a regression. They disturb the program, so they come
-- after the timed runs and live apart, in explain/.

local compare = require "benchlua.app.compare"
local contrast = require "benchlua.strategy.contrast"
local core = require "benchlua.core"
local executor = require "benchlua.run.executor"
local explanation = require "benchlua.strategy.explanation"
local fault = require "benchlua.base.fault"
local interrupts = require "benchlua.base.interrupts"
local journal = require "benchlua.store.journal"
local loop = require "benchlua.app.loop"
local progress = require "benchlua.app.progress"
local reader = require "benchlua.store.reader"
local revisions = require "benchlua.measure.revisions"
local screen = require "benchlua.base.screen"
local stacks = require "benchlua.store.stacks"

local explain = {}

---@return benchlua.Strategy?
local function strategy_of(results, options)
  if not results.experiment.plan.revisions then
    return explanation.new(results, options, core.cpus(), stacks.read)
  end
  local old, new = revisions.sides(results)
  local changes = compare.results(old, new).changes
  return contrast.new(changes, { old, new }, results, options, stacks.read)
end

---Adds the runs to `results.extra`. The caller runs `setup` and `cleanup`.
---@param plan benchlua.Plan
---@param results benchlua.Results
---@param options benchlua.ExplainOptions
function explain.run(plan, results, options)
  if interrupts.signal() then return end
  local strategy, dir = strategy_of(results, options), results.dir .. "/explain"
  if not (strategy and strategy:next({})[1]) then return end
  if not screen.is_live then screen.progress(plan.name .. ": extra runs, to explain the result") end
  core.mkdir(dir, plan.dir_mode)
  local stored, torn_at = reader.extra(results.dir)
  results.extra = stored
  local log <close> = journal.open(dir, dir, plan, stored, torn_at)
  local here <close> = executor.new(plan, log)
  fault.within("an extra run", loop.run, strategy, here, progress.new(plan))
end

return explain
