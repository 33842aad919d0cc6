-- What makes timings vary on this machine.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local files = require "benchlua.base.files"
local interrupts = require "benchlua.base.interrupts"
local lfs = require "lfs"
local meter = require "benchlua.host.load.meter"
local stat = require "benchlua.host.proc.stat"
local tables = require "benchlua.base.tables"
local text = require "benchlua.base.text"

local noise = {}

local CPU = "/sys/devices/system/cpu/"

---Each driver's switch, and what it holds while turbo is off.
local TURBO = { { file = "intel_pstate/no_turbo", off = 1 }, { file = "cpufreq/boost", off = 0 } }

---These are about the levels at which an experiment warns.
local NOTABLE_STEAL, NOTABLE_CPUS, NOTABLE_SHARE = 0.02, 0.25, 0.05

---Seconds for which the other tasks are watched.
local SPAN = 0.5

local function governor(here)
  if not here.governor then
    return { status = "unknown", detail = "this machine does not show its frequency governor" }
  end
  if here.governor == "performance" then
    return { status = "quiet", detail = "it is 'performance'" }
  end
  return {
    status = "noisy",
    detail = ("with '%s', the CPUs' frequency follows the load"):format(here.governor),
    user = "add a warm-up run",
    admin = "run `cpupower frequency-set -g performance`",
  }
end

local function turbo()
  for _, switch in ipairs(TURBO) do
    local value = tonumber(files.read(CPU .. switch.file) or "")
    if value == switch.off then return { status = "quiet", detail = "it is off" } end
    if value then
      return {
        status = "noisy",
        detail = "it is on, so a few busy cores run faster than many, and speedups look smaller",
        admin = ("write %d to %s"):format(switch.off, CPU .. switch.file),
      }
    end
  end
  return { status = "unknown", detail = "this machine does not show whether it is on" }
end

---Time is stolen only from a CPU that has work, so a look at an idle machine would show none.
local function steal()
  local all = stat.parse(fault.check(files.read "/proc/stat")).all
  if all.steal == 0 then return { status = "quiet", detail = "none was reported since boot" } end
  local share = all.steal / (all.user + all.nice + all.system + all.irq + all.softirq + all.steal)
  local detail = ("the hypervisor took %.1f%% of the busy time since boot"):format(100 * share)
  if share < NOTABLE_STEAL then return { status = "quiet", detail = detail } end
  return { status = "noisy", detail = detail, user = "use a machine with dedicated CPUs" }
end

local function cpu_times()
  local times = {}
  for _, pid in ipairs(tables.map(files.list "/proc", math.tointeger)) do
    times[pid] = pid ~= core.pid and core.process_time(pid) or nil
  end
  return times
end

---The user who took the most CPU time, if that is more than `least` seconds. With less, the real
---cause may be a process that `hidepid` hides.
local function busiest_user(before, after, least)
  local used, busiest = {}, nil
  for pid, time in pairs(after) do
    local uid = lfs.attributes("/proc/" .. pid, "uid")
    if uid then
      used[uid] = (used[uid] or 0) + time - (before[pid] or 0)
      if used[uid] > (used[busiest] or least) then busiest = uid end
    end
  end
  return busiest
end

local function others(here)
  local idle <close> = meter.open({ "idle", "ticks" }, here.cpus)
  local times, before = cpu_times(), idle:read()
  interrupts.pause(SPAN)
  local after, busy = idle:read(), 0
  for _, cpu in ipairs(here.cpus) do
    busy = busy + (meter.share(before, after, cpu) or 0)
  end
  local detail = ("other tasks used %.1f of your %s just now"):format(
    busy,
    text.count(#here.cpus, "CPU")
  )
  if busy <= math.max(NOTABLE_CPUS, NOTABLE_SHARE * #here.cpus) then
    return { status = "quiet", detail = detail }
  end
  local uid = busiest_user(times, cpu_times(), busy * SPAN / 2)
  local name = uid and (uid == core.uid and "you" or (core.user(uid) or {}).name or "user " .. uid)
  return {
    status = "noisy",
    detail = detail .. (name and "; the machine's busiest user is " .. name or ""),
    user = "choose idle CPUs with --cpus (see `benchlua cpu`), or reserve a machine",
  }
end

---@type benchlua.Check[]
noise.CHECKS = {
  { name = "governor", look = governor },
  { name = "turbo", look = turbo },
  { name = "steal", look = steal },
  { name = "others", look = others },
}

return noise
