-- The same code runs slower, and a plain load on the other CPUs slows it too: see controls.lua.

---@type benchlua.CauseFile
return {
  takes = function(account) return account.controls and account.controls.parts.core end,
  blames = "growth",

  label = "shared core",
  limit = "a shared core",
  meaning = "The same code runs slower because threads share a core, or the clock drops.",
  because = "each CPU is slower while the others are busy",
  evidence = function(found)
    return ("the smallest count takes %.2f× beside a CPU load on the other CPUs"):format(
      found.account.controls.cpu
    )
  end,
  advice = "Use one thread for each core. If they have one each, the clock drops under load, "
    .. "or the host shares the cores out.",
}
