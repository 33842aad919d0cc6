-- The machine's memory, from /proc/meminfo and /proc/vmstat.

local bench = require "benchlua"
local scan = bench.scan

local memory = {
  name = "memory",
  description = "the machine's memory, its page faults, paging and reclaim",
  getinfo = bench.easing,
  pace = bench.easing,
}

memory.columns, memory.units = bench.columns {
  { "bytes", "used", "available", "cache", "dirty", "swap" },
  { "1/s", "faults", "major_faults" },
  { "bytes/s", "paged_in", "paged_out", "swapped_in", "swapped_out", "reclaimed", "refaulted" },
}

local KIB, PAGE = 1024, bench.page_size

local function pages(text, label, second_label)
  local first = scan(text, label)
  return first and PAGE * (first + (second_label and scan(text, second_label) or 0))
end

-- Kernels before 5.9 have other lines for the last two.
local function count(text)
  return {
    faults = scan(text, "pgfault"),
    major_faults = scan(text, "pgmajfault"),
    paged_in = KIB * scan(text, "pgpgin"),
    paged_out = KIB * scan(text, "pgpgout"),
    swapped_in = pages(text, "pswpin"),
    swapped_out = pages(text, "pswpout"),
    reclaimed = pages(text, "pgsteal_anon", "pgsteal_file")
      or pages(text, "pgsteal_kswapd", "pgsteal_direct"),
    refaulted = pages(text, "workingset_refault_anon", "workingset_refault_file")
      or pages(text, "workingset_refault"),
  }
end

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
