-- What no cause has claimed. It also takes slower code where equal runs differ by as much.

---@type benchlua.CauseFile
return {
  takes = function(account)
    return account.controls and account.controls.is_chance and { inflation = 1 } or nil
  end,
  blames = "waiters",
  meaning = "Time that the evidence does not attribute to any cause.",
}
