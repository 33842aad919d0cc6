-- A server or its client waits for the other, so the limit lies there, or between the two.

---@type benchlua.CauseFile
return {
  waits = { "peer" },
  is_symptom = function() return true end,
  meaning = "A server's workers wait for a socket, as for the next request.",
}
