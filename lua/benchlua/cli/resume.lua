-- `benchlua resume DIR`: functions cannot be stored, so the original command is run again.

local fault = require "benchlua.base.fault"
local lfs = require "lfs"
local reader = require "benchlua.results.reader"
local screen = require "benchlua.base.screen"
local staging = require "benchlua.results.staging"
local tables = require "benchlua.base.tables"

local resume = { summary = "Go on with an unfinished experiment. This runs its script." }

---@param command table
function resume.define(command)
  command:argument("dir", "A results folder."):argname "DIR"
  command:flag("-q --quiet", "Show no progress.")
end

---@param options table
---@param wishes table? for the invocation
---@return integer status
function resume.run(options, wishes)
  local experiment, root = reader.experiment(staging.recover(options.dir))
  if experiment.watched then
    local problem =
      "%s is a watch of the past, which cannot go on: `benchlua watch` makes a new one"
    fault.raise(problem, options.dir)
  end
  local script = experiment.script
  screen.quiet = options.quiet
  if not lfs.chdir(script.cwd) then
    local problem = ("the experiment ran in %s, which cannot be entered now"):format(script.cwd)
    if not (wishes and wishes.source) then fault.raise(problem) end
    screen.warn(problem .. ", so it runs in this folder")
  end
  local command, recorded = options.parse(script.args)
  if not command.runs_a_script then
    fault.raise("%s/experiment.json is damaged: it names no script", root)
  end
  local stored = { dir = root, experiment = experiment }
  return command.run(recorded, tables.merge(wishes or {}, { resume = stored }))
end

return resume
