-- Threads run in the kernel, or wait for its own locks and pages. The kernel's stacks are not
-- sampled, so only the system call or the function that takes page faults can be named.

local format = require "benchlua.base.format"
local phrases = require "benchlua.diagnose.phrases"

---From this many a second, page faults alone take a notable part of a CPU.
local MANY_FAULTS = 5e4

---@type benchlua.CauseFile
return {
  waits = { "system", "kernel" },
  is_common = true,
  blames = "kernel",

  limit = "the kernel",
  meaning = "Threads spend their time in the kernel, and not in the program's own code.",
  because = function(found)
    return found.account.reference.sheet and "it spends more time in the kernel"
      or "it spends its time in the kernel"
  end,
  evidence = function(found)
    local sheet = found.sheet
    local threads = sheet.threads
    local faults = sheet.faults >= MANY_FAULTS
        and (", with %.0f page faults a second"):format(sheet.faults)
      or ""
    if threads.kernel > threads.system then
      return ("%s wait for locks in the kernel%s"):format(phrases.threads(threads.kernel), faults)
    end
    return ("%s of its CPU time is system time%s"):format(
      format.percent(threads.system / sheet.used),
      faults
    )
  end,
  advice = "Make fewer and larger system calls, and reuse memory instead of mapping it anew.",
}
