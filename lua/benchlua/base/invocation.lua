-- What the command line asked of the running script. The CLI fills it in; experiments read it.

---@class benchlua.Invocation
---@field script benchlua.ScriptFile
---@field overrides table<string, string[]> axis values from AXIS=V1,V2
---@field out string?
---@field runs integer?
---@field seed integer?
---@field dry_run boolean?
---@field slurm boolean? --slurm
---@field task integer? the one round to run, in a task of a job array
---@field time_unit string?
---@field resume {dir: string, experiment: benchlua.Experiment}?
---@field experiments integer how many the script has begun
---@field failed boolean whether any run has failed
---@field on_results fun(results: benchlua.Results, summary: benchlua.Summary)? for exports

---@class benchlua.ScriptFile
---@field name string as the user spelled it
---@field path string absolute
---@field folder string
---@field source string
---@field hash string
---@field args string[]
---@field cwd string
---@field invocation string shared by the folders of one start of the script

local invocation = {

  overrides = {},
  experiments = 0,
  failed = false,
}

return invocation --[[@as benchlua.Invocation]]
