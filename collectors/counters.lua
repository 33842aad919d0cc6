-- Performance counters of the workload's whole tree.

local bench = require "benchlua"

local counters = {
  name = "counters",
  description = "perf events of the workload's tree: cycles, instructions, misses, faults",
  getinfo = bench.easing,
  pace = bench.easing,
}

counters.columns, counters.units = bench.columns {
  { "1/s", "cycles", "instructions" },
  { "", "ipc" },
  { "1/s", "cache_references", "cache_misses", "branches", "branch_misses" },
  { "CPUs", "cpu_time" },
  { "1/s", "faults", "switches", "migrations" },
}

-- The numbers are those of perf_event_open(2). `in_kernel` events would read zero if only user code
-- were counted.
local HARDWARE, SOFTWARE = 0, 1
local EVENTS = {
  { name = "cycles", type = HARDWARE, config = 0 },
  { name = "instructions", type = HARDWARE, config = 1 },
  { name = "cache_references", type = HARDWARE, config = 2 },
  { name = "cache_misses", type = HARDWARE, config = 3 },
  { name = "branches", type = HARDWARE, config = 4 },
  { name = "branch_misses", type = HARDWARE, config = 5 },
  { name = "cpu_time", type = SOFTWARE, config = 1, scale = 1e-9 },
  { name = "faults", type = SOFTWARE, config = 2 },
  { name = "switches", type = SOFTWARE, config = 3, in_kernel = true },
  { name = "migrations", type = SOFTWARE, config = 4, in_kernel = true },
}

local ENFILE, EMFILE = 23, 24

-- A hybrid CPU has a unit for each kind of core. An event that names none counts on the fast ones.
local function hardware_units()
  local units = {}
  for _, name in ipairs { "cpu_core", "cpu_atom", "cpu_lowpower" } do
    local number = bench.read(("/sys/bus/event_source/devices/%s/type"):format(name))
    units[#units + 1] = math.tointeger(number)
  end
  return units[1] and units or { 0 }
end

local function close_all(files)
  for _, file in ipairs(files) do
    file:close()
  end
end

-- Opens one counter for each unit. Returns nil if any is refused.
local function open(event, pid, user_only)
  if user_only and event.in_kernel then return nil end
  local files = setmetatable({}, { __close = close_all })
  for index, unit in ipairs(event.type == HARDWARE and hardware_units() or { 0 }) do
    local counter, problem, errno = bench.counter {
      type = event.type,
      config = unit << 32 | event.config,
      pid = pid,
      children = true,
      user_only = user_only,
    }
    if errno == EMFILE or errno == ENFILE then error(problem .. " (see ulimit -n)", 0) end
    if not counter then return close_all(files) end
    files[index] = counter
  end
  return files
end

-- Each unit counts only while the workload is on its cores, so their times add up.
local function count(files)
  local sum, enabled, counting = 0, 0, 0
  for _, file in ipairs(files) do
    local value, on, running = assert(bench.count(file))
    sum, enabled, counting = sum + value, math.max(enabled, on), counting + running
  end
  return sum, enabled, counting
end

local function with_ipc(counts)
  local cycles = counts.cycles
  counts.ipc = cycles and cycles > 0 and counts.instructions and counts.instructions / cycles or nil
  return counts
end

function counters:start()
  self.files, self.rates = {}, bench.rates()
  if self.run.pids then
    self.notes = { "counters cannot follow a workload that benchlua did not start itself" }
    return
  end
  local whole <close> = open(EVENTS[#EVENTS], self.run.pid, false)
  local absent = {}
  for _, event in ipairs(EVENTS) do
    self.files[event] = open(event, self.run.pid, not whole)
    if not self.files[event] then absent[#absent + 1] = event.name end
  end
  if not next(self.files) then
    self.notes = { "perf events are not allowed here (see kernel.perf_event_paranoid)" }
    return
  end
  self.notes = { #absent > 0 and "this machine cannot count " .. table.concat(absent, ", ") or nil }
  if not whole then
    table.insert(self.notes, "only user code is counted (see kernel.perf_event_paranoid)")
  end
end

-- Events that outnumber the hardware's counters take turns, and are scaled to the whole time.
function counters:poll()
  if not next(self.files) then return true end
  local readings = {}
  for event, files in pairs(self.files) do
    local value, enabled, running = count(files)
    local name = event.name
    readings[name], readings[name .. " on"], readings[name .. " counting"] =
      value * (event.scale or 1), enabled, running
  end
  return self:scaled(self.rates:update(readings))
end

function counters:scaled(increases)
  local counts = {}
  for event in pairs(self.files) do
    local value = increases[event.name]
    local enabled, running = increases[event.name .. " on"], increases[event.name .. " counting"]
    if value and enabled and running and (running > 0 or enabled == 0) then
      counts[event.name] = running < enabled and value * enabled / running or value
    end
  end
  return with_ipc(counts)
end

function counters:stop()
  self.metrics = self:scaled((self.rates:total()))
  for _, files in pairs(self.files) do
    close_all(files)
  end
end

return counters
