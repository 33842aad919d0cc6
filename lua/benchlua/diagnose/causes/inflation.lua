-- The work takes more CPU time than the reference's, and no control run has told why. Without
-- stacks this includes spinning.

---@type benchlua.CauseFile
return {
  blames = "growth",

  label = "more CPU time",
  limit = "wasted CPU time",
  meaning = "The same work takes more CPU time, and no control run has told why.",
  because = function(found)
    return found.sheet.tally and "the same work takes more CPU time"
      or "it takes more CPU time, by spinning or by running slower"
  end,
  evidence = function(found)
    local slowdown = found.account.slowdown
    return not found.sheet.tally
        and slowdown
        and ("the work takes %.2f× the CPU time"):format(slowdown)
      or nil
  end,
  advice = "Look for memory bandwidth, shared cores or cache lines, and repeated work.",
}
