-- `benchlua cpu`: prints each CPU's load, line by line.

local core = require "benchlua.core"
local fault = require "benchlua.base.fault"
local format = require "benchlua.base.format"
local interrupts = require "benchlua.base.interrupts"
local load_options = require "benchlua.host.load.options"
local meter = require "benchlua.host.load.meter"
local screen = require "benchlua.base.screen"
local stats = require "benchlua.base.stats"
local tables = require "benchlua.base.tables"
local values = require "benchlua.base.values"

local cpu = {
  summary = "Show how busy each CPU is, in percent.",
  examples = {
    "benchlua cpu --cpus 0-3 --interval 250ms --count 20",
    "benchlua cpu --source ticks",
  },
}

local CPUS_PER_LINE = 8

---@param command table
function cpu.define(command)
  command:option("--cpus", "The CPUs, as in 0-3,8. Default: all allowed."):argname "LIST"
  command:option("--interval", "Time between lines. Default: 1s."):argname "TIME"
  command:option("--count", "Stop after N lines. Default: at Ctrl-C."):argname "N"
  command:option("--source", "The meter: auto, idle, ticks, cycles or tasks."):argname "METER"
end

local function line(first, second, cells)
  local parts = { ("%8s%8s"):format(first, second) }
  for index, cell in ipairs(cells) do
    local wraps = index > 1 and index % CPUS_PER_LINE == 1
    parts[#parts + 1] = (wraps and "\n" .. (" "):rep(16) or "") .. ("%8s"):format(cell)
  end
  return table.concat(parts) .. "\n"
end

local function percent(share) return share and ("%.1f"):format(100 * share) or "-" end

local function shares_line(label, cpus, before, after)
  local function share(id) return meter.share(before, after, id) end
  local cells = tables.map(cpus, function(id) return percent(share(id)) end)
  return line(label, percent(stats.mean(cpus, share)), cells)
end

---@param options table
---@return integer status
function cpu.run(options)
  local cpus = options.cpus and fault.within("--cpus", values.cpus, options.cpus) or core.cpus()
  local interval = fault.within("--interval", values.interval, options.interval or 1)
  local count = options.count and fault.within("--count", values.integer(1, 1 << 53), options.count)
  local source <close> =
    meter.open(fault.within("--source", load_options.meter, options.source or "auto"), cpus)
  if source.passed_over then screen.note(source.passed_over) end
  if interval < 10 * source.resolution then
    local warning = "the %s meter moves in steps of %s, so single lines will be coarse"
    screen.warn(warning:format(source.source, format.time(source.resolution)))
  end
  screen.print(("percent busy, by the %s meter\n"):format(source.source))
  screen.print(line("seconds", "all", tables.map(cpus, function(id) return "cpu" .. id end)))
  local began, first = core.now(), source:read()
  local before, lines = first, 0
  while lines ~= count do
    interrupts.pause(interval - (core.now() - began) % interval)
    if interrupts.signal() then break end
    local after = source:read()
    if not screen.print(shares_line(("%.2f"):format(core.now() - began), cpus, before, after)) then
      return 0
    end
    before, lines = after, lines + 1
  end
  if lines > 0 then screen.print(shares_line("mean", cpus, first, before)) end
  return 0
end

return cpu
