-- List this file in an experiment's `collectors`, or give it to `benchlua run --collect`.
-- It runs on a thread of its own, as a fresh copy for each run.
local bench = require "benchlua"

local collector = { name = "NAME", units = { open_files = "files" } }

-- The interval in seconds, and runonce: true polls, false repeats start() and stop().
function collector:getinfo() return 0.1, true end

-- Before the workload starts. self.run has `params` and `pid`; self.outdir is the run's folder.
function collector:start() self.peak = 0 end

-- A table is a sample: a row of the CSV file, and a chart. `true` means alive with no sample.
function collector:poll()
  local open_files = tonumber(assert(bench.read "/proc/sys/fs/file-nr"):match "%d+")
  self.peak = math.max(self.peak, open_files)
  return { open_files = open_files }
end

-- Numbers left in self.metrics become metrics of the run.
function collector:stop() self.metrics = { peak = self.peak } end

return collector
