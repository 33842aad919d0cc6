-- Each disk's traffic, from /proc/diskstats.

local bench = require "benchlua"
local devices = bench.proc.devices

local disk = {
  name = "disk",
  description = "each disk's requests, bytes, wait and queue",
  options = { devices = 'the block devices to sample, such as { "md0" }; default: the disks' },
  getinfo = bench.easing,
  pace = bench.easing,
}

disk.columns, disk.units = bench.columns {
  { "1/s", "reads", "writes" },
  { "bytes/s", "read", "written" },
  { "ms", "wait" },
  { "requests", "queue" },
  { "%", "busy" },
}

local WRAP = 1 << 32
local RATES = {
  span = 0.04, -- the times advance in whole ticks
  wraps = { read_time = WRAP, write_time = WRAP, busy_time = WRAP, queue_time = WRAP },
}

local function wait(counts)
  local requests = (counts.reads or 0) + (counts.writes or 0)
  if requests == 0 or not counts.read_time or not counts.write_time then return nil end
  return (counts.read_time + counts.write_time) / requests
end

local function is_disk(known, name)
  known[name] = devices.is_disk(bench.realpath("/sys/block/" .. name:gsub("/", "!")))
  return known[name]
end

function disk:check()
  assert(self.devices == nil or type(self.devices) == "table", "`devices` must be a list of names")
  for _, name in ipairs(self.devices or {}) do
    local known = bench.scan(bench.read "/proc/diskstats", name)
    assert(known, ("there is no block device '%s'"):format(name))
  end
end

function disk:start()
  self.read, self.rates = bench.watch "/proc/diskstats", bench.rates_by_id(RATES)
  self.wanted = setmetatable({}, { __index = not self.devices and is_disk or nil })
  for _, name in ipairs(self.devices or {}) do
    self.wanted[name] = true
  end
end

function disk:poll()
  local rows = self.rates:update(devices.disks(self.read and self.read() or "", self.wanted))
  for index, rates in ipairs(rows) do
    rows[index] = {
      id = rates.id,
      reads = rates.reads,
      writes = rates.writes,
      read = rates.read,
      written = rates.written,
      wait = wait(rates),
      queue = rates.queue_time and rates.queue_time / 1000,
      busy = rates.busy_time and math.min(100, rates.busy_time / 10),
    }
  end
  return rows
end

-- The totals are over all disks, but `busy` is the busiest one's.
function disk:stop()
  local sum, disks = self.rates:total()
  local metrics = { reads = sum.reads, writes = sum.writes, read = sum.read, written = sum.written }
  metrics.wait = wait(sum)
  for _, rates in pairs(disks) do
    local total, seconds = rates:total()
    if total.busy_time and seconds >= RATES.span then
      metrics.busy = math.max(metrics.busy or 0, math.min(100, total.busy_time / 10 / seconds))
    end
  end
  self.metrics = metrics
  if not next(disks) then self.notes = { "no disk in use can be seen here" } end
end

return disk
