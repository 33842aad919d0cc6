-- Notices that benchlua stood still: it was stopped, as by Ctrl-Z, or the machine was suspended.

local core = require "benchlua.core"

local pauses = {}

---A suspend shows as a difference between two clocks. They are not read at the same instant, so a
---difference under these seconds is ignored.
local SHORTEST_SUSPEND = 0.5

---@return fun(): string? # the cause of any pause since it was last called, in words
function pauses.tracker()
  local stops, suspended = core.pauses()
  return function()
    local earlier_stops, earlier_suspended = stops, suspended
    stops, suspended = core.pauses()
    return suspended - earlier_suspended > SHORTEST_SUSPEND and "the machine was suspended"
      or stops > earlier_stops and "benchlua was stopped and continued"
      or nil
  end
end

return pauses
