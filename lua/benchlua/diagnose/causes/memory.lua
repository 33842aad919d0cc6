-- The machine is short of memory, and pages. The waits for storage and the time in the kernel are
-- then booked here. So is the time that nothing explains, since stacks miss the shortest stalls.

---A machine that stalls for less of the time only tidies its page cache.
local STALLED = 0.1

---@type benchlua.CauseFile
return {
  takes = function(account)
    return account.sheet.stalled >= STALLED and { disk = 1, kernel = 1, other = 1 } or nil
  end,
  is_local = true,
  is_common = true,
  blames = "waiters",
  waits_as = "disk",

  label = "paging",
  limit = "memory",
  meaning = "Threads stall on paging or reclaim.",
  because = "it runs short of memory",
  evidence = function(found)
    return ("it takes %.0f major faults a second"):format(found.sheet.major_faults)
  end,
  advice = "Give it more memory, or shrink what it keeps in use. Fewer threads often need less.",
}
