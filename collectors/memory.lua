-- The machine's memory, from /proc/meminfo and /proc/vmstat.

local bench = require "benchlua"
local scan = bench.scan

local memory = {
  name = "memory",
  description = "the machine's memory, its page faults, paging and reclaim",
  pace = bench.easing,
}

memory.columns, memory.units = bench.columns {
  { "bytes", "used", "available", "cache", "dirty", "swap" },
  { "1/s", "faults", "major_faults" },
  { "bytes/s", "paged_in", "paged_out", "swapped_in", "swapped_out", "reclaimed", "refaulted" },
}

local KIB, PAGE = 1024, bench.page_size

-- Each counter is a sum of lines of /proc/vmstat; older kernels have other lines.
local COUNTERS = {
  faults = { scale = 1, { "pgfault" } },
  major_faults = { scale = 1, { "pgmajfault" } },
  paged_in = { scale = KIB, { "pgpgin" } },
  paged_out = { scale = KIB, { "pgpgout" } },
  swapped_in = { scale = PAGE, { "pswpin" } },
  swapped_out = { scale = PAGE, { "pswpout" } },
  reclaimed = {
    scale = PAGE,
    { "pgsteal_anon", "pgsteal_file" },
    { "pgsteal_kswapd", "pgsteal_direct" },
  },
  refaulted = {
    scale = PAGE,
    { "workingset_refault_anon", "workingset_refault_file" },
    { "workingset_refault" },
  },
}

local function count(text)
  local counts = {}
  for key, counter in pairs(COUNTERS) do
    for _, labels in ipairs(counter) do
      local value = scan(text, labels[1])
      if value then
        counts[key] = counter.scale * (value + (labels[2] and scan(text, labels[2]) or 0))
        break
      end
    end
  end
  return counts
end

function memory:getinfo() return self:pace(0), true end

function memory:start()
  self.meminfo = assert(bench.watch "/proc/meminfo")
  self.vmstat = assert(bench.watch "/proc/vmstat")
  self.rates, self.peak = bench.rates(), 0
end

function memory:poll()
  local row, text = self.rates:update(count(self.vmstat())), self.meminfo()
  row.available = KIB * scan(text, "MemAvailable")
  row.used = KIB * scan(text, "MemTotal") - row.available
  row.cache = KIB * (scan(text, "Buffers") + scan(text, "Cached"))
  row.dirty = KIB * scan(text, "Dirty")
  row.swap = KIB * (scan(text, "SwapTotal") - scan(text, "SwapFree"))
  self.peak = math.max(self.peak, row.used)
  return row
end

function memory:stop()
  self.metrics = self.rates:total()
  self.metrics.peak_used = self.peak
end

return memory
