-- The whole machine, on one thread and one wake-up.

local bench = require "benchlua"

return bench.group { "cpu", "memory", "disk", "net", "pressure", "cgroup", name = "system" }
