-- What each CPU spends its time on, from /proc/stat.

local bench = require "benchlua"
local stat = bench.proc.stat

local cpu = {
  name = "cpu",
  description = "what each CPU spends its time on, and the run queue",
  options = {
    source = "how `busy` is measured: auto, idle, ticks, cycles or tasks",
    frequency = "true reads it even where that interrupts the CPUs; false never does",
  },
  getinfo = bench.easing,
}

cpu.columns, cpu.units = bench.columns {
  { "%", "user", "system", "iowait", "irq", "steal", "idle", "busy" },
  { "tasks", "runnable", "blocked" },
  { "1/s", "switches" },
  { "MHz", "frequency" },
}

-- The kernel counts in hundredths of a second, which says little over fewer than four of them.
local SPAN = 0.04
-- These need no read beside that of /proc/stat.
local FREE_METERS = { "idle", "ticks" }

-- Sampling may take the share BUDGET of one CPU, and run up to CREDIT seconds ahead of that.
local BUDGET, CREDIT = 0.003, 0.02

-- Each CPU's frequency is a file of its own, so the CPUs take turns when there are more than this.
local MOST_FREQUENCIES = 32
local FREQUENCY = "/sys/devices/system/cpu/cpu%d/cpufreq/scaling_cur_freq"

local function shares(id, before, after)
  local user = after.user + after.nice - before.user - before.nice
  local system, steal = after.system - before.system, after.steal - before.steal
  local irq = after.irq + after.softirq - before.irq - before.softirq
  local idle, iowait = after.idle - before.idle, after.iowait - before.iowait
  -- The kernel may move time between these two later on, so only their sum never falls.
  if iowait < 0 or idle < 0 then
    local rest = math.max(0, idle + iowait)
    idle, iowait = idle < 0 and 0 or rest, idle < 0 and rest or 0
  end
  local tick = 100 / (user + system + irq + steal + idle + iowait)
  if tick == math.huge or math.min(user, system, irq, steal) < 0 then return { id = id } end
  return {
    id = id,
    user = user * tick,
    system = system * tick,
    iowait = iowait * tick,
    irq = irq * tick,
    steal = steal * tick,
    idle = idle * tick,
  }
end

local function mean(rows, key)
  return bench.mean(rows, function(row) return row[key] end)
end

local function megahertz(id)
  local file <close> = bench.open(FREQUENCY:format(id))
  local kilohertz = file and file:read "n"
  return kilohertz and kilohertz / 1000
end

-- Before Linux 5.19, x86 interrupts a CPU to learn its frequency, and may sleep for 10 ms.
function cpu:why_no_frequency()
  local shown <close> = bench.open(FREQUENCY:format(self.run.cpus[1]))
  if not shown then return "this machine does not show its CPUs' frequency" end
  local release = bench.read "/proc/sys/kernel/osrelease"
  if self.frequency or bench.proc.kernel.is_at_least(release, 5, 19) then return nil end
  return "the CPUs' frequency is left out, as reading it can interrupt them before Linux 5.19"
end

function cpu:add_frequencies(rows)
  local stride = math.max(1, math.ceil(#rows / MOST_FREQUENCIES))
  self.turn = self.turn + 1
  for index = self.turn % stride + 1, #rows, stride do
    rows[index].frequency = megahertz(rows[index].id)
  end
end

function cpu:rows(ids, before, after)
  local rows = {}
  for _, id in ipairs(ids) do
    if before.cpus[id] and after.cpus[id] then
      local row = shares(id, before.cpus[id], after.cpus[id])
      local busy = self.meter:busy(before.reading, after.reading, id)
      row.busy = busy and 100 * busy
      rows[#rows + 1] = row
    end
  end
  return rows
end

function cpu:check()
  assert(type(self.frequency or false) == "boolean", "`frequency` must be true or false")
  if self.source then bench.meter(self.source, bench.cpus()):close() end
end

function cpu:start()
  self.read, self.earlier = assert(bench.watch "/proc/stat"), bench.window(SPAN)
  self.ids = {}
  for id in pairs(stat.parse(self.read()).cpus) do
    self.ids[#self.ids + 1] = id
  end
  table.sort(self.ids)
  self.meter = bench.meter(self.source or FREE_METERS, self.ids)
  self.budget, self.turn = bench.budget(BUDGET, CREDIT), 0
  self.notes = { self.frequency ~= false and self:why_no_frequency() or nil }
  self.has_frequency = self.frequency ~= false and not self.notes[1]
  if not self.has_frequency then table.remove(self.columns) end
end

-- A large machine is sampled at every second, third… tick, so `system` still wakes only once.
function cpu:pace(polls)
  local usual = bench.easing(self, polls)
  local needed = self.budget:spend(bench.thread_time() - self.spent, self.seconds)
  return usual * math.max(1, math.ceil(needed / usual))
end

function cpu:poll()
  local now = bench.now()
  self.spent, self.seconds = bench.thread_time(), self.last and now - self.last.time or 0
  local present = stat.parse(self.read()) --[[@as table]]
  present.time, present.reading = now, self.meter:read(present, now)
  self.first, self.last = self.first or present, present
  local before, seconds = self.earlier(present, now)
  local rows = before and self:rows(self.ids, before, present) or {}
  local all = before and shares("all", before.all, present.all) or { id = "all" }
  all.busy = mean(rows, "busy")
  all.runnable = present.runnable and math.max(0, present.runnable - 1) -- without this thread
  all.blocked = present.blocked
  all.switches = before and present.switches and (present.switches - before.switches) / seconds
  if self.has_frequency and before then
    self:add_frequencies(rows)
    all.frequency = mean(rows, "frequency")
  end
  table.insert(rows, 1, all)
  return rows
end

-- Returns the share of a CPU's time that is charged to tasks. That includes interrupts, such as
-- those of the loopback network, unless the kernel times them separately. A kernel that does so
-- shows some time for hard interrupts.
function cpu:task_share(row)
  if not (row.busy and row.steal) then return nil end
  local apart = self.last.all.irq > 0 and self.meter.source ~= "tasks"
  local stolen = self.meter.counts_steal and row.steal or 0
  return math.max(0, row.busy - stolen - (apart and row.irq or 0)) / 100
end

-- The totals are of the CPUs that the workload may use.
function cpu:stop()
  self.meter:close()
  local run, seconds = self.run, self.last.time - self.first.time
  self.metrics = { allowed = #run.cpus }
  if seconds < SPAN then return end
  local rows, metrics = self:rows(run.cpus, self.first, self.last), self.metrics
  for _, key in ipairs { "user", "system", "iowait", "steal", "busy" } do
    metrics[key] = mean(rows, key)
  end
  metrics.switches = self.last.switches and self.last.switches - self.first.switches
  local task_time, tasks = {}, 0
  for _, row in ipairs(self:rows(self.ids, self.first, self.last)) do
    local share = self:task_share(row)
    task_time[tostring(row.id)] = share and math.floor(share * seconds * 1e4 + 0.5) / 1e4
  end
  for _, row in ipairs(rows) do
    tasks = tasks + (task_time[tostring(row.id)] or 0)
  end
  if not (metrics.busy and metrics.steal) then return end
  self.details = { task_time = task_time, task_span = seconds }
  metrics.others = run.user
    and math.max(0, tasks - run.user - run.sys - (run.beside or 0)) / seconds
end

return cpu
