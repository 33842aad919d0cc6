-- Measures what a tree of processes uses over a span of time, where benchlua cannot wait for them.
-- Each sample adds what every member has used since the last. A child that has ended shows in the
-- counts of the parent that reaped it, so even one that no sample saw is counted.

local attached = require "benchlua.run.workload.attached"
local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"

local span = {}

local TICK = 1 / core.ticks_per_second
---Samples are at least INTERVAL seconds apart, and take at most the share BUDGET of one CPU.
local INTERVAL, BUDGET = 0.1, 0.002

---What is counted, and by how much the kernel's rounding may understate it for reaped children.
local ROUNDING = { cpu = 2 * TICK, sys = TICK, minor_faults = 0, major_faults = 0 }

local function amounts(counts, cpu)
  return {
    cpu = cpu or (counts.user + counts.system) * TICK,
    sys = counts.system * TICK,
    minor_faults = counts.minor_faults,
    major_faults = counts.major_faults,
  }
end

local function nothing() return { cpu = 0, sys = 0, minor_faults = 0, major_faults = 0 } end

---@class benchlua.Span
---@field due number when the next sample is worth taking
---@field private tree benchlua.Tree
---@field private accounts table<string, table> for each process, by its pid and birth
---@field private used table<string, number>
---@field private first_tick integer since boot
---@field private started number?
---@field private ended number
---@field private max_rss integer
---@field private tree_rss integer
---@field private incomplete boolean?
local Span = {}
Span.__index = Span

---@private
---@return table<string, table> readings by pid and birth
function Span:read()
  local readings, by_pid, resident = {}, {}, 0
  for _, member in ipairs(self.tree:members()) do
    -- The clock is read first, so that `stat` confirms whose it was.
    local cpu, stat = core.process_time(member.pid), attached.stat { pid = member.pid }
    if cpu and stat then
      local reading = { stat = stat, own = nothing(), reaped = amounts(stat.reaped) }
      if not self.tree:is_supervisor(member.pid) then
        reading.own, resident = amounts(stat.own, cpu), resident + stat.pages * core.page_size
        self.max_rss = math.max(self.max_rss, stat.pages * core.page_size)
      end
      reading.id = member.pid .. ":" .. stat.born
      readings[reading.id], by_pid[member.pid] = reading, reading
    end
  end
  for _, reading in pairs(readings) do
    local parent = by_pid[reading.stat.parent]
    reading.parent = parent and parent.id
    self.incomplete = self.incomplete or parent and parent.stat.ignores_children or nil
  end
  self.tree_rss = math.max(self.tree_rss, resident)
  return readings
end

---The whole usage of a member that has gone will show in its nearest living ancestor. The part that
---was counted already is noted there, so that it is not counted twice.
---@private
function Span:hand_over(readings)
  for id, gone in pairs(self.accounts) do
    local heir = not readings[id] and self.accounts[gone.parent]
    while heir and not readings[heir.id] do
      heir = self.accounts[heir.parent]
    end
    if heir then
      heir.inherits = true
      for key in pairs(ROUNDING) do
        heir.counted[key] = heir.counted[key] + gone.own[key] + gone.reaped[key] + gone.counted[key]
      end
    end
  end
end

---@private
function Span:book(reading, last)
  for key, rounding in pairs(ROUNDING) do
    local reaped = reading.reaped[key] - last.reaped[key]
    local again = math.min(reaped, last.counted[key])
    self.used[key] = self.used[key] + reading.own[key] - last.own[key] + reaped - again
    -- A child may be reaped just after its parent was read, so its usage is expected for one more
    -- sample. If it does not come by then, a process outside the tree has reaped it.
    reading.counted[key] =
      math.min(last.counted[key] - again, last.inherits and math.huge or rounding)
  end
end

---Call it when it is `due`, and at the end. The time since the last sample is lost only for a
---process that ends and is reaped outside the tree, as a root is.
function Span:sample()
  local spent, now = core.thread_time(), core.now()
  local readings = self:read()
  self:hand_over(readings)
  for id, reading in pairs(readings) do
    reading.counted = nothing()
    if self.accounts[id] then
      self:book(reading, self.accounts[id])
    elseif self.started and reading.stat.born >= self.first_tick then
      self:book(reading, { own = nothing(), reaped = nothing(), counted = nothing() })
    end
  end
  self.accounts, self.started = readings, self.started or now
  if next(readings) or not self.ended then self.ended = now end
  self.due = now + math.max(INTERVAL, (core.thread_time() - spent) / BUDGET)
end

---@class benchlua.SpanUsage : benchlua.Usage
---@field max_rss integer the most that one process held at a sample
---@field tree_rss integer the most that all held together, with shared pages counted in each
---@field minor_faults integer
---@field major_faults integer
---@field incomplete boolean? a parent ignores SIGCHLD, so its children's last moments are missing

---@return benchlua.SpanUsage # up to the last sample that found a process
function Span:total()
  local used = self.used
  local sys = math.min(used.sys, used.cpu)
  return {
    started = self.started,
    wall = self.ended - self.started,
    user = used.cpu - sys,
    sys = sys,
    max_rss = self.max_rss,
    tree_rss = self.tree_rss,
    minor_faults = used.minor_faults,
    major_faults = used.major_faults,
    incomplete = self.incomplete,
  }
end

---@param tree benchlua.Tree
---@return benchlua.Span
function span.begin(tree)
  local uptime = tonumber(fault.check(files.read "/proc/uptime"):match "%S+")
  local self = { tree = tree, accounts = {}, used = nothing(), max_rss = 0, tree_rss = 0 }
  self.first_tick = math.floor(uptime * core.ticks_per_second + 0.5)
  setmetatable(self, Span):sample()
  return self
end

return span
