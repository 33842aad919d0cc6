-- Threads run in the kernel, or wait for its own locks and pages.

local format = require "benchlua.base.format"
local phrases = require "benchlua.diagnose.phrases"

---Up to this share of system time is what reading input and starting processes commonly takes.
local USUAL = 0.35

---A program that uses fewer CPUs is in the kernel mostly to go to sleep.
local SLEEPER = 0.5

---From this many a second, page faults alone take a notable part of a CPU.
local MANY_FAULTS = 5e4

---@type benchlua.Cause
return {
  waits = { "system", "kernel" },
  usual = function(sheet)
    local system = sheet.threads.system
    local is_usual = system < USUAL * sheet.used or sheet.used < SLEEPER
    return (is_usual or sheet.peer) and system or 0 -- to pass requests is a side's work
  end,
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
