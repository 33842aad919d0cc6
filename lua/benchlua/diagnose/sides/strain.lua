-- How near a server or its client is to all that it can do: the tests that the rules are made of.

local strain = {}

---A side is saturated from this load.
strain.SATURATED = 0.85

---A set of CPUs is full from this share in use, or from the smaller one if threads queue for it.
local FULL, NEARLY_FULL = 0.9, 0.75

---Of two saturated sides, one is the limit only if its load is higher by this much.
local LEAD = 0.05

---@param side benchlua.SideEvidence
---@param ... string states
---@return number # the share of its workers' time in those; 0 if that is not known
function strain.spends(side, ...)
  local share = 0
  for _, state in ipairs(side.time and { ... } or {}) do
    share = share + side.time[state]
  end
  return share
end

---Whether its CPUs have no time to spare, whoever uses them.
---@param side benchlua.SideEvidence
---@return boolean
function strain.is_full(side)
  return side.fill >= FULL or side.fill >= NEARLY_FULL and side.queued >= side.allowed
end

---@param side benchlua.SideEvidence
---@return boolean
function strain.fills_its_cpus(side)
  return strain.is_full(side) and side.used >= NEARLY_FULL * side.allowed
end

local function load_of(side)
  return strain.fills_its_cpus(side) and math.max(side.load, side.fill, FULL) or side.load
end

---@param side benchlua.SideEvidence
---@return boolean
function strain.is_saturated(side) return load_of(side) >= strain.SATURATED end

---@param side benchlua.SideEvidence
---@return boolean
function strain.has_room(side) return not strain.is_saturated(side) and not strain.is_full(side) end

---@param side benchlua.SideEvidence
---@param other benchlua.SideEvidence
---@return boolean # whether it is saturated, and clearly more so than the other
function strain.outdoes(side, other)
  return strain.is_saturated(side)
    and (not strain.is_saturated(other) or load_of(side) >= load_of(other) + LEAD)
end

---A side that mostly waits for the other loses nothing by what else delays it.
---@param side benchlua.SideEvidence
---@param other benchlua.SideEvidence
---@return boolean
function strain.is_pressed(side, other)
  return side.used + side.queued + side.disk >= 0.7 and not strain.outdoes(other, side)
end

---@param side benchlua.SideEvidence
---@return boolean # whether it mostly waits for its sockets
function strain.is_listening(side) return strain.spends(side, "socket") >= 0.5 end

---Whether each connection's request is being worked on by one of the two, so nothing else holds it.
---@param both benchlua.Pair
---@return boolean
function strain.take_turns(both)
  local server, client = both.server, both.client
  local under_way = server.used + server.queued + client.used + client.queued
  return under_way >= 0.5 * (both.connections or math.huge)
end

return strain
