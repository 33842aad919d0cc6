-- The one loop: it asks a strategy for trials, has an executor make their runs, and asks again.

local interrupts = require "benchlua.base.interrupts"
local tables = require "benchlua.base.tables"

local loop = {}

---It ends when the strategy is done, when the executor cannot go on, or at an interrupt. In each
---case the strategy has seen every run.
---@param strategy benchlua.Strategy
---@param executor benchlua.Executor
---@param progress benchlua.Progress?
---@return benchlua.Run[] # those that were made
function loop.run(strategy, executor, progress)
  local runs, is_stuck = {}, false
  while true do
    local trials = strategy:next(runs, executor.room)
    if not trials[1] or is_stuck or interrupts.signal() then return runs end
    if progress then progress:show(trials[1], strategy) end
    local made, can_go_on = executor:run(trials)
    tables.append(runs, made)
    is_stuck = not can_go_on
  end
end

return loop
