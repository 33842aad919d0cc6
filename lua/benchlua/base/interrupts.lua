-- Where Ctrl-C lands. Users' code is broken off at once; benchlua's own looks for it at safe points.

local core = require "benchlua.core"

local interrupts = {}

---The number of the first signal, if there was one.
---@return integer?
function interrupts.signal()
  local count, signal = core.interrupts()
  return count > 0 and signal or nil
end

local function rethrow(ok, ...)
  if not ok then error((...), 0) end
  return ...
end

---Runs `action` to its end, whatever signals come.
---@param action function
---@return any ...
function interrupts.deferred(action, ...) return rethrow(core.pcall(0, action, ...)) end

---Runs users' code, which any interrupt breaks off with an error.
---@param action function
---@return any ...
function interrupts.exposed(action, ...) return rethrow(core.pcall(1, action, ...)) end

---The count of interrupts at which to give up: any, or with `final`, only a new one.
---Clean-up is final, since it has to run after Ctrl-C.
---@param final boolean?
---@return integer threshold
function interrupts.threshold(final) return final and core.interrupts() + 1 or 1 end

---@param threshold integer
---@return boolean
function interrupts.due(threshold) return core.interrupts() >= threshold end

---Sleeps, unless an interrupt comes or came.
---@param seconds number
function interrupts.pause(seconds)
  local deadline = core.now() + seconds
  while not interrupts.signal() and not core.sleep_until(deadline) do
  end
end

return interrupts
