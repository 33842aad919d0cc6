-- `benchlua report DIR`

local folder = require "benchlua.results.folder"
local publish = require "benchlua.publish"
local reader = require "benchlua.results.reader"
local staging = require "benchlua.results.staging"

local report = { summary = "Make a results folder's summaries and page again." }
report.has_nothing_to_stop = true

---@param command table
function report.define(command) command:argument("dir", "A results folder."):argname "DIR" end

---@param options table
---@return integer status
function report.run(options)
  local _, root = reader.experiment(staging.recover(options.dir))
  local _ <close> = folder.lock_summaries(root)
  publish.all(reader.open(root), {})
  return 0
end

return report
