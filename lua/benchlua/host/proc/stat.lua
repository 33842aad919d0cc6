-- /proc/stat: the time that each CPU has spent, and the scheduler's counters.

local scan = require("benchlua.core").scan

local stat = {}

---In ticks. Guest time is already inside `user` and `nice`; `iowait` can go backwards.
---@class benchlua.CpuTimes
---@field user integer
---@field nice integer
---@field system integer
---@field idle integer
---@field iowait integer
---@field irq integer
---@field softirq integer
---@field steal integer

---@class benchlua.Stat
---@field all benchlua.CpuTimes
---@field cpus table<integer, benchlua.CpuTimes> an offline CPU is absent
---@field switches integer?
---@field runnable integer?
---@field blocked integer?

local function times(user, nice, system, idle, iowait, irq, softirq, steal)
  return {
    user = user,
    nice = nice,
    system = system,
    idle = idle,
    iowait = iowait,
    irq = irq,
    softirq = softirq,
    steal = steal,
  }
end

local function add_cpu(cpus, id, ...) cpus[id] = times(...) end

---@param text string
---@return benchlua.Stat
function stat.parse(text)
  local cpus, from = {}, text:find("\ncpu", 1, true)
  while from do
    add_cpu(cpus, scan(text, nil, from + 4))
    from = text:find("\ncpu", from + 4, true)
  end
  return {
    all = times(scan(text, "cpu")),
    cpus = cpus,
    switches = scan(text, "ctxt"),
    runnable = scan(text, "procs_running"),
    blocked = (scan(text, "procs_blocked")),
  }
end

return stat
