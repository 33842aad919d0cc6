-- One run, with the three classic kinds of collector.
local bench = require "benchlua"

local seconds = tonumber(os.getenv "CLASSIC_SECONDS") or 12

-- It does its work in start(). poll() says "dead", so start() is called again every interval.
local meminfo = { name = "meminfo", copies = 0 }

function meminfo:getinfo() return 5, true end

function meminfo:start()
  self.copies = self.copies + 1
  local copy <close> = assert(io.open(("%s/meminfo.%d"):format(self.outdir, self.copies), "w"))
  copy:write(assert(bench.read "/proc/meminfo"))
end

function meminfo:poll() return 0 end

local run = bench.run_test("sleep " .. seconds, {
  bench.statcmd("date", {}, 5, false), -- started anew every 5 s
  bench.statcmd("vmstat", { "5" }), -- runs all the time
  meminfo,
}, "classic")

if run.wall then print(("Slept %.3f s. The files are in %s"):format(run.wall, run.dir)) end
