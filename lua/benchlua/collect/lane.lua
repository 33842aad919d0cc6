-- The host's side of one collector thread, for one run. It never waits for ever.

local core = require "benchlua.core"
local interrupts = require "benchlua.base.interrupts"
local member = require "benchlua.collect.member"
local thread = require "benchlua.base.thread"
local transfer = require "benchlua.base.transfer"

local lane = {}

---However short `grace` is, a healthy collector on a busy machine needs this much.
local LEAST_GRACE = 0.5

---The first readings should precede the workload, but a poll that blocks is not waited for.
local FIRST_POLL = 0.05

---For benchlua's own work in the thread, such as widening a long CSV file.
local OWN_WORK = 120

local GLANCE = 0.1

---@class benchlua.RunningLane
---@field private members benchlua.Lane
---@field private thread benchlua.Thread
---@field private link benchlua.Channel
---@field private grace number
---@field private since number when the present wait for it began
---@field private heard table all its messages, merged
---@field private stuck integer? the member that even an interrupt did not free
---@field private watched {mark: integer, cpu: number}?
local Lane = {}
Lane.__index = Lane

---@private
---@return boolean whether the wait is over
function Lane:listen(key, deadline)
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
function Lane:await(key)
  local interrupted, running
  while not self.stuck and not self:listen(key, core.now() + GLANCE) do
    local mark = self.thread:progress()
    local index = mark % member.MARKS
    if running and index ~= running then self.since = math.max(self.since, core.now() - GLANCE) end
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
function Lane:await_start()
  self:await "started"
  self:listen("polled", core.now() + FIRST_POLL)
end

---@param facts benchlua.Usage
---@param ended boolean?
function Lane:tell(facts, ended)
  self.since = core.now()
  self.link:send { facts = facts, ended = ended }
end

---During the run: breaks off a call that has spun for `grace`, as it takes a CPU from the workload.
function Lane:watch()
  self:listen("harvests", 0) -- or its messages would fill the socket
  local mark, cpu = self.thread:progress()
  if not cpu or mark == 0 then return end
  if not self.watched or self.watched.mark ~= mark then
    self.watched = { mark = mark, cpu = cpu }
  elseif cpu - self.watched.cpu > self.grace then
    self.thread:interrupt()
  end
end

---@private
function Lane:losses(problem)
  local culprit = self.members[self.stuck]
  local harvests = {}
  for _, each in ipairs(self.members) do
    local cause = each == culprit and "stuck where it cannot be interrupted"
      or culprit and ("lost with '%s', which was stuck on the same thread"):format(culprit.name)
      or problem
    harvests[each.name] = { record = { error = cause }, abandoned = each == culprit }
  end
  return harvests
end

---After `tell(facts, true)`.
---@return table<string, benchlua.Harvest>
function Lane:harvest()
  self:await "harvests"
  local gone = not self.stuck and self:listen("gone", core.now() + self.grace)
  local problem = gone and self.thread:join()
  self:close()
  return self.heard.harvests or self:losses(problem or "its thread did not answer")
end

function Lane:close()
  self.thread:close()
  if io.type(self.link.socket) == "file" then self.link.socket:close() end
end

---@param members benchlua.Lane
---@param run table the collectors' `self.run`
---@param cpus integer[]? where the thread runs; default: anywhere
---@return benchlua.RunningLane
function lane.start(members, run, cpus)
  local self = { members = members, grace = math.max(run.grace, LEAST_GRACE), heard = {} }
  local task = { lane = transfer.pack(members, "collectors"), run = transfer.pack(run, "run") }
  task.cpus = cpus
  self.thread, self.link = thread.start("benchlua.collect.worker", task)
  self.since = core.now()
  return setmetatable(self, Lane)
end

return lane
