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
local MANY, BUDGET, CREDIT = 50, 0.012, 0.03
-- A server and its client often fill the machine, so each has less, whatever its threads.
local SIDE_BUDGET = 0.006
local MOST_DETAILS, NOTABLE_QUEUEING = 1024, 0.02
-- Further looks in one poll for waits that it missed, and the seconds before each.
local AMBUSHES, STEP_ASIDE = 4, 0.0003

-- Opening costs more than reading, so a few of what may be thousands of files stay open. All
-- collectors share the limit on open files, so it keeps none of the first RESERVED, and then few.
local MOST_KEPT, RESERVED = 32, 128
local kept, room, polled = {}, 0, {}

-- Any task may be gone by now, which gives an empty text.
local function read(path)
  local file = kept[path] or bench.open(path)
  if not file then return "" end
  local text = bench.reread(file) or ""
  if not kept[path] and room > 0 then
    kept[path], room = file, room - 1
  end
  if kept[path] then
    polled[path] = text ~= ""
  else
    file:close()
  end
  return text
end

local function close_unused()
  for path, file in pairs(kept) do
    if not polled[path] then
      file:close()
      kept[path], room = nil, room + 1
    end
    polled[path] = nil
  end
end

local EPERM, EACCES = 1, 13

-- With Yama at 1 only an ancestor may read a thread's system call, and on a node we are none.
function threads:system_call(file, _, errno)
  local call
  if file then
    call, _, errno = bench.reread(file)
  end
  self.calls_read = self.calls_read or call ~= nil
  self.calls_denied = self.calls_denied or errno == EPERM or errno == EACCES
  return call or ""
end

local function note_futex(sighting, folder, call)
  sighting.mutex, sighting.fleeting = task.awaits_mutex(call), call:find "^running"
  sighting.waits = bench.scan(read(folder .. "status"), "voluntary_ctxt_switches")
end

local function is_explained(sighting) return sighting.reason and not sighting.fleeting end

-- Much of its time is neither running nor queueing, and the poll did not find out why.
local function hides_waits(sighting, last, seconds)
  if is_explained(sighting) or sighting.switches == last.switches then return false end
  local queued = sighting.queued - last.queued
  local blocked = seconds - (sighting.running - last.running) - queued
  return blocked > math.max(seconds / 10, TICK, queued)
end

-- A thread that has only just blocked has no wchan either, so a few misses prove nothing on a
-- kernel that does name the wait of the tree's root.
function threads:is_blind()
  return not self.sees_waits and self.missed_waits >= (self.has_wchan and 5 or 1)
end

-- A thread that is older than the run, as a server's is, counts only from the first poll.
function threads:note_pasts(pids)
  for _, pid in ipairs(pids) do
    for _, tid in ipairs(bench.tids(pid)) do
      local folder = ("/proc/%d/task/%d/"):format(pid, tid)
      local past = task.stat(read(folder .. "stat"))
      if past then
        past.waits = bench.scan(read(folder .. "status"), "voluntary_ctxt_switches")
        past.running, past.queued, past.switches = task.schedstat(read(folder .. "schedstat"))
        self.pasts[folder] = past.running and past
      end
    end
  end
end

function threads:schedstat(folder)
  local running, queued, switches = task.schedstat(read(folder .. "schedstat"))
  local past = self.pasts[folder]
  if not (running and past) then return running, queued, switches end
  return running - past.running, queued - past.queued, switches - past.switches
end

function threads:find_wait(sighting, folder)
  local state, wchan = sighting.stat.state, read(folder .. "wchan")
  if #wchan > 1 then
    self.sees_waits = true
    if state == "D" then self.uninterruptible = wchan end
  elseif self:schedstat(folder) ~= sighting.running then
    return -- it woke as we looked
  elseif (task.stat(read(folder .. "stat")) or {}).state ~= state then
    return
  else
    self.missed_waits = self.missed_waits + 1
    -- The state alone would mean storage. The latest such wait with a name is a better guess.
    if state == "D" then wchan = self.uninterruptible or wchan end
  end
  sighting.reason, sighting.in_kernel = task.reason(state, wchan, self.recent_traffic)
  if sighting.reason ~= "futex" then return end
  local file <close>, problem, errno = bench.open(folder .. "syscall")
  note_futex(sighting, folder, self:system_call(file, problem, errno))
end

-- A poll hides short waits: it takes the CPU that the waiter left, and the waiter wakes and queues
-- before its turn to be read. So step aside, and look first thing on coming back.
function threads:ambush(sighting, folder)
  local wchan_file <close> = bench.open(folder .. "wchan")
  local call_file <close> = bench.open(folder .. "syscall")
  while wchan_file and self.ambushes < AMBUSHES and not is_explained(sighting) do
    self.ambushes = self.ambushes + 1
    bench.sleep(STEP_ASIDE)
    local wchan = bench.reread(wchan_file) or ""
    if task.reason("S", wchan) == "futex" then
      sighting.reason = "futex"
      note_futex(sighting, folder, self:system_call(call_file))
    elseif #wchan > 1 then
      local stat = task.stat(read(folder .. "stat"))
      if stat and stat.state ~= "R" then
        sighting.reason, sighting.in_kernel = task.reason(stat.state, wchan, self.recent_traffic)
        sighting.fleeting = nil
      end
    end
  end
end

function threads:look(folder, last)
  local running, queued, switches = self:schedstat(folder)
  if not running then return nil end
  -- A blocked thread that has not run since is still in the same wait.
  if last and last.reason and last.switches == switches and last.running == running then
    return last
  end
  local stat = task.stat(read(folder .. "stat"))
  if not stat or stat.state == "Z" or stat.state == "X" then return nil end
  local past = self.pasts[folder]
  if past and past.born ~= stat.born then -- another thread has its id now
    self.pasts[folder] = nil
    return self:look(folder, last)
  elseif past then
    stat.user, stat.system = stat.user - past.user, stat.system - past.system
  end
  local sighting = { running = running, queued = queued, switches = switches, stat = stat }
  if stat.state ~= "R" then self:find_wait(sighting, folder) end
  sighting.tickless = stat.state == "R" and self.tickless[stat.cpu]
  return sighting
end

-- Threads are mostly pinned early or never, so their CPUs are read at sightings 1, 2, 4, 8…
-- The count starts again with a new name, as a launcher pins a process and then runs the program.
function threads:note_allowed(account, name)
  account.sightings, account.name = (account.name == name and account.sightings or 0) + 1, name
  if account.sightings & (account.sightings - 1) ~= 0 then return end
  account.cpus = task.allowed(read(account.folder .. "status"), self.online) or account.cpus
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
  if self.workers then self.workers:close(account) end
  self.user = self.user + account.last.stat.user
  self.system = self.system + account.last.stat.system
end

-- Moves the thread's account from `self.accounts` to `living`, and returns its row.
function threads:sample(pid, tid, living, seconds, is_alone)
  local account = self.accounts[tid]
  local folder = account and account.folder or ("/proc/%d/task/%d/"):format(pid, tid)
  local sighting = self:look(folder, account and account.last)
  if not sighting then return nil end
  local lived = seconds
  if account and sighting.running >= account.last.running then
    self.accounts[tid] = nil
    if hides_waits(sighting, account.last, seconds) then self:ambush(sighting, folder) end
  else -- a new thread, perhaps with an old one's id
    account = ledger.account()
    account.folder, account.tid = folder, tid
    account.waits = (self.pasts[folder] or {}).waits or account.waits
    local age = self.time - self.booted - sighting.stat.born * TICK
    lived = math.min(seconds, math.max(age, sighting.running + sighting.queued, TICK / 10))
  end
  living[tid] = account
  if sighting ~= account.last then self:note_allowed(account, sighting.stat.name) end
  if tid == pid then self:detail("programs", sighting.stat.name, sighting.stat.name) end
  local row = self.ledger:book(account, sighting, seconds, lived)
  row.id, row.name, row.pid, row.cpu = tid, sighting.stat.name, pid, sighting.stat.cpu
  if self.workers then self.workers:book(account, row, seconds, is_alone) end
  return row
end

-- A parent inherits the counts of the children that it reaps, and so does the tree's root.
function threads:traffic(pids)
  local read_bytes, written_bytes = 0, 0
  for index = self.run.pids and 1 or 0, #pids do
    local text = read("/proc/" .. (pids[index] or self.run.pid) .. "/io")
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
  if self.workers then return math.max(needed, usual * (0.6 + 0.8 * math.random())) end
  if self.count < MANY then self.budget:forgive() end
  if self.count < MANY or needed <= usual then return usual end
  self.notes = { "the workload has so many threads that they are sampled less often" }
  return needed
end

local function tickless_cpus()
  local cpus = {}
  for first, last in (bench.read "/sys/devices/system/cpu/nohz_full" or ""):gmatch "(%d+)%-?(%d*)" do
    for cpu = tonumber(first), tonumber(last) or tonumber(first) do
      cpus[cpu] = true
    end
  end
  return cpus
end

function threads:start()
  self.tickless, self.online = tickless_cpus(), bench.read "/sys/devices/system/cpu/online"
  function self.recent_traffic() return self.bytes_a_second end
  local limit = bench.scan(read "/proc/self/limits", "Max open files") or 0
  room = math.min(MOST_KEPT, (limit - RESERVED) // 4)
  self.ledger, self.accounts, self.pasts, self.rates = ledger.new(), {}, {}, bench.rates()
  self.user, self.system, self.count, self.spent = 0, 0, 0, bench.thread_time()
  self.most_traffic, self.peaks = { read = 0, written = 0 }, {}
  self.budget = bench.budget(self.run.side and SIDE_BUDGET or BUDGET, CREDIT)
  self.samples, self.counts_traffic = 0, read "/proc/self/io" ~= ""
  self.workers = self.run.side and bench.workers(read)
  self.missed_waits, self.details, self.listed = 0, {}, {}
  self.has_wchan = #read(("/proc/%s/wchan"):format(self.run.pid or "self")) > 1
  self.booted = bench.now() - tonumber(read("/proc/uptime"):match "%S+")
  if select(3, task.schedstat(read "/proc/self/schedstat")) == 0 then
    self.notes = { "this kernel keeps no schedstat, so threads cannot be followed" }
    self.unable = true
  end
end

function threads:poll()
  if self.unable then return true end
  if self.workers then self.workers:look() end
  local now, pids = bench.now(), bench.workload(self.run)
  local seconds = self.time and now - self.time
  local rows, living, processes, pages = {}, {}, 0, 0
  self.time, self.seconds, self.ambushes = now, seconds, 0
  if not seconds and self.run.pids then self:note_pasts(pids) end
  for _, pid in ipairs(seconds and pids or {}) do
    local before, tids = #rows, bench.tids(pid)
    for _, tid in ipairs(tids) do
      rows[#rows + 1] = not living[tid] and self:sample(pid, tid, living, seconds, #tids == 1)
        or nil
    end
    if #rows > before then
      processes = processes + 1
      pages = pages + (select(2, bench.scan(read("/proc/" .. pid .. "/statm"))) or 0)
    end
  end
  for _, account in pairs(self.accounts) do
    self:retire(account)
  end
  self.accounts, self.count = living, #rows

  local tree = self.counts_traffic and self.rates:update(self:traffic(pids), now) or {}
  self.bytes_a_second = (tree.read or 0) + (tree.written or 0)
  close_unused()
  tree_row(rows, tree)
  tree.processes, tree.rss = processes, pages * bench.page_size
  if seconds then self.samples = self.samples + 1 end
  -- Connections are opened early, and may be thousands.
  local is_due = self.run.side == "client" and self.samples & (self.samples - 1) == 0
  if is_due then self.workers:count_sockets(pids) end
  if #rows > 0 then
    self.ledger:advance(seconds, (tree.running + tree.queued) / 100)
    for _, key in ipairs { "threads", "processes", "rss" } do
      self.peaks[key] = math.max(self.peaks[key] or 0, tree[key])
    end
  end
  table.insert(rows, 1, tree)
  if self:is_blind() then
    for _, row in ipairs(rows) do
      row.futex = nil
    end
  end
  return rows
end

function threads:stop()
  close_unused()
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
  elseif self.user + self.system > 0 then -- on another node, where nobody reaps the workload for us
    metrics.kernel = 100 * self.system / (self.user + self.system)
  end
  if self:is_blind() then
    metrics.futex, metrics.mutex, metrics.contended, metrics.kernel_wait = nil, nil, nil, nil
    self.notes = { "the kernel does not say what these threads wait for, so locks count as sleep" }
  elseif self.calls_denied and not self.calls_read then
    metrics.mutex = nil
    self.notes = {
      "these threads' system calls may not be read (see kernel.yama.ptrace_scope), "
        .. "so a mutex is not told from other futexes",
    }
  end
  if self.workers then self.workers:summarize(metrics) end
  self.metrics = metrics
end

return threads
