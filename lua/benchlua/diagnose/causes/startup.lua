-- Workers are starting or ending: in MPI_Init, in imports, or while their code is compiled.

local function is_mpi(found)
  return (found.loss.blame.chore or { what = "" }).what:find "^[Mm][Pp][Ii]"
end

---@type benchlua.CauseFile
return {
  waits = { "startup" },
  outweighs = 1.5, -- it fades in a longer job, while other losses stay
  blames = "chores",
  lies_in = { "chores", "handoffs" },
  place = "in %s",

  limit = "start-up",
  meaning = "The program's workers are starting or ending.",
  because = function(found)
    return ("starting and ending %s takes much of the run"):format(
      is_mpi(found) and "MPI" or "the workers"
    )
  end,
  advice = function(found, goal)
    local own = (found.loss.blame.chore or {}).advice
    return own
      or goal.name == "wall" and "Give it a longer run, or judge it by its own timer with `metrics` and `minimize`."
      or "Give it a longer run."
  end,
}
