-- A machine with many CPUs, for the collectors and the page: its kernel files and its topology.

local cpulist = require "benchlua.base.cpulist"
local random = require "benchlua.base.random"

local large_machine = {}

-- Numbered as on x86: the first threads of all cores, and then their second ones.
function large_machine.topology(cpus, sockets, nodes)
  local function parts(count)
    local lists, cores = {}, cpus // 2 // count
    for index = 1, count do
      local first, last = (index - 1) * cores, index * cores - 1
      local list = ("%d-%d,%d-%d"):format(first, last, first + cpus // 2, last + cpus // 2)
      lists[index] = cpulist.format(cpulist.parse(list))
    end
    return lists
  end
  return {
    sockets = parts(sockets),
    numa = parts(nodes),
    caches = parts(nodes),
    cores = parts(cpus // 2),
  }
end

-- /proc/stat for each tenth of a second, with every CPU partly busy.
local function write_stats(box, cpus, seconds)
  local noise, times = random.new(1), {}
  for tenth = 0, 10 * seconds do
    local lines, all = {}, { 0, 0, 0 }
    for cpu = 1, cpus do
      local own = times[cpu] or { 81234567, 1234567, 91234567 }
      local user = 5 + math.floor(4 * noise:uniform())
      for field, ticks in ipairs { user, math.floor(2 * noise:uniform()), 9 - user } do
        own[field] = own[field] + ticks
        all[field] = all[field] + own[field]
      end
      times[cpu] = own
      lines[cpu] = ("cpu%d %d 4321 %d %d 54321 65432 76543 0 0 0\n"):format(
        cpu - 1,
        table.unpack(own)
      )
    end
    local first = ("cpu  %d 0 %d %d 0 0 0 0 0 0\n"):format(table.unpack(all))
    local rest = "intr 1%s\nctxt %d\nprocs_running 9\nprocs_blocked 0\n"
    box:write(
      "stat/" .. tenth,
      first .. table.concat(lines) .. rest:format((" 0"):rep(8 * cpus), tenth)
    )
  end
end

local STAND_IN = [[
local bench = require "benchlua"
local folder, release = %q, %q
local stand_in = { name = "stand_in", getinfo = function() return 3600 end }
function stand_in:start()
  local open, read, watch, began = bench.open, bench.read, bench.watch, bench.now()
  self.metrics.frequencies = 0
  function bench.read(path) return path:find "osrelease$" and release or read(path) end
  function bench.watch(path)
    if path ~= "/proc/stat" then return watch(path) end
    return function() return assert(read(folder .. "/stat/" .. math.floor(10 * (bench.now() - began) + 0.5))) end
  end
  function bench.open(path)
    if not path:find "scaling_cur_freq$" then return open(path) end
    self.metrics.frequencies = self.metrics.frequencies + 1
    return open(folder .. "/frequency")
  end
end
return stand_in
]]

-- Writes the files, and stand_in.lua: as the first of a group, it gives them to the other members.
-- Its metric `frequencies` counts how often a CPU's frequency was opened.
function large_machine.write(box, options)
  write_stats(box, options.cpus, options.seconds)
  box:write("frequency", "2450000\n")
  box:write("stand_in.lua", STAND_IN:format(box.dir, options.release or "6.8.0"))
end

return large_machine
