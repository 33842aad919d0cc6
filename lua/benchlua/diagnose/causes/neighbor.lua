-- Other tasks or the hypervisor hold the CPUs for which threads queue. A server that the program
-- talks to counts as another task, unless the experiment names it as its `server`.

local phrases = require "benchlua.diagnose.phrases"

---@type benchlua.CauseFile
return {
  withholds = function(sheet) return sheet.queued_behind.others + sheet.steal end,
  is_outside = true,
  is_local = true,
  is_common = true,

  label = "other load",
  meaning = "Threads wait for CPUs that other tasks or the hypervisor hold.",
  because = "other load takes the CPUs",
  evidence = function(found)
    local sheet = found.sheet
    if sheet.steal > sheet.queued_behind.others then
      return ("the hypervisor takes %.2f CPUs"):format(sheet.steal)
    end
    return ("%s wait for a CPU, while other tasks use %.2f of its %s"):format(
      phrases.threads(sheet.threads.queued),
      sheet.others,
      phrases.count(sheet.reach, "CPU")
    )
  end,
  advice = "Give it CPUs of its own, or use no more threads than the other load leaves free.",
}
