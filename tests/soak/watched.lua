-- kill -9 of benchlua and all that it has started, at random moments of a default watch, changes no
-- byte of what a watched program writes. KILLS=20 makes it shorter.

package.path = "./?.lua;" .. package.path
local bench = require "benchlua"
local core = require "benchlua.core"
local figures = require "tests.support.figures"
local sandbox = require "tests.support.sandbox"
local stacks = require "tests.support.stacks"
local watching = require "tests.support.watching"

local KILLS = tonumber(os.getenv "KILLS") or 200

-- Each writer's reader checks every byte, and the writer every count.
local WRITERS = { "write", "writev", "sendfile", "sendmsg" }

math.randomseed(1)
for _, case in ipairs { { "allowed", "" }, { "denied", stacks.WITHOUT_PERF } } do
  local changed = 0
  for _, call in ipairs(WRITERS) do
    local box = sandbox.new()
    local command = { sandbox.workload "calls", call, "none", "none", "3600" }
    local writer <close> = bench.spawn { command = command, stdout = box:path "said" }
    for index = 1, KILLS // #WRITERS do
      local job = watching.start(box, writer.pid, "out" .. index, "", case[2])
      bench.sleep(0.15 * math.random())
      os.execute("kill -KILL " .. table.concat(core.pids(job.pid), " "))
      sandbox.exits(137, job:wait())
    end
    changed = changed + ((writer:alive() and box:read "said" == "") and 0 or 1)
    io.write(box:read "said")
  end
  figures.title(("%d times kill -9 of a watch, with perf events %s"):format(KILLS, case[1]))
  figures.row("writers whose output changed", changed, { at_most = 0 })
end
figures.finish()
