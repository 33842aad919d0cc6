-- The same code runs slower, but not beside a load on the other CPUs: see controls.lua. Work that
-- grows with the count by design reads as this too, and so does an unrecognised spin loop.

local tables = require "benchlua.base.tables"

---Whether a launcher started several ranks, and none of them ever called MPI.
local function are_copies(sheet)
  local function rank_of(thread) return thread.is_worker and thread.rank end
  return not sheet.mpi and #tables.groups(sheet.profiles[1].threads, rank_of) > 1
end

---@type benchlua.CauseFile
return {
  takes = function(account) return account.controls and account.controls.parts.sharing end,
  blames = "growth",

  limit = "shared data or repeated work",
  meaning = "The same code takes more CPU time, and the hardware is not the reason: "
    .. "threads write to shared cache lines, or repeat each other's work.",
  because = function(found)
    return are_copies(found.sheet) and "the ranks repeat each other's work"
      or "the threads share cache lines, or repeat each other's work"
  end,
  evidence = function(found)
    local controls = assert(found.account.controls)
    return ("the smallest count takes only %.2f× beside a load on the other CPUs"):format(
      math.max(controls.cpu, controls.memory)
    )
  end,
  advice = function(found)
    if are_copies(found.sheet) then
      return "No rank was seen to call MPI, so each may be running the whole problem. "
        .. "Check with `ldd` that the program was built with MPI."
    end
    return "Give each thread its own data, at least 64 bytes from the others', "
      .. "and do what they all need only once."
  end,
}
