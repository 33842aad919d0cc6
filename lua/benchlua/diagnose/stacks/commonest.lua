-- Names the commonest places of threads in one state, for a server or its client. Their stacks
-- cannot tell whom they wait for, since an event loop looks the same whatever it awaits.

local places = require "benchlua.diagnose.stacks.places"
local tables = require "benchlua.base.tables"
local weights = require "benchlua.diagnose.stacks.weights"

local commonest = {}

---A thread is active if it was seen at work this often, as a share of the most active one.
local ACTIVE = 0.1

---For each thread, the moments at which it ran or had moved on; and the most that any has.
local function activity_of(profile)
  local counts, last, most = {}, {}, 0
  for moment in profile:moments() do
    for id, stack in pairs(moment.stacks) do
      tables.add(counts, id, (stack.state == "running" or stack ~= (last[id] or stack)) and 1 or 0)
      last[id], most = stack, math.max(most, counts[id])
    end
  end
  return counts, most
end

---The seconds of each stack of the active threads, and the functions in which only idle ones wait.
local function weigh(profiles)
  local costs, idle, idle_in = {}, {}, {}
  for _, profile in ipairs(profiles) do
    local counts, most = activity_of(profile)
    for moment in profile:moments() do
      for id, stack in pairs(moment.stacks) do
        tables.add(counts[id] >= ACTIVE * most and costs or idle, stack, moment.seconds)
      end
    end
  end
  for stack in pairs(idle) do
    for _, frame in ipairs(not costs[stack] and stack.frames or {}) do
      idle_in[frame.key] = true
    end
  end
  return costs, idle_in
end

---Of the waits, only the commonest is named, as /proc has found that state to be the limit. A
---function in which idle threads wait too is skipped.
---@param profiles benchlua.Profile[]
---@param state benchlua.WaitKind
---@return benchlua.Place[]
function commonest.of(profiles, state)
  local costs, idle_in = weigh(profiles)
  if state == "work" then
    return places.gathered(weights.only(costs, function(stack) return stack.state == "running" end))
  end
  local waits = weights.only(
    costs,
    function(stack) return stack.state ~= "running" and (stack.kind == "disk") == (state == "disk") end
  )
  local list = places.of(waits, function(frame) return idle_in[frame.key] end)
  return state == "disk" and list or { list[1] }
end

return commonest
