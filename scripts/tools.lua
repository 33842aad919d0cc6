-- The classic tools as collectors. Needs sysstat, procps and perf.
-- Each leaves its output in the run's folder: vmstat.out, mpstat.out, pidstat.out, perf.out.
local bench = require "benchlua"

local seconds = os.getenv "TOOLS_SECONDS" or "3"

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
    -- perf writes its data to standard output here, which is the run's perf.out.
    -- Read it with: perf report -i results/latest/runs/0001/perf.out
    bench.statcmd("perf", { "record", "-e", "cpu-clock", "-p", "{pid}", "-o", "-" }),
  },
}
