-- List this file in an experiment's `collectors`, or give it to `benchlua run --collect`.
-- It runs on a thread of its own, as a fresh copy for each run.
local bench = require "benchlua"

local collector = { name = "NAME", units = { open_files = "files" } }

-- The interval in seconds, and runonce: true polls, false repeats start() and stop().
function collector:getinfo() return 0.1, true end

-- Before the workload starts. self.run has `params` and `pid`; self.outdir is the run's folder.
function collector:start() self.peak = 0 end

-- A table is a sample: a row of a CSV file in each folder of runs/, and a point of a chart in the
-- report. An error ends the sampling, so return `true` while there is nothing to read, as when the
-- program has yet to make its file.
function collector:poll()
  local open_files = tonumber(assert(bench.read "/proc/sys/fs/file-nr"):match "%d+")
  self.peak = math.max(self.peak, open_files)
  return { open_files = open_files }
end

-- These become metrics of the run, after the collector's name and a dot. summary.csv has them.
function collector:stop() self.metrics = { peak = self.peak } end

return collector
