-- `benchlua resume DIR`: functions cannot be stored, so the original command is run again.

local fault = require "benchlua.base.fault"
local invocation = require "benchlua.base.invocation"
local lfs = require "lfs"
local reader = require "benchlua.results.reader"
local screen = require "benchlua.base.screen"

local resume = { summary = "Go on with an unfinished experiment. This runs its script." }

---@param command table
function resume.define(command)
  command:argument("dir", "A results folder."):argname "DIR"
  command:flag("-q --quiet", "Show no progress.")
end

---@param options {dir: string, quiet: boolean?}
---@return integer status
function resume.run(options)
  local experiment, root = reader.experiment(options.dir)
  local script = experiment.script
  invocation.resume, screen.quiet = { dir = root, experiment = experiment }, options.quiet
  if not lfs.chdir(script.cwd) then
    fault.raise("the experiment ran in %s, which cannot be entered now", script.cwd)
  end
  local command, recorded = require("benchlua.cli.commands").parse(script.args)
  if command == resume then
    fault.raise("%s/experiment.json is damaged: it names no script", root)
  end
  local status = command.run(recorded)
  if invocation.experiments < script.index then
    fault.raise "the script ended before it came to this experiment"
  end
  return status
end

return resume
