-- `benchlua resume DIR`: functions cannot be stored, so the original command is run again.

local fault = require "benchlua.base.fault"
local judging = require "benchlua.cli.judging"
local lfs = require "lfs"
local reader = require "benchlua.store.reader"
local screen = require "benchlua.base.screen"
local script = require "benchlua.cli.script"
local staging = require "benchlua.app.staging"
local tables = require "benchlua.base.tables"

local resume = {
  summary = "Finish an interrupted experiment, or add points and runs to one.",
  about = "It measures only what is missing. It runs the folder's script again, so resume only "
    .. "folders that you trust.",
  examples = {
    "benchlua resume results/latest",
    "benchlua resume trial threads=1,2,24 --runs 6",
    "benchlua resume trial --budget 10m",
  },
}

---The arguments of every command that runs a folder's script again.
---@param command table
function resume.define_shared(command)
  command:argument("dir", "A results folder."):argname "DIR"
  command:flag("-q --quiet", "Show no progress.")
end

---@param command table
function resume.define(command)
  resume.define_shared(command)
  command:argument("values", "Add these values to an axis."):argname("AXIS=V1,V2"):args "*"
  command:option("--runs", "Bring every point up to N runs."):argname "N"
  command:option("--budget", "Without fixed runs: go on for this long."):argname "TIME"
  command:option("--trials", "For a tuning: go on to N combinations in all."):argname "N"
  command:option("--precision", "Without fixed runs: a new goal, as in 1%."):argname "SHARE"
  judging.define_pick(command)
  command:flag("--allow-rebuilt", "Go on though the program has changed since the stored runs.")
end

---Runs the folder's command again.
---@param options table
---@param visit table a benchlua.Visit without its `dir` and `experiment`
---@return integer status
function resume.enter(options, visit)
  local experiment, root = reader.experiment(staging.recover(options.dir))
  if experiment.watched then
    local problem = "%s was recorded by `benchlua watch`, and cannot be resumed: watch again"
    fault.raise(problem, options.dir)
  end
  local cwd = experiment.script.cwd
  screen.quiet = options.quiet
  if not lfs.chdir(cwd) then
    local problem = ("the experiment ran in %s, which cannot be entered now"):format(cwd)
    if not visit.source then fault.raise(problem) end
    screen.warn(problem .. ", so it runs in this folder")
  end
  local command, recorded = options.parse(experiment.script.args)
  if not command.runs_a_script then
    fault.raise("%s/experiment.json is damaged: it names no script", root)
  end
  return command.run(recorded, tables.merge(visit, { dir = root, experiment = experiment }))
end

---@param options table
---@return integer status
function resume.run(options)
  local adds = options.values[1] or options.runs or options.budget or options.precision
  adds = adds or options.trials
  return resume.enter(options, {
    picks = options.pick,
    allows_rebuilt = options.allow_rebuilt,
    additions = adds and {
      values = script.parse_overrides(options.values),
      runs = options.runs,
      budget = options.budget,
      trials = options.trials,
      precision = tonumber(options.precision or "") or options.precision,
    },
  })
end

return resume
