-- Where each thread of the workload spends its time, and what the whole tree uses.

local bench = require "benchlua"
local ledger, task = bench.ledger, bench.proc.task

local threads = {
  name = "threads",
  description = "where each thread of the workload spends its time, and what its tree uses",
  options = { list_queued = "true adds each thread that waited for a CPU to the run's record" },
  getinfo = bench.easing,
  per_side = true,
}

threads.columns, threads.units = bench.columns {
  { "", "name", "pid" },
  { "%", "running", "queued", "disk", "futex", "asleep" },
  { "1/s", "switches" },
  { "", "cpu", "threads", "processes" },
  { "bytes", "rss" },
  { "bytes/s", "read", "written" },
}

local TICK = 1 / bench.ticks_per_second
-- With MANY threads, sampling may take the share BUDGET of one CPU. It may run up to CREDIT seconds
-- ahead of that, so that a short run gets enough samples for a verdict.
local MANY, BUDGET, CREDIT = 50, 0.0075, 0.03
-- A server and its client often fill the machine, so each side always has this smaller budget.
local SIDE_BUDGET = 0.006
local MOST_DETAILS, NOTABLE_QUEUEING = 1024, 0.02

-- Threads are mostly pinned early or never, so their CPUs are read at sightings 1, 2, 4, 8… The
-- count restarts at a new name, since a launcher pins a process and then runs the program. It also
-- restarts at new CPUs, since hwloc briefly visits each CPU when mpirun starts.
function threads:note_allowed(account, name)
  account.sightings, account.name = (account.name == name and account.sightings or 0) + 1, name
  if account.sightings & (account.sightings - 1) ~= 0 then return end
  local cpus = task.allowed(self.read(account.folder .. "status"), self.online)
  if cpus and cpus ~= account.cpus then
    account.cpus, account.sightings = cpus, 1
  end
end

-- A list in `self.details` has one entry for each key, and no more than MOST_DETAILS.
function threads:detail(name, key, entry)
  local list, id = self.details[name] or {}, name .. key
  if not self.listed[id] and #list < MOST_DETAILS then
    self.details[name], self.listed[id], list[#list + 1] = list, entry, entry
  end
  return self.listed[id] or entry
end

function threads:retire(account)
  if account.cpus then
    local entry =
      self:detail("allowed", account.cpus, { cpus = account.cpus, threads = 0, cpu_time = 0 })
    entry.threads, entry.cpu_time = entry.threads + 1, entry.cpu_time + account.last.running
  end
  if self.list_queued and account.queued >= NOTABLE_QUEUEING * account.life then
    self:detail("queued", account.folder, { tid = account.tid, seconds = account.queued })
  end
  self.ledger:close(account)
  if self.side_waits then self.side_waits:close(account) end
  self.user = self.user + account.last.stat.user
  self.system = self.system + account.last.stat.system
end

-- Moves the thread's account from `self.accounts` to `living`, and returns its row.
function threads:sample(pid, tid, living, seconds, is_alone)
  local account = self.accounts[tid]
  local folder = account and account.folder or ("/proc/%d/task/%d/"):format(pid, tid)
  local sighting = self.inspector:look(folder, account and account.last)
  if not sighting then return nil end
  local lived = seconds
  if account and sighting.running >= account.last.running then
    self.accounts[tid] = nil
    self.inspector:look_again(folder, sighting, account.last, seconds)
  else -- a new thread, perhaps with an old one's id
    account = ledger.account()
    account.folder, account.tid = folder, tid
    account.waits = (self.inspector.pasts[folder] or {}).waits or account.waits
    local age = self.time - self.booted - sighting.stat.born * TICK
    lived = math.min(seconds, math.max(age, sighting.running + sighting.queued, TICK / 10))
  end
  living[tid] = account
  if sighting ~= account.last then self:note_allowed(account, sighting.stat.name) end
  if tid == pid then self:detail("programs", sighting.stat.name, sighting.stat.name) end
  local row = self.ledger:book(account, sighting, seconds, lived)
  row.id, row.name, row.pid, row.cpu = tid, sighting.stat.name, pid, sighting.stat.cpu
  if self.side_waits then self.side_waits:book(account, row, seconds, is_alone) end
  return row
end

-- A parent inherits the counts of the children that it reaps, and so does the tree's root.
function threads:traffic(pids)
  local read_bytes, written_bytes = 0, 0
  for index = self.run.pids and 1 or 0, #pids do
    local text = self.read("/proc/" .. (pids[index] or self.run.pid) .. "/io")
    read_bytes = read_bytes + (bench.scan(text, "read_bytes") or 0)
    written_bytes = written_bytes + (bench.scan(text, "write_bytes") or 0)
  end
  -- A child that is reaped between two of these reads is missed this once.
  local most = self.most_traffic
  self.most_traffic =
    { read = math.max(most.read, read_bytes), written = math.max(most.written, written_bytes) }
  return self.most_traffic
end

local function tree_row(rows, tree)
  local running, queued, disk, futex, asleep, switches = 0, 0, 0, 0, 0, 0
  for _, row in ipairs(rows) do
    running, queued, disk = running + row.running, queued + row.queued, disk + row.disk
    futex, asleep, switches = futex + row.futex, asleep + row.asleep, switches + row.switches
  end
  if #rows > 0 then
    tree.running, tree.queued, tree.disk = running, queued, disk
    tree.futex, tree.asleep, tree.switches = futex, asleep, switches
  end
  tree.id, tree.threads = "tree", #rows
  return tree
end

function threads:pace(polls)
  if not self.seconds then return nil end
  local spent, usual = bench.thread_time(), bench.easing(self, polls)
  local needed = self.budget:spend(spent - self.spent, self.seconds)
  self.spent = spent
  -- Event loops have timers of 100 ms too, and a fixed grid would always find them in one state.
  if self.side_waits then return math.max(needed, usual * (0.6 + 0.8 * math.random())) end
  if self.count < MANY then self.budget:forgive() end
  if self.count < MANY or needed <= usual then return usual end
  self.notes = { "the workload has so many threads that they are sampled less often" }
  return needed
end

function threads:start()
  self.inspector = bench.inspector(self.run.pid)
  self.read, self.online = self.inspector.read, bench.read "/sys/devices/system/cpu/online"
  self.ledger, self.accounts, self.rates = ledger.new(), {}, bench.rates()
  self.user, self.system, self.count, self.spent = 0, 0, 0, bench.thread_time()
  self.most_traffic, self.peaks = { read = 0, written = 0 }, {}
  self.budget = bench.budget(self.run.side and SIDE_BUDGET or BUDGET, CREDIT)
  self.samples, self.counts_traffic = 0, self.read "/proc/self/io" ~= ""
  self.side_waits = self.run.side and bench.side_waits(self.read)
  self.details, self.listed = {}, {}
  self.booted = bench.now() - tonumber(self.read("/proc/uptime"):match "%S+")
  if select(3, task.schedstat(self.read "/proc/self/schedstat")) == 0 then
    self.notes = { "this kernel keeps no schedstat, so threads cannot be followed" }
    self.unable = true
  end
end

function threads:poll()
  if self.unable then return true end
  if self.side_waits then self.side_waits:look() end
  local now, pids = bench.now(), bench.workload(self.run)
  local seconds = self.time and now - self.time
  local rows, living, processes, pages = {}, {}, 0, 0
  self.time, self.seconds = now, seconds
  if not seconds and self.run.pids then self.inspector:note_pasts(pids) end
  for _, pid in ipairs(seconds and pids or {}) do
    local before, tids = #rows, bench.tids(pid)
    for _, tid in ipairs(tids) do
      rows[#rows + 1] = not living[tid] and self:sample(pid, tid, living, seconds, #tids == 1)
        or nil
    end
    if #rows > before then
      processes = processes + 1
      pages = pages + (select(2, bench.scan(self.read("/proc/" .. pid .. "/statm"))) or 0)
    end
  end
  for _, account in pairs(self.accounts) do
    self:retire(account)
  end
  self.accounts, self.count = living, #rows

  local tree = self.counts_traffic and self.rates:update(self:traffic(pids), now) or {}
  self.inspector:end_poll((tree.read or 0) + (tree.written or 0))
  tree_row(rows, tree)
  tree.processes, tree.rss = processes, pages * bench.page_size
  if seconds then self.samples = self.samples + 1 end
  -- Connections are opened early, and may be thousands.
  local is_due = self.run.side == "client" and self.samples & (self.samples - 1) == 0
  if is_due then self.side_waits:count_sockets(pids) end
  if #rows > 0 then
    self.ledger:advance(seconds, (tree.running + tree.queued) / 100)
    for _, key in ipairs { "threads", "processes", "rss" } do
      self.peaks[key] = math.max(self.peaks[key] or 0, tree[key])
    end
  end
  table.insert(rows, 1, tree)
  if self.inspector:is_blind() then
    for _, row in ipairs(rows) do
      row.futex = nil
    end
  end
  return rows
end

function threads:stop()
  self.inspector:end_poll()
  if self.unable then return end
  for _, account in pairs(self.accounts) do
    self:retire(account)
  end
  local run, traffic, metrics, seen = self.run, self.rates:total(), self.ledger:summary()
  metrics.samples, metrics.count = self.samples, self.peaks.threads
  metrics.processes, metrics.tree_rss = self.peaks.processes, self.peaks.rss
  metrics.read, metrics.written = traffic.read, traffic.written
  if run.user and run.user + run.sys > 0 then
    metrics.coverage = math.min(100, 100 * seen / (run.user + run.sys))
  -- on another node, the workload's CPU time is not reported
  elseif self.user + self.system > 0 then
    metrics.kernel = 100 * self.system / (self.user + self.system)
  end
  if self.inspector:is_blind() then
    metrics.futex, metrics.mutex, metrics.contended, metrics.kernel_wait = nil, nil, nil, nil
    self.notes = { "the kernel does not say what these threads wait for, so locks count as sleep" }
  elseif self.inspector:is_denied() then
    metrics.mutex = nil
    self.notes = {
      "these threads' system calls may not be read (see kernel.yama.ptrace_scope), "
        .. "so a mutex is not told from other futexes",
    }
  end
  if self.side_waits then self.side_waits:summarize(metrics) end
  self.metrics = metrics
end

return threads
