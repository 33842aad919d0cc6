-- No loss: what is left of the CPU time when the causes have had theirs.

---@type benchlua.CauseFile
return {
  label = "useful work",
  meaning = "The time that the smallest count needs for the same work.",
}
