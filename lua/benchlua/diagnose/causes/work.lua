-- The useful work, which is what is left of the CPU time after all the losses.

---@type benchlua.CauseFile
return {
  label = "useful work",
  meaning = "The time that the smallest count needs for the same work.",
}
