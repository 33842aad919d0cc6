-- The classic tools as collectors. Needs sysstat, procps and perf.
-- Each leaves its output in the run's folder: vmstat.out, mpstat.out, pidstat.out, perf.out.
local bench = require "benchlua"

local seconds = os.getenv "TOOLS_SECONDS" or "3"

-- perf writes its data to standard output here, which is the run's perf.out.
-- Read it with: perf report -i results/latest/runs/0001/perf.out
local perf = bench.statcmd("perf", { "record", "-D1", "-e", "cpu-clock", "-p", "{pid}", "-o", "-" })

-- perf follows only the processes that start after it has attached. The workload waits for every
-- start(), so this one waits for perf's word, which -D makes it give.
local start = assert(perf.start)
function perf:start()
  start(self)
  while self:poll() and not bench.read(self.outdir .. "/perf.err"):find "Events enabled" do
    bench.sleep(0.01)
  end
end

bench.experiment {
  name = "tools",
  command = ("timeout %s sha256sum /dev/zero; test $? = 124"):format(seconds),
  runs = 1,
  grace = "10s",
  collectors = {
    "system",
    "threads",
    bench.statcmd("vmstat", { "1" }),
    bench.statcmd("mpstat", { "-P", "ALL", "1" }),
    -- {pid} is the root of the workload's tree. -T ALL adds the children that it has reaped.
    bench.statcmd("pidstat", { "-T", "ALL", "-p", "{pid}", "1" }),
    perf,
  },
}
