-- Tries a collector: it is started, polled once and stopped, with benchlua itself as the workload.

local core = require "benchlua.core"

---@param collector benchlua.Collector
---@return string? # its error or its notes; nil if all of it works
return function(collector)
  local pid = math.tointeger((core.realpath "/proc/self" or ""):match "%d+$")
  collector.run = { name = collector.name, params = {}, pid = pid, cpus = core.cpus(), grace = 2 }
  collector.outdir = "."
  local ok, problem = pcall(function()
    collector:start()
    if collector.poll then collector:poll() end
    collector:stop()
  end)
  if not ok then return "fails: " .. tostring(problem) end
  return collector.notes and collector.notes[1] and table.concat(collector.notes, "; ") or nil
end
