-- Divides the time of a timesheet's CPUs among the causes. The totals of the timed runs say how
-- much was withheld, idle or used. Stacks say only how the idle time and the spinning divide, so
-- the cost of sampling does not enter the account.

local blame = require "benchlua.diagnose.stacks.blame"
local causes = require "benchlua.diagnose.causes"
local chore_time = require "benchlua.diagnose.chore_time"
local tables = require "benchlua.base.tables"
local waits = require "benchlua.model.waits"

local usage = {}

---Stacks that saw less than this share of the idle time that was measured cannot divide it.
local IDLE_SEEN = 0.25

local WITHHOLDING = tables.filter(causes, function(cause) return cause.withholds end)

---Takes up to `wanted` of what is left, for a cause.
local function take(cpus, cause, wanted)
  local taken = math.max(0, math.min(cpus.left, wanted))
  cpus[cause], cpus.left = (cpus[cause] or 0) + taken, cpus.left - taken
end

---Where the claims exceed what is left, all are cut alike.
local function grant(cpus, claims)
  local names = tables.keys(claims)
  local total = tables.sum(names, function(name) return claims[name] end)
  local granted = total > cpus.left and cpus.left / total or 1
  for _, name in ipairs(names) do
    take(cpus, name, granted * claims[name])
  end
end

local function divide_withheld(cpus, sheet, slots)
  local claims = {}
  for _, cause in ipairs(WITHHOLDING) do
    local claim = cause.withholds(sheet, slots) or 0
    claims[cause.name] = claim > 0 and claim or nil
  end
  grant(cpus, claims)
end

local function divide_by_states(cpus, sheet)
  for _, wait in ipairs(waits) do
    local cause = causes.of_wait[wait.name]
    if cause and not wait.runs then take(cpus, cause.name, sheet.threads[wait.name] or 0) end
  end
  local idler = tables.find(causes, function(it) return it.idles and it.idles(sheet) end)
  take(cpus, idler and idler.name or "other", cpus.left)
end

local function divide_by_stacks(cpus, sheet)
  local tally, disk = sheet.tally, causes.of_wait.disk.name
  -- ptrace catches a thread only once its short wait for storage is over, but /proc sees the wait.
  if sheet.profiles[1].by_ptrace then
    local sampled = tally.charges[disk] and tally.charges[disk].idle / tally.seconds or 0
    take(cpus, disk, sheet.threads.disk - sampled)
  end
  local idle = cpus.left
  local least = IDLE_SEEN * idle * tally.seconds
  -- A thread that was woken waits for its CPU in state R, so its stack is among the spinning ones.
  local key = blame.total(tally.charges, "idle") >= least and "idle" or "spinning"
  local seen, claims = blame.total(tally.charges, key), {}
  for cause, charge in pairs(seen >= least and seen > 0 and tally.charges or {}) do
    claims[cause] = idle * charge[key] / seen
  end
  -- Sampling lengthens a run's other waits, so serial code is measured against the time that ran.
  if claims.serial and tally.running > 0 then
    take(cpus, "serial", tally.charges.serial.idle * sheet.used / tally.running)
    claims.serial = math.max(0, claims.serial - cpus.serial)
  end
  grant(cpus, claims)
  take(cpus, "other", cpus.left)
end

local function divide_running(cpus, sheet)
  local tally, system = sheet.tally, sheet.threads.system
  cpus.left = sheet.used
  if tally and tally.running > 0 then
    local per_second = sheet.used / tally.running
    for _, cause in ipairs(tables.keys(tally.charges)) do
      take(cpus, cause, tally.charges[cause].spinning * per_second)
    end
    system = system - tally.spinning_in_kernel * per_second
  end
  take(cpus, causes.of_wait.system.name, system)
  take(cpus, "work", cpus.left)
end

---Waiting for a thread that was kept from its CPU is charged to the cause that kept it.
local function charge_delayer(cpus)
  local delayer, most = causes.imbalance, 0
  for _, cause in ipairs(WITHHOLDING) do
    if (cpus[cause.name] or 0) > most then
      delayer, most = cause, cpus[cause.name]
    end
  end
  tables.add(cpus, delayer.name, cpus.held_up or 0)
  cpus.held_up = nil
end

---@param sheet benchlua.Timesheet
---@param slots number the CPUs that it should keep busy
---@return table<string, number> # shares that add up to 1; `other` is below 0 if it uses more
function usage.of(sheet, slots)
  local cpus = { left = math.max(0, slots - sheet.used), other = math.min(0, slots - sheet.used) }
  divide_withheld(cpus, sheet, slots)
  if sheet.tally then
    divide_by_stacks(cpus, sheet)
  else
    divide_by_states(cpus, sheet)
  end
  divide_running(cpus, sheet)
  chore_time.settle(cpus, sheet, slots)
  charge_delayer(cpus)
  cpus.left = nil
  for cause, amount in pairs(cpus) do
    cpus[cause] = amount / slots
  end
  return cpus
end

return usage
