-- `benchlua burn PERCENT`: loads CPUs, and shows how near the load comes to its target.

local burner = require "benchlua.host.load.burner"
local cgroup = require "benchlua.host.proc.cgroup"
local core = require "benchlua.core"
local cpulist = require "benchlua.base.cpulist"
local fault = require "benchlua.base.fault"
local format = require "benchlua.base.format"
local interrupts = require "benchlua.base.interrupts"
local screen = require "benchlua.base.screen"
local shortfall = require "benchlua.host.load.shortfall"
local values = require "benchlua.base.values"

local burn = {
  summary = "Put an exact load on CPUs.",
  about = "It keeps each CPU busy for that percentage of the time, and then prints what it "
    .. "achieved. To time a program under such a load, use `benchlua run --load 0,30`.",
  examples = {
    "# Use 30% of each of four CPUs",
    "benchlua burn 30 --cpus 0-3 --for 5m",
    "# Keep all CPUs 60% busy, counting what other tasks use",
    "benchlua burn 60% --hold --ramp 30s",
    "# Take memory bandwidth",
    "benchlua burn 100 --kind memory --cpus 8-15",
  },
}

local REFRESH_SECONDS = 1

---@param command table
function burn.define(command)
  command:argument("percent", "From 0 to 100."):argname "PERCENT"
  command:option("--cpus", "The CPUs, as in 0-3,8. Default: all allowed."):argname "LIST"
  command:option("--kind", "What to load: cpu (the default) or memory."):argname "KIND"
  command:flag("--hold", "Keep each CPU's total at the target, whatever others use.")
  command:option("--for", "Stop after this time. Default: at Ctrl-C."):argname "TIME"
  command:option("--ramp", "Climb to the target over this time."):argname "TIME"
  command:option("--period", "Burn and sleep in a plain cycle of this length."):argname "TIME"
  command:option("--nice", "Change the priority; below 0 needs root."):argname "N"
  command
    :option("--source", "The meter: auto, idle, ticks, cycles, tasks; to hold, cpuidle, schedstat.")
    :argname "METER"
  command:flag("-q --quiet", "Show only the summary.")
end

local function percent(value) return value and ("%.1f%%"):format(value) or "–" end

local function bandwidth(load)
  return load.bandwidth and ("   %s/s"):format(format.bytes(load.bandwidth)) or ""
end

local function row(name, load)
  local cells = ("%5s"):format(name)
  for _, key in ipairs { "target", "own", "total" } do
    cells = cells .. (" "):rep(9 - utf8.len(percent(load[key]))) .. percent(load[key])
  end
  return cells .. bandwidth(load) .. "\n"
end

local function summarize(stats)
  local lines = {
    ("%s for %s. The total has all tasks, by the meter `%s`.\n"):format(
      stats.mode == "hold" and "Held a load" or "Added a load",
      format.time(stats.seconds),
      stats.source
    ),
    "  CPU   target      own    total" .. (stats.bandwidth and "   moved\n" or "\n"),
  }
  for _, load in ipairs(stats) do
    lines[#lines + 1] = row(load.cpu, load)
  end
  lines[#lines + 1] = #stats > 1 and row("all", stats) or nil
  screen.print(table.concat(lines))
end

local function watch(load, seconds)
  local say = screen.is_live and screen.status or screen.progress
  local step = screen.quiet and math.huge or math.max(REFRESH_SECONDS, load.options.period or 0)
  local before = load:read()
  local deadline = before.time + seconds
  while true do
    interrupts.pause(math.min(before.time + step, deadline) - core.now())
    if interrupts.signal() or core.now() >= deadline then return end
    local after = load:read()
    local stats = load:between(before, after)
    before = after
    local line = ("target %s, achieved %s (own %s, total %s) on CPU %s"):format(
      percent(stats.target),
      percent(stats.achieved),
      percent(stats.own),
      percent(stats.total),
      cpulist.format(load.options.cpus)
    )
    say(line .. bandwidth(stats))
  end
end

---@param options table
---@return integer status
function burn.run(options)
  screen.quiet = options.quiet
  local seconds = options["for"] and fault.within("--for", values.interval, options["for"])
  local throttled = cgroup.throttled() or 0
  local load <close> = burner.start {
    percent = options.percent,
    cpus = options.cpus,
    kind = options.kind,
    mode = options.hold and "hold" or "add",
    ramp = options.ramp,
    period = options.period,
    nice = options.nice,
    source = options.source,
  }
  watch(load, seconds or math.huge)
  local stats = load:stop()
  summarize(stats)
  local cause = shortfall.cause(stats, load, (cgroup.throttled() or 0) > throttled)
  if cause then screen.warn("the target was not reached: " .. cause) end
  local doubt = shortfall.doubt(stats)
  if doubt then screen.warn("the held load may be off: " .. doubt) end
  return 0
end

return burn
