-- `benchlua report DIR`: writes a folder's summaries and page again. Nothing is run.

local folder = require "benchlua.store.folder"
local judging = require "benchlua.cli.judging"
local metrics = require "benchlua.run.metrics"
local publish = require "benchlua.app.publish"
local reader = require "benchlua.store.reader"
local rejudge = require "benchlua.app.rejudge"
local staging = require "benchlua.app.staging"

local report = {
  summary = "Write a folder's report again, or judge it by another goal.",
  about = "It prints the answer, and rewrites report.html and the summaries. It runs nothing, and "
    .. "with no options it brings back the first answer.",
  has_nothing_to_stop = true,
  examples = {
    "benchlua report results/latest --min-efficiency 70%",
    "benchlua report trial --metric 'solve=solved in (%S+) s' --minimize solve",
  },
}

---@param command table
function report.define(command)
  command:argument("dir", "A results folder."):argname "DIR"
  judging.define(command)
end

---@param options table
---@return integer status
function report.run(options)
  local given = judging.fields(options)
  local _, root = reader.experiment(staging.recover(options.dir))
  local _ <close> = folder.lock_summaries(root)
  local results = reader.open(root)
  if next(given) or options.pick[1] then rejudge.apply(results, given, options.pick) end
  metrics.check_sure(results.runs, options.dir)
  publish.all(results, { again = options.words })
  return 0
end

return report
