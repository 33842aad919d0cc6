-- Threads wait for a lock.

local phrases = require "benchlua.diagnose.phrases"

---What a runtime says of the lock.
local function known(found)
  local wait = found.loss.blame.wait
  return wait and wait.known and { what = wait.waits_in, advice = wait.known.advice } or {}
end

---@type benchlua.CauseFile
return {
  waits = { "lock" },
  blames = "waiters",

  limit = "a lock",
  meaning = "Threads wait for a lock, asleep or spinning.",
  because = function(found)
    local what = known(found).what
    return "the threads take turns at " .. (what and not what:find "^an? " and what or "a lock")
  end,
  evidence = function(found)
    local sheet = found.sheet
    return ("%s wait for a lock, and it keeps only %s busy"):format(
      phrases.threads(sheet.threads.lock),
      phrases.usage(sheet)
    )
  end,
  advice = function(found)
    return known(found).advice or "Hold the lock for less time, take it less often, or split it."
  end,
  server = {
    limit = "a lock in the server",
    because = "the server's workers take turns at a lock",
    evidence = function(found)
      return ("the server's workers wait for each other %s of the time, and it uses %s"):format(
        phrases.share(found, "lock"),
        phrases.usage(found.sheet)
      )
    end,
    advice = "Spread the requests over more rows or keys, or hold the lock for less time. "
      .. "More workers or connections will only wait longer.",
  },
}
