-- The workload of `benchlua watch`: processes that run already, and that go on after the run.

local attached = require "benchlua.run.workload.attached"
local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local sampler_process = require "benchlua.collect.sampler_process"
local span = require "benchlua.run.workload.span"
local tables = require "benchlua.base.tables"

local watched = {}

---Seconds between two looks at whether it has ended.
local LOOK = 0.1

local INCOMPLETE = "a watched process does not wait for its children, so the CPU time of those "
  .. "that ended is partly missing"

local Watched = { is_unique = true }
Watched.__index = Watched

function Watched:prepare()
  self.cpus = self.tree:cpus()
  -- Sampling is gentle, because this may be a real job, and a watch is long enough for few samples
  -- a second.
  local run = { find = self.tree:finder(), cpus = self.cpus, gentle = true, ptrace = self.ptrace }
  return { { run = run, relay = self.ptrace and sampler_process.start or nil } }
end

function Watched:start()
  self.span = span.begin(self.tree)
  self.deadline = core.now() + self.seconds
end

function Watched:end_by(cause)
  self.span:sample()
  self.ended_by = cause
  return true
end

function Watched:wait(deadline)
  local limit = math.min(deadline or math.huge, self.deadline)
  while core.sleep_until(math.min(limit, core.now() + LOOK)) do
    local now = core.now()
    if not tables.find(self.tree.roots, attached.is_alive) then return self:end_by "exit" end
    if now >= self.deadline then return self:end_by "time" end
    if now >= self.span.due then self.span:sample() end
    if now >= limit then break end
  end
  return false
end

function Watched:stop() self:end_by "signal" end

function Watched:usage()
  local total = self.span:total()
  return { started = total.started, wall = total.wall, user = total.user, sys = total.sys }
end

function Watched:finish(run)
  local total = self.span:total()
  for _, key in ipairs { "wall", "user", "sys", "max_rss", "minor_faults", "major_faults" } do
    run[key] = total[key]
  end
  run.status, run.ended_by, run.cpus = "ok", self.ended_by, cpulist.format(self.cpus)
  if total.incomplete then table.insert(run.warnings, INCOMPLETE) end
end

function Watched.close() end

---@param tree benchlua.Tree
---@param seconds number? by default until it ends, or an interrupt
---@param ptrace boolean? its threads may be stopped
---@return benchlua.WorkloadKind
function watched.kind(tree, seconds, ptrace)
  local function new()
    return setmetatable({ tree = tree, seconds = seconds or math.huge, ptrace = ptrace }, Watched)
  end
  return { new = new }
end

return watched
