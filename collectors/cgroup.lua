-- The workload's CPU quota, and how much it holds the workload back. Without one, it writes
-- nothing.

local bench = require "benchlua"
local groups = bench.proc.cgroup

local cgroup = {
  name = "cgroup",
  description = "the workload's CPU quota, if it has one, and the time that it is throttled",
  per_side = "running", -- a server that benchlua starts is in benchlua's cgroup, as the client is
  getinfo = bench.easing,
  pace = bench.easing,
}

cgroup.columns, cgroup.units = bench.columns {
  { "CPUs", "quota", "throttled" },
  { "1/s", "stops" },
}

-- The counters advance once a period, which is 100 ms unless it was changed.
local SPAN = 0.09

-- It checks which cgroup the workload is in at least once in so many seconds.
local RAREST_LOOK = 30

local function read(path)
  local file <close> = bench.open(path)
  return file and file:read "a"
end

function cgroup:follow(pid)
  local membership = read(("/proc/%s/cgroup"):format(pid))
  if not membership or membership == self.membership then return end
  local quota, folder = groups.quota(groups.folders(membership, self.mounts, "cpu"))
  self.membership = membership
  if folder and folder ~= self.folder then
    self.quota, self.folder = quota, folder
    self.read, self.rates = bench.watch(folder .. "/cpu.stat"), bench.rates { span = SPAN }
  end
end

function cgroup:start()
  self.polls, self.mounts = 0, read "/proc/self/mountinfo"
  -- A workload that benchlua starts begins in benchlua's cgroup. One that runs already may be in
  -- any.
  local running = self.run.pids and bench.workload(self.run) or {}
  self:follow(running[#running] or "self")
end

function cgroup:poll()
  -- A launcher may move the workload to another cgroup, and mostly does so early. Looking costs as
  -- much as a whole sample of the machine, so it is done at polls 2, 4, 8…
  self.polls = self.polls + 1
  local now = bench.now()
  if self.polls > 1 and (self.polls & (self.polls - 1) == 0 or now - self.looked > RAREST_LOOK) then
    self.looked = now
    local pids = bench.workload(self.run)
    if #pids > 0 then self:follow(pids[#pids]) end
  end
  if not self.read then return true end
  local exists, text = pcall(self.read)
  local counters = exists and groups.parse_throttling(text)
  if not counters then return true end
  local row = self.rates:update { throttled = counters.seconds, stops = counters.stopped }
  row.quota = self.quota
  return row
end

function cgroup:stop()
  if not self.read then return end
  local total, seconds = self.rates:total()
  self.metrics = { quota = self.quota, stops = total.stops }
  self.metrics.throttled = seconds >= SPAN and total.throttled and total.throttled / seconds or nil
end

return cgroup
