-- Runs the specs inside benchlua, each file in a process of its own, and several files at once.
-- SPEC holds busted's arguments: folders, files, --filter=... JOBS is how many files run at once,
-- and SLOWEST=N lists the N specs that took longest.

local core = require "benchlua.core"

local root = core.realpath(debug.getinfo(1, "S").source:match "^@(.*)/" .. "/..")
package.path = root .. "/?.lua;" .. package.path
assert(require("lfs").chdir(root))

local bench = require "benchlua"
local part = require "tests.runner.part"
local selection = require "tests.runner.selection"
local tables = require "benchlua.base.tables"

-- Most specs wait more than they compute.
local JOBS = tonumber(os.getenv "JOBS") or math.min(16, 3 * #core.cpus())
local POLL = 0.02

local totals, timed = { passed = 0, failed = 0, skipped = 0 }, {}

local function report(ended)
  for status, count in pairs(ended.counts) do
    totals[status] = totals[status] + count
  end
  tables.append(timed, ended.specs)
  local verdict = ended.counts.failed > 0 and "FAILED" or "ok"
  print(("%-6s %5.1f s, %5.1f s of CPU  %s"):format(verdict, ended.wall, ended.cpu, ended.title))
  io.stdout:write(ended.output):flush()
end

local function run_all(waiting, at_once)
  local running = {}
  while waiting[1] or running[1] do
    while waiting[1] and #running < at_once do
      running[#running + 1] = part.start(table.remove(waiting, 1))
    end
    bench.sleep(POLL)
    running = tables.filter(running, function(each)
      local ended = each:result()
      if ended then report(ended) end
      return not ended
    end)
  end
end

local function list_slowest(count)
  table.sort(timed, function(a, b) return a.seconds > b.seconds end)
  for _, spec in ipairs(tables.first(timed, count)) do
    print(("%6.1f s, %5.1f s of CPU  %s"):format(spec.seconds, spec.cpu, spec.name))
  end
end

local spec = os.getenv "SPEC" or ""
local together, alone = selection(spec)
run_all(together, JOBS)
run_all(alone, 1)
list_slowest(tonumber(os.getenv "SLOWEST") or 0)
if spec:find "%-%-list" then os.exit(totals.failed == 0) end
print(("%d passed, %d failed, %d skipped"):format(totals.passed, totals.failed, totals.skipped))
if totals.passed + totals.failed + totals.skipped == 0 then error("SPEC selects no spec", 0) end
os.exit(totals.failed == 0)
