-- The same code runs slower, and a memory load slows it more than a CPU load: see controls.lua.

---@type benchlua.CauseFile
return {
  takes = function(account) return account.controls and account.controls.parts.bandwidth end,
  blames = "growth",

  limit = "memory bandwidth",
  meaning = "The same code runs slower because memory or a shared cache is the limit.",
  because = "memory cannot keep up",
  evidence = function(found)
    return ("the smallest count takes %.2f× beside a memory load on the other CPUs"):format(
      found.account.controls.memory
    )
  end,
  advice = "Move less data: work on blocks that fit the cache, or use smaller types. "
    .. "On several sockets, spread the threads over all of them.",
}
