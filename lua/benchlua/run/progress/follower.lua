-- Follows the count of one run while the program runs.

local budget = require "benchlua.collect.budget"
local core = require "benchlua.core"
local counter = require "benchlua.run.progress.counter"
local interrupts = require "benchlua.base.interrupts"
local patience = require "benchlua.run.progress.patience"
local point = require "benchlua.model.point"
local schedule = require "benchlua.run.progress.schedule"
local screen = require "benchlua.base.screen"
local tables = require "benchlua.base.tables"
local tail = require "benchlua.run.log.tail"

local follower = {}

---A line gets the time of the look that finds it, so looks are QUICK seconds apart. While every
---look finds a new count, the count is always fresh, and the gap grows to RELAXED. In a long run,
---the gap is at least SHARE of the time so far.
local QUICK, RELAXED, SHARE = 0.025, 0.2, 0.0005

---At this share of the timeout, the rate is accepted however imprecise it is.
local BEFORE_TIMEOUT = 0.9

---A terminal slows down a program that prints more than TERMINAL_BYTES a second, after the first
---TERMINAL_CREDIT. Such a program needs no terminal, as it fills its buffer several times a second.
local TERMINAL_BYTES, TERMINAL_CREDIT = 32e3, 256e3

---Once a look has found this many bytes, looks stay quick, because a terminal holds little more.
local BURST = 12e3

---@class benchlua.Follower
---@field plan benchlua.Plan
---@field trial benchlua.Attempt
---@field about table what collectors know of the run
---@field scopes benchlua.Scope[]
---@field counter benchlua.Counter
---@field rules benchlua.SteadyRules
---@field is_proven boolean? the pattern has matched in another run
---@field started number the clock's reading, once it has begun
---@field found benchlua.Steadiness? once the rate is measured
---@field window benchlua.WindowRecord?
---@field failure string? why it was given up
---@field is_unmatched boolean? it was given up because the pattern is wrong
---@field is_flooding boolean? it prints too much for a terminal
---@field is_stopped boolean?
---@field package workload benchlua.Workload
---@field package streams benchlua.Output
---@field package has_bursts boolean?
---@field package terminal benchlua.CpuBudget? the bytes that may still go through the terminal
---@field package due number the next look
---@field package gap number
---@field package looked number seconds since the start, as is `judged`
---@field package judged number
---@field package rose boolean? the last look found a higher count
---@field package has_remarked boolean?
local Follower = {}
Follower.__index = Follower

---@param started number
---@param timeout number?
function Follower:begin(started, timeout)
  self.started, self.due = started, started + QUICK
  self.rules.limit = timeout and BEFORE_TIMEOUT * timeout
end

---@private
function Follower:check(time)
  local seen, wanted = self.counter, self.rules
  self.failure, self.is_unmatched = patience.verdict(seen, wanted, time, self.is_proven)
  local remark = not (self.is_proven or self.has_remarked) and patience.remark(seen, wanted, time)
  if not remark then return end
  screen.warn(remark)
  self.has_remarked = true
end

function Follower:look()
  local bytes = self.streams:pump()
  local time = core.now() - self.started
  local rose = self.counter:look(time)
  self.is_flooding = self.terminal and self.terminal:spend(bytes, time - self.looked) > 0
  if not rose then self:check(time) end
  self.has_bursts = self.has_bursts or self.rose and bytes > BURST
  self.gap = rose and self.rose and not self.has_bursts and math.min(RELAXED, 2 * self.gap) or QUICK
  self.due = self.started + time + math.max(self.gap, SHARE * time)
  self.rose, self.looked = rose, time
end

---@return boolean # whether the rate is measured now
function Follower:judge()
  if not (self.rose and schedule.is_due(self.counter, self.rules, self.judged)) then
    return false
  end
  self.judged, self.found = self.looked, schedule.judge(self.counter, self.rules)
  return self.found ~= nil
end

---Keeps looking until `is_over` returns true, the run ends, or the run must be given up.
---@param deadline number?
---@param is_over fun(self: benchlua.Follower): boolean
---@return boolean # false at the deadline, or an interrupt
function Follower:follow(deadline, is_over)
  deadline = deadline or math.huge
  repeat
    if self.workload:wait(math.min(deadline, self.due)) then return true end
    if core.now() >= self.due then
      self:look()
      if self.failure or self.is_flooding and not self.found or is_over(self) then return true end
    end
  until interrupts.signal() or core.now() >= deadline
  return false
end

---Reads what a program has printed last, once it has ended by itself.
---@param wall number
function Follower:look_last(wall) self.counter:look(math.max(wall, self.looked + 1e-4), true) end

---@param plan benchlua.Plan
---@param workload benchlua.Workload
---@param context benchlua.RunContext
---@return benchlua.Follower
function follower.new(plan, workload, context)
  local self = { plan = plan, workload = workload, trial = context.trial, about = context.about }
  local run = tables.merge(context.about, { params = point.spelled(self.trial.params, plan.axes) })
  self.counter = counter.new(plan.progress, tail.of(plan.progress.file, run))
  self.rules = tables.merge(plan.progress, { precision = plan.precision })
  self.terminal = context.streams.terminal and budget.new(TERMINAL_BYTES, TERMINAL_CREDIT)
  self.streams, self.gap, self.looked, self.judged = context.streams, QUICK, 0, 0
  return setmetatable(self, Follower)
end

return follower
