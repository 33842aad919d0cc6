-- The host's side of one collector thread, for one run. It never waits for ever.

local core = require "benchlua.core"
local interrupts = require "benchlua.base.interrupts"
local member = require "benchlua.collect.member"
local thread = require "benchlua.base.thread"
local transfer = require "benchlua.base.transfer"

local group_thread = {}

---However short `grace` is, a healthy collector on a busy machine needs this much.
local LEAST_GRACE = 0.5

---The first readings should precede the workload, but a poll that blocks is not waited for.
local FIRST_POLL = 0.05

---benchlua's own work in the thread, such as widening a long CSV file, may take so many seconds.
local OWN_WORK = 120

local POLL_INTERVAL = 0.1

---@class benchlua.RunningGroup
---@field private members benchlua.CollectorGroup
---@field private thread benchlua.Thread
---@field private link benchlua.Channel
---@field private grace number
---@field private since number when the present wait for it began
---@field private heard table all its messages, merged
---@field private stuck integer? the member that even an interrupt did not free
---@field private last_seen {mark: integer, cpu: number}?
local GroupThread = {}
GroupThread.__index = GroupThread

---@private
---@return boolean whether the wait is over
function GroupThread:listen(key, deadline)
  while not self.heard[key] and not self.heard.gone do
    local message = self.link:await(deadline)
    if message == false then return false end
    if message and message.patience then
      self.since = math.max(self.since, core.now() + message.patience)
    end
    for name, value in pairs(message or { gone = true }) do
      self.heard[name] = value
    end
  end
  return true
end

---Waits for a message. A member that holds the thread past `grace` is interrupted, and if that
---does not free it, the thread is given up.
---@private
function GroupThread:await(key)
  local interrupted, running
  while not self.stuck and not self:listen(key, core.now() + POLL_INTERVAL) do
    local mark = self.thread:progress()
    local index = mark % member.MARKS
    if running and index ~= running then
      self.since = math.max(self.since, core.now() - POLL_INTERVAL)
    end
    running = index -- each member of a group gets the whole grace
    local allowed = index == 0 and OWN_WORK or self.grace
    if index > 0 and interrupts.hurried() then self.since = -math.huge end
    if interrupted and interrupted.mark == mark then
      if core.now() > interrupted.at + LEAST_GRACE then self.stuck = index end
    elseif core.now() > self.since + allowed then
      interrupted = { mark = mark, at = core.now() }
      self.thread:interrupt()
    end
  end
end

---Returns once every `start` has.
function GroupThread:await_start()
  self:await "started"
  self:listen("polled", core.now() + FIRST_POLL)
end

---@param facts benchlua.Usage
---@param ended boolean?
function GroupThread:tell(facts, ended)
  self.since = core.now()
  self.link:send { facts = facts, ended = ended }
end

---Interrupts a call that has spun for `grace` during the run, as it takes a CPU from the workload.
function GroupThread:free_if_stuck()
  self:listen("results", 0) -- or its messages would fill the socket
  local mark, cpu = self.thread:progress()
  if not cpu or mark == 0 then return end
  if not self.last_seen or self.last_seen.mark ~= mark then
    self.last_seen = { mark = mark, cpu = cpu }
  elseif cpu - self.last_seen.cpu > self.grace then
    self.thread:interrupt()
  end
end

---@private
function GroupThread:losses(problem)
  local culprit = self.members[self.stuck]
  local results = {}
  for _, each in ipairs(self.members) do
    local cause = each == culprit and "it was stuck where it cannot be interrupted"
      or culprit and ("it was given up with '%s', which was stuck on the same thread"):format(
        culprit.name
      )
      or problem
    results[each.name] = { record = { error = cause }, abandoned = each == culprit }
  end
  return results
end

---Call it after `tell(facts, true)`.
---@return table<string, benchlua.CollectorResult>
function GroupThread:results()
  self:await "results"
  local gone = not self.stuck and self:listen("gone", core.now() + self.grace)
  local problem = gone and self.thread:join()
  self:close()
  return self.heard.results or self:losses(problem or "its thread did not answer")
end

function GroupThread:close()
  self.thread:close()
  if io.type(self.link.socket) == "file" then self.link.socket:close() end
end

---@param members benchlua.CollectorGroup
---@param run table the collectors' `self.run`
---@param cpus integer[]? where the thread runs; default: anywhere
---@return benchlua.RunningGroup
function group_thread.start(members, run, cpus)
  local self = { members = members, grace = math.max(run.grace, LEAST_GRACE), heard = {} }
  local task = { group = transfer.pack(members, "collectors"), run = transfer.pack(run, "run") }
  task.cpus = cpus
  self.thread, self.link = thread.start("benchlua.collect.group_main", task)
  self.since = core.now()
  return setmetatable(self, GroupThread)
end

return group_thread
