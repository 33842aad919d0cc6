-- The part of slower code for which the controls have cleared the hardware.

local tables = require "benchlua.base.tables"

---A launcher started several ranks, and none of them ever called MPI.
local function are_copies(sheet)
  local numbers = tables.map(
    sheet.profiles[1].threads,
    function(thread) return thread.is_worker and thread.rank or nil end
  )
  return not sheet.mpi and tables.keys(tables.set(numbers))[2] ~= nil
end

---@type benchlua.CauseFile
return {
  takes = function(account)
    local parts = account.controls and account.controls.parts
    return parts and { inflation = parts.program }
  end,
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
    return are_copies(found.sheet)
        and "No rank was seen to call MPI, so each may be running the whole problem. " .. "Check with `ldd` that the program was built with MPI."
      or "Give each thread its own data, at least 64 bytes from the others', "
        .. "and do what they all need only once."
  end,
}
