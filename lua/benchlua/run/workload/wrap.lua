-- Wraps a workload in another. Each method calls the inner workload's, until the caller replaces
-- it.

local METHODS = { "bring_up", "prepare", "start", "wait", "stop", "usage", "finish", "close" }

---@param inner benchlua.Workload
---@return table
return function(inner)
  local outer = {}
  for _, name in ipairs(METHODS) do
    outer[name] = inner[name] and function(_, ...) return inner[name](inner, ...) end
  end
  return outer
end
