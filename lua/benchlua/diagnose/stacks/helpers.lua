-- Finds the helpers that blameless code calls too, so that the caller that is to blame is named.

local tables = require "benchlua.base.tables"
local weights = require "benchlua.diagnose.stacks.weights"

local helpers = {}

---A helper is skipped if one caller has this share of its blame, and the other callers' share of
---the blame is this many times smaller than their share of its work.
local MOSTLY, LESS = 0.7, 3

---For each function, the seconds in or below it by its caller. That a thread's main loop is called
---from `main` or from a thread's start tells nothing, so only callers in parallel code count.
local function by_caller(costs, code)
  local functions = {}
  for stack, seconds in pairs(costs) do
    local is_within = false
    for index = #stack.authors - 1, 1, -1 do
      local key, caller = stack.authors[index].key, stack.authors[index + 1]
      is_within = is_within or code:is_parallel(caller)
      if is_within and caller.key ~= key then
        functions[key] = functions[key] or {}
        tables.add(functions[key], caller.key, seconds)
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
    local caller, usual = weights.largest(callers), work[key] or callers
    local share = callers[caller] / weights.total(callers)
    found[key] = share >= MOSTLY
      and LESS * (1 - share) < 1 - (usual[caller] or 0) / weights.total(usual)
  end
  return function(frame, stack)
    for index = #stack.authors, 1, -1 do
      if found[stack.authors[index].key] then return true end
      if stack.authors[index] == frame then return false end
    end
  end
end

return helpers
