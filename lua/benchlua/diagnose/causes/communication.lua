-- Ranks are in MPI while none of them computes, or are starting or ending it.

local function is_startup(found) return (found.loss.blame.wait or {}).kind == "startup" end

---@type benchlua.CauseFile
return {
  waits = { "startup" },
  blames = "waiters",

  meaning = "Ranks are in MPI while none of them computes.",
  because = function(found)
    return is_startup(found) and "starting and ending MPI takes much of the run"
      or "the ranks spend their time communicating"
  end,
  advice = function(found, goal)
    if not is_startup(found) then
      return "Send fewer and larger messages, overlap them with work, or give each rank more to do."
    end
    return goal.name == "wall"
        and "Give it a longer run, or judge it by its own timer with `metrics` and `minimize`."
      or "Give it a longer run."
  end,
}
