-- Seeded random numbers (SplitMix64). Stored experiments replay their order from the seed, so the
-- sequence must never change; math.random's belongs to Lua's version, and to the user's script.

local random = {}

local STEP = 0x9e3779b97f4a7c15

local function mix(bits)
  bits = (bits ~ (bits >> 30)) * 0xbf58476d1ce4e5b9
  bits = (bits ~ (bits >> 27)) * 0x94d049bb133111eb
  return bits ~ (bits >> 31)
end

---@class benchlua.Random
---@field private state integer
local Random = {}
Random.__index = Random

---@param seed integer
---@param stream integer? one of the seed's unrelated sequences
---@return benchlua.Random
function random.new(seed, stream)
  local state = seed ~ mix(stream or 0)
  return setmetatable({ state = state }, Random)
end

---@return number # at least 0, and below 1
function Random:uniform()
  self.state = self.state + STEP
  return (mix(self.state) >> 11) / (1 << 53)
end

---@param last integer
---@return integer # from 1 to `last`
function Random:integer(last) return 1 + math.floor(self:uniform() * last) end

---Shuffles in place.
---@generic T
---@param list T[]
---@return T[]
function Random:shuffle(list)
  for index = #list, 2, -1 do
    local other = self:integer(index)
    list[index], list[other] = list[other], list[index]
  end
  return list
end

return random
