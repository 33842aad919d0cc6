-- Keeps running processes and burners from the garbage collector, and ends them with their scope.

local owned = {}

---@type table<table, integer> a handle with `stop`, and its place in the order of starts
local running = {}
local starts = 0

---@param handle {stop: function}
function owned.add(handle)
  starts = starts + 1
  running[handle] = starts
end

---@param handle table
function owned.remove(handle) running[handle] = nil end

local Scope = {}

function Scope:__close()
  if starts == self.since then return end
  local inside = {}
  for handle, order in pairs(running) do
    if order > self.since then inside[#inside + 1] = handle end
  end
  table.sort(inside, function(a, b) return running[a] > running[b] end)
  for _, handle in ipairs(inside) do
    handle:stop()
  end
end

---When closed, stops all that was started since, newest first.
---@return table
function owned.scope() return setmetatable({ since = starts }, Scope) end

return owned
