-- Threads crowd each other on fewer CPUs than they are allowed.

local cpulist = require "benchlua.base.cpulist"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

---These causes leave CPUs idle however many the threads may use.
local IDLE_ANYWAY = { "serial", "communication", "startup", "disk", "waiting" }

local function idle_anyway(tally)
  local charges = tally and tally.charges or {}
  local seconds = tables.sum(IDLE_ANYWAY, function(name) return (charges[name] or {}).idle end)
  return seconds > 0 and seconds / tally.seconds or 0
end

---@type benchlua.CauseFile
return {
  withholds = function(sheet, slots)
    if sheet.crowding == 0 or sheet.peer then return nil end
    local could_use = math.min(slots, sheet.allowed)
    local out_of_reach = (could_use - sheet.reach) * sheet.crowding
    return math.min(out_of_reach, could_use - sheet.used - idle_anyway(sheet.tally))
  end,
  is_local = true,

  meaning = "The threads are confined to fewer CPUs than they need.",
  because = "they are pinned to too few CPUs",
  evidence = function(found)
    local sheet = found.sheet
    return ("its threads may run only on CPU %s, though %s allowed"):format(
      cpulist.format(assert(sheet.cpus)),
      text.count(math.floor(sheet.allowed), "CPU is", "CPUs are")
    )
  end,
  advice = function(found)
    local sheet = found.sheet
    if not sheet.mpirun then
      return "Let them use more CPUs: look for `taskset`, `numactl`, `OMP_PLACES`, or the program's own pinning."
    end
    return ("%s bound it to %s. Add `--bind-to none`, or give each rank its cores with `--map-by slot:PE=%d`."):format(
      sheet.mpirun,
      text.count(#sheet.cpus, "CPU"),
      math.ceil(sheet.count)
    )
  end,
}
