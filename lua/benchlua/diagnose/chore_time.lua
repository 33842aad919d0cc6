-- Adds the losses that a runtime's chores bring about to those chores: waits for hand-offs, and the
-- queueing behind the runtime's own threads.

local causes = require "benchlua.diagnose.causes"
local handoffs = require "benchlua.diagnose.stacks.handoffs"
local tables = require "benchlua.base.tables"

local chore_time = {}

local CHORES = tables.filter(causes, function(cause) return cause.blames == "chores" end)

local function add_handoffs(cpus, parts)
  for _, cause in ipairs(tables.keys(parts)) do
    local moved = parts[cause] * (cpus[cause] or 0)
    if moved > 0 then
      cpus[cause], cpus.overhead = cpus[cause] - moved, (cpus.overhead or 0) + moved
    end
  end
end

---Of the threads that find no CPU, the share that does each kind of chore in the background.
local crowders_of = tables.memo(function(profiles, allowed)
  local by_cause, all = {}, 0
  for _, profile in ipairs(profiles) do
    for moment in profile:moments() do
      local running, helpers = 0, {}
      for _, stack in pairs(moment.stacks) do
        running = running + (stack.state == "running" and 1 or 0)
        helpers[#helpers + 1] = stack.kind == "background" and stack.chore.cause or nil
      end
      local excess = math.max(0, running - allowed)
      for _, cause in ipairs(helpers) do
        tables.add(by_cause, cause, math.min(1, excess / #helpers) * moment.seconds)
      end
      all = all + excess * moment.seconds
    end
  end
  for cause, seconds in pairs(by_cause) do
    by_cause[cause] = all > 0 and seconds / all or nil
  end
  return by_cause
end)

---The user did not ask for a runtime's own threads, so queueing behind them is their chore's cost.
local function add_crowding(cpus, sheet)
  local queued = cpus.oversubscribed or 0
  local parts = queued > 0 and crowders_of(sheet.profiles, sheet.allowed) or {}
  for _, cause in ipairs(tables.keys(parts)) do
    tables.add(cpus, cause, parts[cause] * queued)
    cpus.oversubscribed = cpus.oversubscribed - parts[cause] * queued
  end
end

---Chores cost nothing as far as they run on CPUs beyond the count's. A larger count has none of
---those to spare, and so is seen to pay for them.
---@return number # the CPUs that cost nothing
local function excuse(cpus, surplus)
  local total = tables.sum(CHORES, function(cause) return cpus[cause.name] end)
  local free = math.min(total, surplus)
  for _, cause in ipairs(free > 0 and CHORES or {}) do
    cpus[cause.name] = cpus[cause.name] and cpus[cause.name] * (1 - free / total)
  end
  return free
end

---@param cpus table<string, number> by cause; it is changed in place
---@param sheet benchlua.Timesheet
---@param slots number
function chore_time.settle(cpus, sheet, slots)
  if not sheet.tally then return end
  local surplus = math.max(0, sheet.used - slots)
  cpus.other = cpus.other + surplus
  add_handoffs(cpus, handoffs.parts(sheet))
  add_crowding(cpus, sheet)
  cpus.other = cpus.other - surplus + excuse(cpus, surplus)
end

return chore_time
