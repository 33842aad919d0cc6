-- The time that no cause has claimed. It includes slower code if the machine was too unsteady for
-- the controls to tell why.

---@type benchlua.CauseFile
return {
  takes = function(account)
    return account.controls and account.controls.unsteadiness and { inflation = 1 } or nil
  end,
  blames = "waiters",
  meaning = "Time that the evidence does not attribute to any cause.",
}
