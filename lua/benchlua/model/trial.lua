-- A trial is a run that is yet to be made. Strategies give trials, and executors make their runs.

local point = require "benchlua.model.point"

local trial = {}

---Why a run is made, if not to be timed. The first three are not stored, and the others are the
---extra runs of an explanation.
---@alias benchlua.Purpose "warm-up"|"recheck"|"reference"|"stacks"|"plain"|"alone"|"cpu"|"memory"

---@class benchlua.Trial
---@field params benchlua.Params
---@field round integer? a point has at most one timed run in a round
---@field purpose benchlua.Purpose? absent for a timed run
---@field stage benchlua.Stage? of a tuning
---@field cutoff number? the seconds after which it is stopped, as it has clearly lost
---@field deadline number? the seconds of the budget at which it must end

---@class benchlua.ExtraTrial : benchlua.Trial
---@field explains benchlua.Params
---@field wall number? how long a sampled run is expected to take
---@field interval number? between its stacks, in place of the collector's own pace
---@field is_remote boolean? its work is on other nodes
---@field cpus integer[]? those of a control run
---@field beside integer[]? those of the load beside it

---A key that is equal for a timed trial and for its run.
---@param timed benchlua.Trial|benchlua.Run
---@return string
function trial.key(timed) return timed.round .. " " .. point.key(timed.params) end

return trial
