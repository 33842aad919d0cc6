-- Try it with --dry-run first. threads=1,2 or --runs 3 on the command line change it for one start.
local bench = require "benchlua"

bench.experiment {
  name = "NAME",

  -- Your program goes here. This one shares eight checksums among {threads} processes.
  command = "seq 8 | xargs -P {threads} -I % sh -c 'head -c 16M /dev/zero | sha256sum'",

  sweep = {
    threads = bench.powers(1, 2 * #bench.cpus()),
    -- load = { 0, 50 }, -- percent of background CPU load
  },

  -- Rounds go on until the medians are this sure, or the time is spent. `runs = 10` fixes them.
  precision = "2%",
  budget = "20s",
  warmup = 1,

  -- metrics = { rate = "([%d.]+) ops/s" }, maximize = "rate",
  -- setup = "make", prepare = "rm -f output", timeout = "5m",
  -- collectors = { "system", "threads", bench.statcmd("vmstat", { "1" }) },
}
