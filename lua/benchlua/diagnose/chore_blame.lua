-- Names the author's code behind a runtime's chores: what allocates, imports or hands work over.

local places = require "benchlua.diagnose.stacks.places"
local runtimes = require "benchlua.model.runtimes"
local tables = require "benchlua.base.tables"
local weights = require "benchlua.diagnose.stacks.weights"

local chore_blame = {}

---A chore is named if it has this share of the loss. The rest may be plain waits.
local NAMED_CHORE = 0.1

local function has_author(stack)
  local function is_helper(runtime) return runtime.is_helper and runtime.is_helper(stack.frames) end
  return stack.authors[1] and not tables.find(runtimes, is_helper)
end

---The stacks in which work is handed over, awaited or cut into parallel regions, first of the
---workers and then of the other threads. The thread that gave the work may only wait, while the
---runtime's helpers do the chore.
local function at_handoffs(profiles)
  local workers, others = {}, {}
  for _, profile in ipairs(profiles) do
    for moment in profile:moments() do
      for id, stack in pairs(moment.stacks) do
        local is_there = stack.chore and stack.chore.cause == "overhead"
          or not stack.chore and (stack.in_region or not stack.working)
        if is_there then
          tables.add(profile.threads[id].is_worker and workers or others, stack, moment.seconds)
        end
      end
    end
  end
  return workers, others
end

---The first of these sets of costs that has some in the author's code. If none has, as in an
---installed program, a runtime's helper code will do.
local function authored(candidates)
  for _, keep in ipairs { has_author, function(stack) return stack.authors[1] end } do
    for _, costs in ipairs(candidates) do
      local kept = weights.only(costs, keep)
      if next(kept) then return kept end
    end
  end
  return {}
end

---The name and the advice of the chore that costs most.
local function main_rule(costs)
  local seconds, rules = {}, {}
  for stack, cost in pairs(costs) do
    local advice = (stack.chore or stack.known or {}).advice
    local key = stack.waits_in .. (advice or "")
    rules[key] = { what = stack.waits_in, advice = advice }
    tables.add(seconds, key, cost)
  end
  return rules[weights.largest(seconds) or false]
end

---@param account benchlua.Account
---@param cause benchlua.Cause
---@return benchlua.Blame
function chore_blame.of(account, cause)
  local sheet, name = assert(account.sheet), cause.name
  local tally = assert(sheet.tally)
  local doing = weights.only(
    (tally.charges[name] or {}).waits or {},
    function(stack)
      return stack.chore and stack.chore.cause == name or stack.kind == (cause.waits or {})[1]
    end
  )
  local candidates = {}
  local is_outweighed = cause.outweighs
    and tables.find(
      account.losses,
      function(loss)
        return loss.cause ~= name and account.shares[name] < cause.outweighs * loss.share
      end
    )
  for _, where in ipairs(not is_outweighed and cause.lies_in or {}) do
    tables.append(candidates, where == "chores" and { doing } or { at_handoffs(sheet.profiles) })
  end
  local is_named = weights.total(doing)
    >= NAMED_CHORE * account.shares[name] * sheet.count * tally.seconds
  return {
    by = "chores",
    places = places.of(authored(candidates)),
    chore = is_named and main_rule(doing) or nil,
  }
end

return chore_blame
