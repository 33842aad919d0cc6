-- The account of a count: where its count × wall CPU-seconds went, and which of that is loss.
-- The timed runs give the totals. Stacks only say how spinning and idle time divide.

local causes = require "benchlua.diagnose.causes"
local cpulist = require "benchlua.base.cpulist"
local tables = require "benchlua.base.tables"

local account = {}

---Stacks that saw less than this share of the idle time that was measured cannot divide it.
local IDLE_SEEN = 0.25

---The threads of a set of CPUs count from this share of the CPU time of the busiest set.
local NOTABLE_SET = 0.2

---A control that slows the program less than this shows only noise.
local NOISE = 1.04

---The controls' load is no copy of the program, so they need not show all of the slowdown. From
---this share of it, the hardware is not cleared.
local HARDWARE = 0.35

---A count that loses this share of its time to other load or a quota is no measure of the work.
account.DISTURBED = 0.1

local OUTSIDE = { "neighbor", "throttled" }

---What is known of one count.
---@class benchlua.Observation
---@field count number
---@field evidence benchlua.Evidence
---@field confined integer[]? the CPUs that its working threads were allowed
---@field tally benchlua.Tally?

---@param runs benchlua.Run[]
---@return integer[]? # the CPUs that the working threads of the first run that tells were allowed
function account.confinement(runs)
  for _, run in ipairs(runs) do
    local record = not run.remote and run.collectors.threads or {}
    local sets, most = record.details and record.details.allowed or {}, 0
    for _, set in ipairs(sets) do
      most = math.max(most, set.cpu_time)
    end
    local notable = tables.map(
      sets,
      function(set) return set.cpu_time >= NOTABLE_SET * most and set.cpus or nil end
    )
    if most > 0 then return cpulist.parse(table.concat(notable, ",")) end
  end
end

---Takes up to `wanted` of what is left, for a cause.
local function take(cpus, cause, wanted)
  local taken = math.max(0, math.min(cpus.left, wanted))
  cpus[cause], cpus.left = (cpus[cause] or 0) + taken, cpus.left - taken
end

---The CPUs that would stand idle however many the threads were allowed.
local function idle_anyway(tally)
  local seconds = 0
  for _, cause in ipairs(causes) do
    local charge = cause.idles_anyway and tally and tally.charges[cause.name]
    seconds = seconds + (charge and charge.idle or 0)
  end
  return seconds > 0 and seconds / tally.seconds or 0
end

local function divide_queueing(cpus, observed)
  local e = observed.evidence
  local reach = math.min(e.allowed, observed.confined and #observed.confined or math.huge)
  -- Other tasks are in the way only for as long as its threads want those CPUs too.
  local behind_others = math.min(e.queued, e.others * math.min(1, (e.used + e.queued) / reach))
  local crowded = e.queued - behind_others - e.throttled
  -- Threads that take turns on too few CPUs also wait for each other, which is the same loss.
  if reach < observed.count and crowded >= 0.15 * reach and e.used + e.others >= 0.75 * reach then
    take(cpus, "oversubscribed", observed.count - e.allowed)
    local barred = math.min(observed.count, e.allowed) - reach
    take(cpus, "pinning", math.min(barred, cpus.left - idle_anyway(observed.tally)))
  end
  take(cpus, "throttled", e.throttled)
  take(cpus, "neighbor", behind_others + e.steal)
  return math.max(0, crowded)
end

local function divide_by_collectors(cpus, e, waking)
  take(cpus, "disk", e.disk)
  take(cpus, "kernel", e.kernel_wait)
  take(cpus, "lock", e.locked + math.min(waking, e.locked))
  take(cpus, "waiting", e.busiest < 0.85 and e.napping or 0)
  take(cpus, e.used + e.queued >= 0.7 and "serial" or "waiting", cpus.left)
end

local function sum(charges, key)
  local total = 0
  for _, cause in ipairs(tables.keys(charges)) do
    total = total + charges[cause][key]
  end
  return total
end

local function divide_idle(cpus, observed, waking)
  local tally, idle = observed.tally, cpus.left
  local seen = tally and sum(tally.charges, "idle")
  if not tally then return divide_by_collectors(cpus, observed.evidence, waking) end
  -- A thread that was woken waits for its CPU in state R, so its stack is among the spinning ones.
  local key = seen / tally.seconds >= IDLE_SEEN * idle and "idle" or "spinning"
  seen = sum(tally.charges, key)
  if seen / tally.seconds < IDLE_SEEN * idle then return take(cpus, "other", idle) end
  for _, cause in ipairs(seen > 0 and tables.keys(tally.charges) or {}) do
    take(cpus, cause, idle * tally.charges[cause][key] / seen)
  end
end

local function divide_running(cpus, observed)
  local e, tally = observed.evidence, observed.tally
  local per_second = tally and tally.running > 0 and e.used / tally.running or 0
  cpus.left = e.used
  for _, cause in ipairs(tally and tables.keys(tally.charges) or {}) do
    take(cpus, cause, tally and tally.charges[cause].spinning * per_second)
  end
  take(cpus, "kernel", e.kernel - (tally and tally.spinning_in_kernel * per_second or 0))
  take(cpus, "work", cpus.left)
end

---Where a count's CPUs went, as shares that add up to 1. `other` is below zero for a program that
---keeps more CPUs busy than its count.
local function usage(observed)
  local e = observed.evidence
  local cpus =
    { left = math.max(0, observed.count - e.used), other = math.min(0, observed.count - e.used) }
  divide_idle(cpus, observed, divide_queueing(cpus, observed))
  divide_running(cpus, observed)
  local delayer, most = "imbalance", 0
  for _, cause in ipairs(causes) do
    if cause.delays and (cpus[cause.name] or 0) > most then
      delayer, most = cause.name, cpus[cause.name]
    end
  end
  cpus[delayer], cpus.held_up = (cpus[delayer] or 0) + (cpus.held_up or 0), nil
  if e.stalled >= 0.1 then
    cpus.memory, cpus.disk, cpus.kernel = (cpus.disk or 0) + cpus.kernel, nil, nil
  end
  cpus.left = nil
  for cause, amount in pairs(cpus) do
    cpus[cause] = amount / observed.count
  end
  return cpus
end

---Makes the losses add up to what was lost: what one cause gained offsets the others alike.
local function balance(losses, efficiency)
  local total, shares = 0, { work = math.min(1, efficiency), other = 0 }
  for _, cause in ipairs(tables.keys(losses)) do
    total = total + math.max(0, losses[cause])
  end
  local left = 1 - shares.work
  for _, cause in ipairs(total > 0 and tables.keys(losses) or {}) do
    local share = losses[cause] * (1 - shares.work) / total
    if share >= 0.001 and cause ~= "other" then
      shares[cause], left = share, left - share
    end
  end
  shares.other = math.max(0, left)
  return shares
end

---What a count loses against the smallest: all that it spends beyond what that one did.
---@param observed benchlua.Observation
---@param smallest benchlua.Observation
---@param efficiency number
---@return table<string, number> shares
---@return number? slowdown CPU time of the work itself, over that at the smallest count
function account.against(observed, smallest, efficiency)
  local now, before, losses, e = usage(observed), usage(smallest), {}, observed.evidence
  for cause, share in pairs(now) do
    losses[cause == "work" and "inflation" or cause] = share - (before[cause] or 0) * efficiency
  end
  -- The smallest count used more CPUs than it asked for, and now there are none left to use.
  if before.other < 0 and e.used + e.others >= 0.9 * e.allowed and e.queued - e.others >= 0.3 then
    local missing = -before.other * efficiency
    losses.oversubscribed, losses.other =
      (losses.oversubscribed or 0) + missing, losses.other - missing
  end
  return balance(losses, efficiency),
    before.work > 0 and now.work / (before.work * efficiency) or nil
end

---@param observed benchlua.Observation
---@return number # the share of its time that other load or a quota took
function account.outside(observed)
  local used = usage(observed)
  return (used.neighbor or 0) + (used.throttled or 0)
end

---Work is the time that the smallest count needs. What that one lost to the outside is not work,
---and goes to the same cause as far as this count suffers it too.
---@param shares table<string, number>
---@param smallest benchlua.Observation
---@param observed benchlua.Observation?
---@param efficiency number
---@return number? # the share that the smallest count lost, if it was disturbed
function account.discount(shares, smallest, observed, efficiency)
  local lost = account.outside(smallest)
  if lost < account.DISTURBED then return nil end
  local work, now =
    math.min(shares.work, efficiency * (1 - lost)), observed and usage(observed) or {}
  local left = shares.work - work
  for _, cause in ipairs(OUTSIDE) do
    local moved = math.min(left, (now[cause] or 0) - (shares[cause] or 0))
    if moved > 0 then
      shares[cause], left = (shares[cause] or 0) + moved, left - moved
    end
  end
  shares.work, shares.other = work, shares.other + left
  return lost
end

---With no count to compare with, all that its threads work at is work.
---@param observed benchlua.Observation
---@return table<string, number>
function account.alone(observed)
  local losses = usage(observed)
  local work = losses.work + (losses.kernel or 0)
  losses.work, losses.kernel = nil, nil
  return balance(losses, work)
end

---Divides `inflation` by what the controls did to the smallest count. They clear nothing on a
---machine whose own speed varies half as much, and where it varies as much, the loss may be chance.
---@param shares table<string, number>
---@param slowdown number
---@param controls {cpu: number, memory: number}
---@param noise {share: number, least_slowdown: number} how much the smallest count's runs differ,
---and the slowdown from its slow runs to the larger count's quick ones
---@return boolean # false if the noise has hidden a cause
function account.apply_controls(shares, slowdown, controls, noise)
  local lost = shares.inflation
  if not lost or slowdown <= 1 then return true end
  if noise.share >= slowdown - 1 then
    shares.other, shares.inflation = shares.other + lost, nil
  end
  if noise.share >= (slowdown - 1) / 2 then return false end
  local core = controls.cpu >= NOISE and controls.cpu - 1 or 0
  local bandwidth = controls.memory >= NOISE * (1 + core) and controls.memory - 1 - core or 0
  local is_hardware = core + bandwidth >= HARDWARE * (slowdown - 1)
  -- Sharing is known only by what it is not, so even the quick runs must outdo the controls.
  if not is_hardware and noise.least_slowdown - 1 <= core + bandwidth then return false end
  local whole = is_hardware and core + bandwidth or slowdown - 1
  shares.inflation = nil
  for cause, part in pairs { core = core, bandwidth = bandwidth, sharing = whole - core - bandwidth } do
    shares[cause] = part > 1e-9 and lost * part / whole or nil
  end
  return true
end

---Nodes are not sampled at the same instants, so between them POP's metrics divide the time in MPI.
---@param shares table<string, number>
---@param mpi benchlua.RankTimes
function account.apply_ranks(shares, mpi)
  local waiting = (shares.imbalance or 0) + (shares.communication or 0)
  local in_mpi = 1 - mpi.load_balance * mpi.communication_efficiency
  if waiting == 0 or in_mpi <= 0 then return end
  shares.communication = waiting * (1 - mpi.communication_efficiency) / in_mpi
  shares.imbalance = waiting - shares.communication
end

return account
