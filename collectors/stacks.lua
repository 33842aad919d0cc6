-- The stacks of the workload's running and blocked threads, at random moments.

local bench = require "benchlua"

local stacks = {
  name = "stacks",
  description = "the stacks of the workload's running and blocked threads, for a flame graph",
  per_side = true,
  options = {
    perf = "false uses ptrace even where perf events are allowed",
    quick = "how many samples to take at the quickest pace, for up to half a CPU",
  },
}

-- The mean interval begins at INTERVAL, and doubles with every EASE_MOMENTS moments up to RELAXED.
local INTERVAL, RELAXED, EASE_MOMENTS = 0.01, 0.04, 500
-- So many moments are enough for a verdict. After them, a `gentle` run goes straight to RELAXED.
local FEW_MOMENTS = 30
-- The samples may take FIRST_BYTES at once, and HOUR_BYTES more in the first hour. After that, the
-- allowed rate falls with the square root of the hours passed.
local FIRST_BYTES, HOUR_BYTES = 6e6, 9e6
-- In the first hour, a moment comes at least every SLOWEST seconds, until the samples take
-- MOST_BYTES.
local SLOWEST, MOST_BYTES = 0.085, 95e6
-- Each source may take this share of one CPU, and may spend CREDIT seconds' worth of it in advance.
-- A program whose threads wait for each other loses up to twice that share.
local BUDGETS, CREDIT = { perf = 0.006, ptrace = 0.02, blocked = 0.04, states = 0.04 }, 0.5
-- Sampling may take up to QUICK_SHARE of a CPU for the `quick` moments, and up to BUSY_SHARE to
-- keep to SLOWEST.
local QUICK_SHARE, BUSY_SHARE = 0.5, 0.08
-- A moment keeps this far from our own polls, which disturb the workload.
local CLEARANCE = 0.0005
-- After a thread has appeared, more are expected for so many polls. They may be short-lived, so
-- they are sampled at once.
local RESTLESS_POLLS = 5
-- Threads are listed when the machine has made a new one, and after so many polls in any case.
local RELIST_POLLS = 20
-- Naming code would slow a short run, so it waits for this many seconds or bytes of samples.
local BACKLOG_TIME, BACKLOG_BYTES = 20, 4e6
-- A launcher's own variable comes first: Slurm's may be that of the job step around it. Slurm also
-- sets it for a batch script, and for a step of one task.
local RANKS = {
  "OMPI_COMM_WORLD_RANK",
  "PMI_RANK",
  "PMIX_RANK",
  { "SLURM_PROCID", of = "SLURM_STEP_NUM_TASKS" },
}

local DISTURBED =
  "sampling has cut a system call of the program short, so this run's files may not be whole"

function stacks:check()
  assert(type(self.perf or false) == "boolean", "`perf` must be true or false")
  assert(self.quick == nil or type(self.quick) == "number", "`quick` must be a number of samples")
end

function stacks:getinfo() return INTERVAL / 4 end

function stacks:pace() return self.wait end

function stacks:start()
  local is_ours = not self.run.pids or self.run.node ~= nil or self.run.supervised
  local may_stop = is_ours or self.run.ptrace or false
  self.sampler = bench.sampler { ptrace = may_stop, perf = self.perf, ranks = RANKS }
  self.profile = bench.profile(self.sampler, self.outdir .. "/" .. self.run.name)
  self.loadavg = bench.watch "/proc/loadavg"
  self.began, self.time, self.spent = bench.now(), bench.now(), bench.thread_time()
  self.share = BUDGETS[self.sampler.source]
  self.budget = bench.budget(self.share, CREDIT * self.share)
  self.quick = self.quick or self.run.gentle and FEW_MOMENTS or 0
  self.wait, self.restless, self.unlisted = INTERVAL, 0, RELIST_POLLS
  self.size, self.spare_bytes = 0, FIRST_BYTES
end

-- /proc/loadavg shows the newest task's id. A thread gets that a little before it can be listed, so
-- the threads are listed at two polls after each change.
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
    self.profile:write(bench.now() + self.share * self.wait)
  end
  return true
end

-- A cost that comes once, such as the first look at 1,000 threads, is paid off little by little.
-- The sampler's own threads work side by side, so only the busiest delays the program.
function stacks:interval_for_cpu(seconds)
  local spent = bench.thread_time() + select(2, self.sampler:cpu_time())
  local cost = spent - self.spent
  local usual = math.min(cost, self.cost or cost)
  self.spent, self.cost = spent, cost
  local interval = math.min(self.budget:spend(cost, seconds), 2 * usual / self.share)
  if self.profile.moments < self.quick then
    self.budget:forgive()
    return math.min(interval, usual / QUICK_SHARE)
  end
  return math.min(interval, math.max(SLOWEST, usual / BUSY_SHARE))
end

function stacks:interval_for_bytes(seconds)
  local hours, size = (self.time - self.began) / 3600, self.profile.size
  local rate = HOUR_BYTES / 3600 / math.max(1, hours) ^ 0.5
  self.spare_bytes, self.size = self.spare_bytes + rate * seconds - (size - self.size), size
  if hours < 1 and size < MOST_BYTES then
    self.spare_bytes = math.max(self.spare_bytes, -SLOWEST * rate)
  end
  return -self.spare_bytes / rate
end

function stacks:mean_interval()
  local eased = math.min(RELAXED, INTERVAL * 2 ^ (self.profile.moments // EASE_MOMENTS))
  if self.run.gentle and self.profile.moments >= FEW_MOMENTS then eased = RELAXED end
  local seconds = bench.now() - self.time
  self.time = self.time + seconds
  return math.max(eased, self:interval_for_bytes(seconds), self:interval_for_cpu(seconds))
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
  self.notes = { sampler.refusal or sampler:shortfall() }
  if not self.run.started then return end -- `benchlua collectors` has only tried it
  self.metrics.cpu = bench.thread_time() + sampler:cpu_time()
  self.profile:finish(self.run.started)
  sampler:close()
  self.metrics.samples, self.metrics.threads = self.profile.moments, self.profile.threads
  self.metrics.denied, self.metrics.disturbed = sampler.denied, sampler.disturbed
  self.details = { source = sampler.source }
  if sampler.disturbed > 0 then table.insert(self.notes, 1, DISTURBED) end
end

return stacks
