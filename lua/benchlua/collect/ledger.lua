-- Accounts for each thread's time. The kernel counts running and queued time exactly. The rest is
-- blocked time, which is shared out by what the thread was seen to wait for.

local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"

local ledger = {}

---What one look at a thread found.
---@class benchlua.Sighting
---@field running number seconds since its birth, as is `queued`
---@field queued number
---@field switches integer
---@field stat benchlua.TaskStat
---@field fleeting any the wait ended while it was read
---@field unnamed true? the kernel had no name for the wait yet
---@field reason ("disk"|"futex"|"asleep")? absent if it is runnable
---@field in_kernel boolean? whether it is asleep for a lock or a page of the kernel's
---@field tickless boolean? it is runnable on a CPU that updates `running` only once a second
---@field mutex boolean? whether the futex is a mutex, if that could be read
---@field waits integer? how often it has blocked so far; needed for a futex

---A thread that has blocked no more often than this may only have been starting up.
local STARTUP_WAITS = 4
---A thread is a worker if it has at least this share of the typical thread's CPU time.
local WORKER = 0.6
---Up to this share of a thread's time is too little to count as one more thread at work.
local IDLE_SHARE = 0.3

---These are the kinds of wait. `kernel` is a kind of sleep, and the last two are futex waits.
local WAITS = { "disk", "asleep", "kernel", "futex", "mutex", "repeated" }

local function no_waits()
  return { disk = 0, asleep = 0, kernel = 0, futex = 0, mutex = 0, repeated = 0 }
end

local function sum(waits)
  return waits.disk + waits.asleep + waits.kernel + waits.futex + waits.mutex + waits.repeated
end

local ONLY_SLEEP = no_waits()
ONLY_SLEEP.asleep = 1

---@class benchlua.TimeLedger
---@field private span number seconds in which threads were seen
---@field private levels table<integer, number> threads at work -> seconds
---@field private active table<string, number> the waits of threads that had just run
---@field private totals table<string, number>
---@field private work number[] each closed account's running time
---@field private repeated number[] and its time in repeated futex waits
local Ledger = {}
Ledger.__index = Ledger

---@return benchlua.TimeLedger
function ledger.new()
  local totals = no_waits()
  totals.running, totals.queued, totals.seen, totals.busiest, totals.dozing = 0, 0, 0, 0, 0
  local self =
    { span = 0, levels = {}, active = no_waits(), totals = totals, work = {}, repeated = {} }
  return setmetatable(self, Ledger)
end

---@return table account for one thread
function ledger.account()
  return {
    life = 0,
    covers = 0,
    running = 0,
    queued = 0,
    waits = STARTUP_WAITS,
    mutex_votes = 0,
    seen = no_waits(),
  }
end

---A join or an idle pool stays in one wait; a lock blocks its threads again and again.
local function kind_of_wait(account, sighting)
  if sighting.in_kernel then return "kernel" end
  if sighting.reason ~= "futex" then return sighting.reason end
  local again = (sighting.waits or 0) > account.waits
  if again then account.waits = sighting.waits end
  if again and sighting.mutex ~= nil then
    account.mutex_votes = account.mutex_votes + (sighting.mutex and 1 or -1)
  end
  return sighting.mutex and "mutex" or again and "repeated" or "futex"
end

---Books one interval of a thread. A thread that did not change may give its last sighting again.
---@param account table
---@param sighting benchlua.Sighting
---@param seconds number the interval
---@param lived number the part of it since the thread's birth
---@return table row percent of the interval in each state, and switches a second
function Ledger:book(account, sighting, seconds, lived)
  local last, reason = account.last, sighting.reason
  local switches = sighting.switches - (last and last.switches or 0)
  local still = last and switches == 0 and sighting.running == last.running
  -- The kernel's counters lag by a tick, or by a whole wait in the queue. Any excess is booked
  -- later.
  local running = math.min(lived, math.max(0, sighting.running - account.running))
  if sighting.tickless and last and switches == 0 and not last.reason then running = lived end
  local queued = math.min(lived - running, math.max(0, sighting.queued - account.queued))
  if still and not reason and not last.reason then queued = lived - running end
  account.running, account.queued = account.running + running, account.queued + queued
  account.life, account.covers = account.life + lived, account.covers + seconds
  account.last, account.reason = sighting, reason or account.reason
  if reason then
    local kind = kind_of_wait(account, sighting)
    account.seen[kind] = account.seen[kind] + seconds
    if last and not still then self.active[kind] = self.active[kind] + seconds end
  end

  local percent = 100 / seconds
  local blocked, blame = (lived - running - queued) * percent, account.reason or "asleep"
  return {
    running = running * percent,
    queued = queued * percent,
    disk = blame == "disk" and blocked or 0,
    futex = blame == "futex" and blocked or 0,
    asleep = blame == "asleep" and blocked or 0,
    switches = switches / seconds,
  }
end

---Ends an interval in which threads were seen.
---@param seconds number
---@param at_work number how many threads ran or were queued, on average
function Ledger:advance(seconds, at_work)
  self.span = self.span + seconds
  tables.add(self.levels, math.ceil(at_work - IDLE_SHARE), seconds)
end

---Adds a thread that is gone to the totals.
---@param account table
function Ledger:close(account)
  local totals, running = self.totals, math.max(account.running, account.last.running)
  local queued = math.max(account.queued, account.last.queued)
  local life = math.max(account.life, running + queued)
  -- Each sighting stands for a whole interval, which makes up for the threads that none caught.
  local scale = account.covers / life
  local blocked = (life - running - queued) * scale
  -- Short waits often end before their kind is read. They count as mutexes if most of the others
  -- were.
  if account.mutex_votes > 0 then
    account.seen.mutex, account.seen.repeated = account.seen.mutex + account.seen.repeated, 0
  end
  local seen = sum(account.seen) > 0 and account.seen
    or sum(self.active) > 0 and self.active
    or ONLY_SLEEP
  local each = blocked / sum(seen)
  for _, kind in ipairs(WAITS) do
    totals[kind] = totals[kind] + seen[kind] * each
  end
  totals.seen = totals.seen + running
  totals.running, totals.queued = totals.running + running * scale, totals.queued + queued * scale
  totals.busiest = math.max(totals.busiest, (running + queued) * scale)
  totals.dozing = totals.dozing + running * scale * seen.asleep * each / account.covers
  self.work[#self.work + 1] = running * scale
  self.repeated[#self.work] = seen.repeated * each
end

---Returns the median running time, with each thread weighted by its own.
local function typical(work, total)
  local done = 0
  for _, running in ipairs(stats.sorted(work)) do
    done = done + running
    if done >= total / 2 then return running end
  end
  return 0
end

---@private
function Ledger:contention()
  local least, workers, waiting = WORKER * typical(self.work, self.totals.running), 0, 0
  for index, running in ipairs(self.work) do
    if running >= least then
      workers, waiting = workers + 1, waiting + self.repeated[index]
    end
  end
  return workers > 1 and waiting or 0
end

---The most threads that were at work together for a twentieth of the time.
---@private
function Ledger:team()
  local levels, seconds = stats.sorted(tables.keys(self.levels)), 0
  for index = #levels, 1, -1 do
    seconds = seconds + self.levels[levels[index]]
    if seconds >= self.span / 20 then return levels[index] end
  end
end

---Gives the metrics of the collector `threads`, once all accounts are closed.
---@return table<string, number> metrics none if no thread was seen
---@return number seen seconds of CPU time that the samples saw
function Ledger:summary()
  local totals, span = self.totals, self.span
  if span == 0 then return {}, 0 end
  return {
    running = totals.running / span,
    queued = totals.queued / span,
    disk = totals.disk / span,
    futex = (totals.futex + totals.mutex + totals.repeated) / span,
    asleep = (totals.asleep + totals.kernel) / span,
    kernel_wait = totals.kernel / span,
    mutex = totals.mutex / span,
    contended = self:contention() / span,
    busiest = 100 * totals.busiest / span,
    dozing = totals.running > 0 and 100 * totals.dozing / totals.running or nil,
    team = self:team(),
  },
    totals.seen
end

return ledger
