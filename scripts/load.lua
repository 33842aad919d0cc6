-- How does a program's time change with a neighbor's load? Both are kept on one CPU.
-- The scheduler gives the neighbor half of that CPU at most, so the loads stay below 50.
local bench = require "benchlua"

local megabytes = tonumber(os.getenv "LOAD_MEGABYTES") or 64

bench.experiment {
  name = "load",
  command = ("head -c %dM /dev/zero | sha256sum"):format(megabytes),
  cpus = { bench.cpus()[1] },
  sweep = { load = { 0, 10, 20, 30, 40 } },
  burn = { mode = "add" },
  budget = "30s",
}
