-- A function that is called from several places says less than the caller that is to blame.

local places = require "benchlua.diagnose.stacks.places"

local helpers = {}

---One caller has this much of a helper's blame, and at least MORE beyond its part of the work.
local MOSTLY, MORE = 0.7, 0.2

---For each function, the seconds in or below it by its caller.
local function by_caller(costs, code)
  local functions = {}
  for stack, seconds in pairs(costs) do
    for index = 1, #stack.own - 1 do
      local key, caller = stack.own[index].key, stack.own[index + 1]
      -- That a thread's main loop is called from `main` or from a thread's start tells nothing.
      if caller.key ~= key and code:is_parallel(caller) then
        local callers = functions[key] or { total = 0, seconds = {} }
        functions[key], callers.total = callers, callers.total + seconds
        callers.seconds[caller.key] = (callers.seconds[caller.key] or 0) + seconds
      end
    end
  end
  return functions
end

---@param blamed table<benchlua.Stack, number> what ran while others waited
---@param tally benchlua.Tally
---@return fun(frame: benchlua.Frame, stack: benchlua.Stack): boolean? # in or below such a helper
function helpers.of(blamed, tally)
  local work, found = by_caller(tally.work, tally.code), {}
  for key, callers in pairs(by_caller(blamed, tally.code)) do
    local caller = places.largest(callers.seconds)
    local share, usual = callers.seconds[caller] / callers.total, work[key]
    found[key] = share >= MOSTLY and share - MORE >= usual.seconds[caller] / usual.total
  end
  return function(frame, stack)
    for index = #stack.own, 1, -1 do
      if found[stack.own[index].key] then return true end
      if stack.own[index] == frame then return false end
    end
  end
end

return helpers
