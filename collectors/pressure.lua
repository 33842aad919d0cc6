-- The share of time in which tasks stall, from /proc/pressure.

local bench = require "benchlua"

local pressure = {
  name = "pressure",
  description = "the share of time in which some tasks, or all, stall on CPU, memory or I/O",
  getinfo = bench.easing,
  pace = bench.easing,
}

pressure.columns, pressure.units = bench.columns {
  { "%", "cpu", "memory", "io", "memory_full", "io_full" },
}

-- The kernel weighs the CPUs by whole ticks.
local SPAN = 0.04

function pressure:start()
  self.rates = bench.rates { span = SPAN }
  self.cpu = bench.watch "/proc/pressure/cpu"
  self.memory = bench.watch "/proc/pressure/memory"
  self.io = bench.watch "/proc/pressure/io"
  if not (self.cpu and self.memory and self.io) then
    self.cpu, self.notes = nil, { "this kernel has no /proc/pressure (boot it with psi=1)" }
  end
end

-- Converts microseconds to hundredths of a second, so that their rate is a percentage.
local function stalled(text, line)
  local total = bench.scan(text, "total", (text:find(line, 1, true)))
  return total / 1e4
end

function pressure:poll()
  if not self.cpu then return true end
  local memory, storage = self.memory(), self.io()
  return self.rates:update {
    cpu = stalled(self.cpu(), "some"),
    memory = stalled(memory, "some"),
    io = stalled(storage, "some"),
    memory_full = stalled(memory, "full"),
    io_full = stalled(storage, "full"),
  }
end

function pressure:stop()
  local total, seconds = self.rates:total()
  self.metrics = {}
  for key, value in pairs(seconds >= SPAN and total or {}) do
    self.metrics[key] = value / seconds
  end
end

return pressure
