-- A cgroup withholds CPU time. Other processes in it may be the ones that use up its quota.

local format = require "benchlua.base.format"

---@type benchlua.CauseFile
return {
  withholds = function(sheet) return sheet.throttled end,
  is_outside = true,
  is_local = true,
  is_common = true,

  label = "CPU quota",
  limit = "a CPU quota",
  meaning = "A cgroup's CPU quota holds the threads back.",
  because = "a CPU quota holds them back",
  evidence = function(found)
    local quota = found.sheet.quota
    return quota and ("its cgroup allows %s CPUs"):format(format.number(quota))
  end,
  advice = "Raise the quota of the container or service, or use no more threads than it allows.",
}
