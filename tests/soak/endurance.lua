-- 10,000 runs with the default collectors: nothing may grow but the folder.

package.path = "./?.lua;" .. package.path
local figures = require "tests.support.figures"
local sandbox = require "tests.support.sandbox"

local box = sandbox.new()
box.patience = 3600
local result = sandbox.exits(
  0,
  box:script(
    [[
  local lfs, log = require "lfs", io.open("counts", "w")
  local function count(folder)
    local entries = -2
    for _ in lfs.dir(folder) do entries = entries + 1 end
    return entries
  end
  bench.experiment {
    command = { "true", "{threads}" }, sweep = { threads = bench.range(1, 10) }, runs = 1000,
    prepare = function() log:write(count "/proc/self/fd", " ", count "/proc/self/task", " ", bench.now(), "\n") end,
  }
  log:close()
  print("peak", bench.read("/proc/self/status"):match "VmHWM:%s*(%d+)")]],
    "--quiet"
  )
)

local descriptors, threads, times = {}, {}, {}
for open, tasks, time in box:read("counts"):gmatch "(%d+) (%d+) (%S+)" do
  descriptors[#times + 1], threads[#times + 1], times[#times + 1] =
    tonumber(open), tonumber(tasks), tonumber(time)
end
assert(#times == 10000)

-- The least of a thousand, as a thread that was joined may still be listed for a moment.
local function growth(counts)
  return math.min(table.unpack(counts, 9001, 10000)) - math.min(table.unpack(counts, 2, 1000))
end

figures.title "10,000 runs with the default collectors"
figures.row("descriptors, last thousand less first", growth(descriptors), { at_most = 0 })
figures.row("threads, last thousand less first", growth(threads), { at_most = 0 })
figures.row(
  "time a run, last thousand / first",
  (times[10000] - times[9001]) / (times[1000] - times[1]),
  { at_most = 1.1 }
)
figures.row("  time a run, ms", 1000 * (times[10000] - times[1]) / 9999)
figures.row(
  "peak memory, the report included, MiB",
  result.out:match "peak%s+(%d+)" / 1024,
  { at_most = 100 }
)
local thousands = {}
for last = 1000, 10000, 1000 do
  thousands[#thousands + 1] = ("%.1f"):format(1000 * (times[last] - times[last - 999]) / 999)
end
print("  ms a run in each thousand: " .. table.concat(thousands, " "))
figures.finish()
