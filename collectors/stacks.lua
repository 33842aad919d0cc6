-- The stacks of the workload's running and blocked threads, at random moments.

local bench = require "benchlua"

local stacks = {
  name = "stacks",
  description = "the stacks of the workload's running and blocked threads, for a flame graph",
  per_side = true,
}

-- The mean interval begins at INTERVAL, and doubles with every EASE_MOMENTS moments up to RELAXED.
local INTERVAL, RELAXED, EASE_MOMENTS = 0.01, 0.04, 500
-- Where the run asks for gentleness, it is RELAXED as soon as there are enough for a verdict.
local FEW_MOMENTS = 30
-- The samples may take FIRST_BYTES at once, and HOUR_BYTES more by the root of the hours passed.
local FIRST_BYTES, HOUR_BYTES = 6e6, 9e6
-- Sampling may take the share BUDGET of one CPU, and run up to CREDIT seconds ahead of that.
local BUDGET, CREDIT = 0.04, 0.02
-- A moment keeps this far from our own polls, which disturb the workload.
local CLEARANCE = 0.0005
-- For so many polls after a thread has appeared, more are expected, which may be short-lived.
local RESTLESS_POLLS = 5
-- Threads are listed when the machine has made a new one, and after so many polls in any case.
local RELIST_POLLS = 20
-- Naming code would slow a short run, so it waits for this many seconds or bytes of samples.
local BACKLOG_TIME, BACKLOG_BYTES = 20, 4e6
-- A launcher's own variable comes first: Slurm's may be that of the job step around it.
local RANKS = { "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID" }

function stacks:getinfo() return INTERVAL / 4 end

function stacks:pace() return self.wait end

function stacks:start()
  -- Carrying on with a call is safe only in a workload that ends when benchlua is killed, or from
  -- a process of its own, which then still finishes it.
  local is_ours = not self.run.pids or self.run.node ~= nil or self.run.supervised
  self.sampler = bench.sampler { finish_calls = is_ours or self.run.own_process, ranks = RANKS }
  self.profile = bench.profile(self.sampler, self.outdir .. "/" .. self.run.name)
  self.loadavg = bench.watch "/proc/loadavg"
  self.began, self.time, self.spent = bench.now(), bench.now(), bench.thread_time()
  self.wait, self.credit, self.restless, self.unlisted = INTERVAL, CREDIT, 0, RELIST_POLLS
end

-- A new thread takes its id a little before it can be listed, so each change counts twice.
function stacks:follow()
  local newest = self.loadavg and self.loadavg():match "%d+%s*$"
  local changed = newest ~= self.newest or not newest
  self.unlisted, self.restless = self.unlisted + 1, self.restless - 1
  if changed or self.changed or self.unlisted > RELIST_POLLS then
    self.unlisted = 0
    if self.sampler:follow(bench.workload(self.run)) > 0 then self.restless = RESTLESS_POLLS end
  end
  self.newest, self.changed = newest, changed
end

function stacks:take()
  local moment = self.sampler:take()
  if not moment then return false end
  self.ordered = false
  self.profile:add(moment)
  for _, stack in ipairs(moment.stacks) do
    self.changed = self.changed or not stack -- in an exec, a thread's id ends and comes back
  end
  if bench.now() > self.began + BACKLOG_TIME or self.profile.size > BACKLOG_BYTES then
    self.profile:write(bench.now() + BUDGET * self.wait)
  end
  return true
end

-- A cost that comes once, such as the first look at 1,000 threads, is paid off little by little.
function stacks:affordable_interval()
  local now, spent = bench.now(), bench.thread_time() + self.sampler:cpu_time()
  local cost = spent - self.spent
  local usual = math.min(cost, self.cost or cost)
  self.credit = math.min(CREDIT, self.credit + BUDGET * (now - self.time)) - cost
  self.time, self.spent, self.cost = now, spent, cost
  return math.min(-self.credit, 2 * usual) / BUDGET
end

function stacks:mean_interval()
  local eased = math.min(RELAXED, INTERVAL * 2 ^ (self.profile.moments // EASE_MOMENTS))
  if self.run.gentle and self.profile.moments >= FEW_MOMENTS then eased = RELAXED end
  local hours = (math.max(0, self.profile.size - FIRST_BYTES) / HOUR_BYTES) ^ 2
  local elapsed = bench.now() - self.began
  return math.max(eased, math.min(3600 * hours - elapsed, elapsed), self:affordable_interval())
end

-- Takes the moment that the poll before has ordered, and orders one for some time before the next.
function stacks:poll()
  if self.ordered and not self:take() or self.run.wall then
    self.wait = INTERVAL / 2
    return true
  end
  self:follow()
  self.wait = self.fixed_interval or self:mean_interval() * (0.5 + math.random())
  local span = self.restless > 0 and 0 or math.max(0, self.wait - 3 * CLEARANCE)
  self.sampler:order(bench.now() + CLEARANCE + span * math.random())
  self.ordered = true
  if self.restless > 0 then
    bench.sleep(2 * CLEARANCE)
    self:take()
  end
  return true
end

function stacks:stop()
  local sampler <close> = self.sampler
  if not sampler then return end
  self.notes = { sampler.refusal }
  if not self.run.started then return end -- it was only tried
  self.metrics.cpu = bench.thread_time() + sampler:cpu_time()
  self.profile:finish(self.run.started)
  self.metrics.samples, self.metrics.threads = self.profile.moments, self.profile.threads
  self.metrics.denied = sampler.denied
end

return stacks
