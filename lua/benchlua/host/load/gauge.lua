-- The meters that a holding burn thread reads by itself, in every cycle. See core/gauge.h.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local tables = require "benchlua.base.tables"

local gauge = {}

---@alias benchlua.GaugeSource "cpuidle"|"schedstat"

---This is in seconds. The counts are exact, but a cycle may end short by about one turn of another
---task.
gauge.RESOLUTION = 0.004

---To give one CPU's line, the kernel prints those of all CPUs before it. Beyond so many, that takes
---longer than a spell of work.
local MOST_SCHEDSTAT_CPUS = 64

---The first version of /proc/schedstat with today's fields on a CPU's line.
local SCHEDSTAT_VERSION = 15

local BEST_FIRST = { "cpuidle", "schedstat" }

---Each says why it cannot serve a CPU, or nothing.
local OBSTACLES = {
  cpuidle = function(cpu, read)
    return not read(("/sys/devices/system/cpu/cpu%d/cpuidle/state0/time"):format(cpu))
      and ("CPU %d has no cpuidle driver"):format(cpu)
  end,
  schedstat = function(cpu, read)
    if cpu >= MOST_SCHEDSTAT_CPUS then
      return ("it is too slow to read beyond the first %d CPUs"):format(MOST_SCHEDSTAT_CPUS)
    end
    return (core.scan(read "/proc/schedstat" or "", "version") or 0) < SCHEDSTAT_VERSION
      and "this kernel has no /proc/schedstat"
  end,
}

---Raises if the options name a gauge that cannot be had.
---@param options {mode: string, source: string, cpus: integer[]}
---@param read (fun(path: string): string?)? default: this machine's files
---@return benchlua.GaugeSource? # nil if an ordinary meter is to be used
function gauge.choose(options, read)
  local function obstacle(source)
    if options.mode ~= "hold" then return "only the mode hold can read it" end
    local function of(cpu) return OBSTACLES[source](cpu, read or files.read) or nil end
    return tables.map(options.cpus, of)[1]
  end
  local source = options.source
  if source == "auto" then
    return tables.find(BEST_FIRST, function(name) return not obstacle(name) end)
  end
  if not OBSTACLES[source] then return nil end
  local problem = obstacle(source)
  if problem then fault.raise("the %s meter is not available: %s", source, problem) end
  return source --[[@as benchlua.GaugeSource]]
end

---Puts the burn threads' own counts in the place of a meter's.
---@param burners table<integer, benchlua.CpuBurner>
---@param reading benchlua.Reading
function gauge.read(burners, reading)
  for cpu, burner in pairs(burners) do
    if reading.busy[cpu] then -- or it is offline
      reading.busy[cpu], reading.span[cpu] = burner:totals()
    end
  end
  -- With that file, the burn threads have already left steal time out.
  if files.read "/proc/thread-self/sched" then reading.stolen = nil end
end

return gauge
