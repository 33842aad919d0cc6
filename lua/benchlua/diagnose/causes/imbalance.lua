-- Threads wait while others run parallel code. Only stacks tell that: see stacks/blame.lua. A
-- serial step reads as this if it calls the same functions from the same line as the parallel code.

local format = require "benchlua.base.format"
local tables = require "benchlua.base.tables"

---From this load balance on, no one rank has notably more work.
local BALANCED = 0.9

local function busiest_rank(mpi)
  local most = assert(tables.least(mpi.ranks, function(rank) return -rank.useful end))
  local sum = tables.sum(mpi.ranks, function(rank) return rank.useful end)
  return ("Spread the work evenly: rank %d has %s of it."):format(
    most.rank,
    format.percent(most.useful / sum)
  )
end

---@type benchlua.CauseFile
return {
  blames = "runners",

  limit = "uneven work",
  meaning = "Threads or ranks idle or spin while others finish a larger part of the work.",
  because = "the work is uneven",
  advice = function(found)
    local wait, mpi = found.loss.blame.wait, found.sheet.mpi
    if wait and wait.kind == "mpi" and mpi then
      return mpi.load_balance < BALANCED and busiest_rank(mpi)
        or "The ranks have equal work in all, but not between one exchange and the next: even that out."
    end
    return wait and wait.known and wait.known.advice
      or "Spread the work evenly, or hand it out in smaller pieces."
  end,
}
