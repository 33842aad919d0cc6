-- The whole machine, on one thread and one wake-up.

local bench = require "benchlua"

return bench.group {
  name = "system",
  description = "the whole machine, on one thread and one wake-up",
  "cpu",
  "memory",
  "disk",
  "net",
  "pressure",
  "cgroup",
}
