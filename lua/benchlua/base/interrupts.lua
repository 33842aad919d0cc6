-- How Ctrl-C takes effect. A user's code is broken off at once, and ours checks at safe points.

local core = require "benchlua.core"

local interrupts = {}

---benchlua interrupts its own threads with a real-time signal.
local FIRST_REAL_TIME_SIGNAL = 32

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

---What `exposed` raises after an interrupt.
interrupts.BROKEN_OFF = setmetatable({}, { __tostring = function() return "interrupted" end })

local function rethrow_exposed(ok, ...)
  if not ok and interrupts.signal() then error(interrupts.BROKEN_OFF) end
  return rethrow(ok, ...)
end

---Runs users' code, which any interrupt breaks off with an error.
---@param action function
---@return any ...
function interrupts.exposed(action, ...) return rethrow_exposed(core.pcall(1, action, ...)) end

---A threshold for `due`, which the next interrupt will reach.
---@return integer threshold
function interrupts.next() return core.interrupts() + 1 end

---@param threshold integer
---@return boolean
function interrupts.due(threshold) return core.interrupts() >= threshold end

---Whether to skip the grace time: after a second Ctrl-C, or in a collector that is overdue.
---@return boolean
function interrupts.hurried()
  local count, signal = core.interrupts()
  return count >= 2 or signal >= FIRST_REAL_TIME_SIGNAL
end

---Sleeps, unless an interrupt comes or came.
---@param seconds number
function interrupts.pause(seconds)
  local deadline = core.now() + seconds
  while not interrupts.signal() and not core.sleep_until(deadline) do
  end
end

return interrupts
