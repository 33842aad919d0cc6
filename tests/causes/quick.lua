-- Runs a case once at each of its counts, with no extra runs, for the verdict on the last count.
-- tests/support/bottleneck_cases.lua has the cases.

local bottleneck_cases = require "tests.support.bottleneck_cases"
local core = require "benchlua.core"
local files = require "benchlua.base.files"
local stat = require "benchlua.host.proc.stat"
local sweep = require "tests.causes.sweep"

local quick = { verdict = "bottleneck", prepare = bottleneck_cases.prepare }

local MOST_TRIES = 10

-- Seconds of CPU time that tasks other than our own children have used.
local function foreign_seconds()
  local all = stat.parse(files.read "/proc/stat").all
  local own = { 0, 0, 0, core.scan(files.read("/proc/self/stat"):match "%) %a(.*)") }
  return (all.user + all.nice + all.system + all.steal - own[16] - own[17]) / core.ticks_per_second
end

-- Beside foreign load, `neighbor` is the right verdict whatever the label says. So a run with such
-- load is done again, whichever verdict it got. An emulated machine's ticks cannot tell.
function quick.run(case, box, setting, folder, launcher)
  for try = 1, MOST_TRIES do
    local began, before = core.now(), foreign_seconds()
    local ended = sweep.experiment({
      name = case.name,
      command = setting.launcher .. case.command,
      sweep = { threads = case.threads, load = case.load and { case.load } },
      metrics = case.rate and { rate = case.rate },
      maximize = case.rate and "rate",
      cpus = case.cpus,
      runs = 1,
    }, box, folder, launcher)
    local is_calm = foreign_seconds() - before < 0.05 + 0.15 * (core.now() - began)
    if is_calm or case.emulated or ended.status ~= 0 or try == MOST_TRIES then return ended end
    print(("%s is done again, as other tasks disturbed it"):format(case.name))
    files.remove_tree(folder)
  end
end

return quick
