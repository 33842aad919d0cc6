-- The finding where too little is lost to have a cause.

---@type benchlua.CauseFile
return {
  meaning = "Less than 15% is lost.",
  advice = "To go faster, it needs less work or more CPUs.",
}
