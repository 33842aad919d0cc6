-- /proc/stat: the time that each CPU has spent, and the scheduler's counters.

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
---@field forks integer?
---@field runnable integer?
---@field blocked integer?

local CPU_LINE = "^cpu(%d*) +(%d+) (%d+) (%d+) (%d+) (%d+) (%d+) (%d+) (%d+)[^\n]*\n?()"

local function counter(text, label, from)
  local _, last = text:find(label, from, true)
  return last and tonumber(text:match("^%d+", last + 1))
end

---@param text string
---@return benchlua.Stat
function stat.parse(text)
  local parsed, from = { cpus = {} }, 1
  while true do
    local id, user, nice, system, idle, iowait, irq, softirq, steal, after =
      text:match(CPU_LINE, from)
    if not id then break end
    local times = {
      user = tonumber(user),
      nice = tonumber(nice),
      system = tonumber(system),
      idle = tonumber(idle),
      iowait = tonumber(iowait),
      irq = tonumber(irq),
      softirq = tonumber(softirq),
      steal = tonumber(steal),
    }
    if id == "" then
      parsed.all = times
    else
      parsed.cpus[tonumber(id)] = times
    end
    from = after
  end
  parsed.switches = counter(text, "\nctxt ", from - 1)
  parsed.forks = counter(text, "\nprocesses ", from - 1)
  parsed.runnable = counter(text, "\nprocs_running ", from - 1)
  parsed.blocked = counter(text, "\nprocs_blocked ", from - 1)
  return parsed
end

return stat
