-- Handing the work over costs more than it gains. The time goes to a runtime's chores, or to waits
-- that last only as long as a hand-off: see stacks/handoffs.lua.

local phrases = require "benchlua.diagnose.phrases"

---@type benchlua.CauseFile
return {
  blames = "chores",
  lies_in = { "handoffs" },
  place = "in %s",

  limit = "handing the work over",
  meaning = "The pieces of work are too small for what it costs to hand them over.",
  because = "the pieces of work are too small for what it costs to hand them over",
  chore = "waking and awaiting each other",
  advice = phrases.chore_advice "Hand the work out in fewer and larger pieces: make an outer loop the parallel one, or run small jobs on one thread.",
}
